"""`evaluate` and `paths`: how given models fit the data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from cnasql.dataset.dataset import Dataset
from cnasql.errors import CnaError
from cnasql.formulas.values import Asf, complexity
from cnasql.measures import MEASURES, score
from cnasql.methods.about import about
from cnasql.methods.fit.attributes import Fit, attributes
from cnasql.methods.fit.intervals import intervals
from cnasql.methods.given import given_cases
from cnasql.methods.validation import hold_out
from cnasql.results.listing import Listing
from cnasql.results.model import many_formulas, one_formula
from cnasql.results.tables import table
from cnasql.settings.data import DataSettings
from cnasql.settings.inspecting import EvaluateSettings
from cnasql.tally.base import Tally
from cnasql.tally.choosing import tally_of
from cnasql.wording import amount


def evaluate(dataset: Dataset, formulas: Any, settings: EvaluateSettings) -> Listing:
    given = many_formulas(formulas)
    with given_cases(dataset, given, settings) as (cases, parsed):
        models = [formula.model for formula in parsed]
        if settings.holdout:
            cases, _, tally = hold_out(cases, settings.holdout, settings.seed)
        else:
            tally = tally_of(cases)
        notation = cases.vocabulary.notation
        fit = Fit(tally, models)
        columns: dict[str, Any] = {
            "condition": [notation.model(*formula) for formula in parsed],
            "outcome": [", ".join(notation.literal(asf.outcome) for asf in model) for model in models],
            **fit.measures(),
            "complexity": np.array(list(map(complexity, models)), np.int64),
            **attributes(tally, cases.vocabulary.domain, models, settings.cycle_type == "value"),
            **fit.lone_counts(),
        }
        summary = about(cases)
    if settings.intervals:
        for name, (low, high) in intervals(fit, list(MEASURES)).items():
            columns |= {f"{name}_low": low, f"{name}_high": high}
    held_out = ("Hold-out", f"only the {amount(tally.total)} cases set aside by seed {settings.seed} count")
    return Listing(settings=settings, about=summary, rows=table(columns), facts=(held_out,) if settings.holdout else ())


def paths(dataset: Dataset, formula: Any, settings: DataSettings) -> Listing:
    with given_cases(dataset, [one_formula(formula)], settings) as (cases, (parsed,)):
        rows = path_table(tally_of(cases), parsed.model)
        return Listing(settings=settings, about=about(cases), rows=rows)


def path_table(tally: Tally, model: Sequence[Asf]) -> pa.Table:
    """What a path alone adds is the difference between its whole asf and the asf without it."""
    notation = tally.vocabulary.notation
    places = [(asf, i) for asf in model for i in range(len(asf.condition))]
    if not places:
        raise CnaError("This formula has no path.")
    alone = [Asf(asf.condition[i : i + 1], asf.outcome) for asf, i in places]
    without = [Asf(asf.condition[:i] + asf.condition[i + 1 :], asf.outcome) for asf, i in places]
    whole = [asf for asf, _ in places]
    fit = Fit(tally, [(asf,) for asf in (*alone, *without, *whole)])

    def by_variant(values: np.ndarray) -> np.ndarray:
        return values[fit.members[:, 0]].reshape(3, -1)

    consistency, _, _ = by_variant(score("scon", fit.counts))
    coverage, coverage_without, coverage_whole = by_variant(score("scov", fit.counts))
    covered, covered_without, covered_whole = by_variant(fit.counts.tp)
    return table(
        {
            "path": [notation.disjunction(asf.condition) for asf in alone],
            "outcome": [notation.literal(asf.outcome) for asf in alone],
            "consistency": consistency,
            "raw_coverage": coverage,
            "unique_coverage": np.abs(np.round(coverage_whole - coverage_without, 12)),
            "covered": covered,
            "covered_alone": np.abs(np.round(covered_whole - covered_without, 9)),
            "against": by_variant(fit.counts.fp)[0],
        }
    )
