"""How the cases fall on one raw column, from a GROUP BY. No row, and no extreme value, leaves the engine."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np
from sqlglot import exp

from cnasql.dataset.dataset import Dataset
from cnasql.engines.templates import Node, column, double, named, number, select
from cnasql.errors import CnaError
from cnasql.methods.profile import ColumnProfile, level_text
from cnasql.sources.settling import settle

FEWEST_BARS, MOST_BARS = 24, 50
ZOOMS = 2
"""How often the engine counts again, without the far outliers that squeezed the rest into a few bars."""
TAIL = 0.01


class Histogram(NamedTuple):
    low: float
    width: float
    """Bar i counts from low + i × width up to, but without, the next."""
    cases: tuple[float, ...]
    beyond: float
    """The cases that lie too far out to be shown."""

    @property
    def high(self) -> float:
        return self.low + self.width * len(self.cases)


def histogram(dataset: Dataset, raw: ColumnProfile, weight: str | None) -> Histogram:
    if not math.isfinite(raw.span):
        raise CnaError(f"{raw.name} has infinite values, so it has no histogram.")
    bars = min(max(3 * math.sqrt(raw.present), FEWEST_BARS), MOST_BARS)

    def counted(span: float, within: tuple[float, float] | None) -> Histogram:
        width = _round_number(max((span or 1) / bars, 1 if raw.whole else 0))
        found = _cases_by(dataset, raw.name, weight, width, within)
        if not found:
            raise CnaError(f"{raw.name} has no values.")
        bins, cases = np.array(list(found.items()), float).T
        heights = np.bincount((bins - bins.min()).astype(int), cases)
        return Histogram(float(f"{bins.min() * width:.15g}"), width, tuple(heights.tolist()), 0)

    shown = whole = counted(raw.span, None)
    for _ in range(ZOOMS):
        low, high = _bulk(shown)
        if high - low > (shown.high - shown.low) / 2 or len((closer := counted(high - low, (low, high))).cases) == 1:
            break
        shown = closer
    return shown._replace(beyond=round(sum(whole.cases) - sum(shown.cases), 6))


def level_counts(dataset: Dataset, raw: ColumnProfile, weight: str | None) -> dict[str, float]:
    """The cases at each level of a column that has few."""
    cases: Counter[str] = Counter()
    for value, count in _cases_by(dataset, raw.name, weight).items():
        cases[level_text(value)] += count  # type: ignore[assignment]
    return {level: cases[level] for level in raw.levels}


def _cases_by(
    dataset: Dataset,
    name: str,
    weight: str | None,
    width: float | None = None,
    within: tuple[float, float] | None = None,
) -> dict[float | str, float]:
    """By value or, given a width, by the number of the bin."""
    names = [name, *filter(None, [weight])]
    source = settle(dataset.source, map(dataset.source.column, names))
    raw, *weights = columns = list(map(source.column, names))
    key: Node = raw.value.copy()
    if width is not None:
        # 0.3 / 0.1 falls just short of 3.
        key = exp.Floor(this=exp.Div(this=double(key), expression=double(number(width)), typed=True) + number(1e-9))
    if within is not None:
        source = source.where(raw.value >= number(within[0]), raw.value < number(within[1]))
    counts_for = weights[0].value.copy() if weights else number(1)
    rows = source.complete(columns).select([named(key, "cna_bin"), named(counts_for, "cna_counts_for")])
    total = named(exp.Sum(this=double(column("cna_counts_for"))), "cna_cases")
    table = source.engine.fetch(select([column("cna_bin"), total], rows, "binned").group_by(column("cna_bin")))
    return dict(zip(*(values.to_pylist() for values in table.columns), strict=True))


def _bulk(found: Histogram) -> tuple[float, float]:
    """The range of all but the outermost cases, with a margin."""
    up_to = np.cumsum(found.cases)
    first, last = up_to.searchsorted([up_to[-1] * TAIL, up_to[-1] * (1 - TAIL)]).tolist()
    margin = (last - first) // 2
    first, last = max(first - margin, 0), min(last + margin, len(found.cases) - 1)
    return found.low + first * found.width, found.low + (last + 1) * found.width


def _round_number(least: float) -> float:
    """The first of …, 0.5, 1, 2, 5, 10, … that is large enough."""
    power = math.floor(math.log10(least))
    return next(width for digit in (1, 2, 5, 10) if (width := float(f"{digit}e{power}")) >= least)
