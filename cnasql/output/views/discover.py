"""The results of `discover` and `screen`, for reading."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice

import pyarrow as pa

from cnasql.errors import listing
from cnasql.output.document import Document, Section, cut, model_section, view
from cnasql.output.views.about import measures_line
from cnasql.output.views.analysis import analysis_document
from cnasql.output.views.listings import listing_document
from cnasql.output.views.words import words_section
from cnasql.results.discover import DiscoverResult, Screening
from cnasql.spelling import option
from cnasql.wording import amount, plural

KEY = (
    "evidence: log Bayes factor against no cause. support: the probability that the model claims nothing false.\n"
    "probability: that it is also all that these factors have to say; causes that were not measured may remain.\n"
    "The first model states most while being likely to be right. The others are rivals, or bolder or safer versions."
)
PATH_KEY = (
    "support: the probability that it is a path or part of one. probability: that it is a whole path.\n"
    "rate: how often the outcome occurs in the cases that only this path of the first model covers."
)
RELIABLE = 0.75
"""A path whose rate is lower is pointed out."""
PER_CELL = 3
"""The conditions of each length that the text shows on each rung of the ladder."""


@view.register
def _(result: DiscoverResult, limit: int | None) -> Document:
    lines = [measures_line(result.question.measures)]
    if "maxstep" in result.settings.given:
        lines.append(("Maxstep", str(result.question.maxstep)))
    lines.append(("Method", "discover, which is cnasql's own and not standard CNA"))
    return analysis_document(result, limit, lines, _findings)


def _findings(result: DiscoverResult, limit: int | None) -> list[Section]:
    found, measures, sections = result.found, result.question.measures, []
    explained = set(found.asf["outcome"].to_pylist())
    if len(found.models):
        odds = (f"{_odds(nats)} for {outcome}" for outcome, nats in found.log_odds.items() if outcome in explained)
        key = f"{KEY}\nAllowing for all the models tried, the odds that there is a cause to find are {listing(odds)}."
        spell = result.question.vocabulary.notation.model
        counts = {spell((asf,)): rates.table for asf, rates in found.rates.items()}.get
        title = plural(len(found.models), "model")
        sections.append(model_section(title, found.models, measures, limit, key, case_counts=counts))
        if len(explained) > 1:
            sections.append(model_section("Models of each outcome", found.asf, measures, limit, case_counts=counts))
        sections.append(words_section(result, counts))
        sections.append(Section("What the first model leaves unexplained", text="\n".join(_unexplained(result))))
        sections.append(cut("Paths", found.paths, limit, PATH_KEY))
        sections.append(cut("Support for each literal", found.literals, limit))
    for outcome, nats in found.log_odds.items():
        if outcome not in explained and result.question.named:
            sections.append(Section(f"No model for {outcome}", text=_why_none(result, nats)))
    if not sections:
        why = f"No factor is explained well enough to pass for an outcome. Name one with {option('outcome')}."
        sections.append(Section("No model", text=f"No model beats chance for any factor. {why}"))
    return sections


def _unexplained(result: DiscoverResult) -> Iterator[str]:
    notation = result.question.vocabulary.notation
    for asf in result.found.ranked[0]:
        rates, outcome = result.found.rates[asf], notation.literal(asf.outcome)
        tp, _, fn, _ = rates.table
        if fn:
            yield (
                f"No path covers {amount(fn)} of the {amount(tp + fn)} cases with {outcome}, which occurs in "
                f"{_percent(rates.outside)} of the cases outside all paths. That may be error, or other causes."
            )
        else:
            yield f"The paths cover all {amount(tp)} cases with {outcome}."
        for path, rate in zip(asf.condition, rates.paths, strict=True):
            if rate < RELIABLE:
                yield (
                    f"{notation.conjunction(path)} alone goes with {outcome} in only {_percent(rate)} of its cases, "
                    "so it may need a further condition that was not found or not measured."
                )


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 else f"{100 * share:.2g}%"


def _why_none(result: DiscoverResult, nats: float) -> str:
    if nats > 0:
        return "Its models beat chance, but none is within the limits, or each would close a cycle with a better one."
    against = f": the odds are {_odds(-nats)} that there is no cause" if math.isfinite(nats) else ""
    smallest = f"{result.settings.min_difference:g}"
    return (
        f"No model beats chance{against}. More cases, or other factors, may show one. Causes that change the "
        f"outcome's rate by less than {smallest} are left out; {option('min_difference')} sets that."
    )


def _odds(nats: float) -> str:
    if nats > math.log(1000):
        return "over 1,000 to 1"
    odds = math.exp(nats)
    return f"{odds:.1f} to 1" if odds < 10 else f"{odds:.0f} to 1"


@view.register
def _(result: Screening, limit: int | None) -> Document:
    proposal = option("factors", result.proposed) if result.proposed else "nothing, since no condition beats chance"
    if "threshold" not in result.rows.column_names or limit is None:
        return listing_document(result, limit, [("Proposed", proposal)])
    cells = zip(result.rows["threshold"].to_pylist(), result.rows["complexity"].to_pylist(), strict=True)
    places = groupby(enumerate(cells), lambda entry: entry[1])
    shown = [result.rows.slice(row, 1) for _, rows in places for row, _ in islice(rows, PER_CELL)]
    widest = replace(result, rows=pa.concat_tables([result.rows[:0], *shown]))
    lines = [("Proposed", proposal), ("Shown", f"the {PER_CELL} widest of each length, of {len(result.rows):,} in all")]
    return listing_document(widest, None, lines)
