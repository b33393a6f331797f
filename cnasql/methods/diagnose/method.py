"""From a dataset to the table of `diagnose`: a row for each factor, with what its balance puts at risk."""

from dataclasses import dataclass, fields
from math import prod
from typing import Any, get_args

import numpy as np
import pyarrow as pa

from cnasql.arrays import from_numbers, from_texts
from cnasql.dataset.cases import Cases
from cnasql.dataset.dataset import Dataset
from cnasql.factors.anchors import anchor_values
from cnasql.factors.factor import Factor
from cnasql.factors.rules import Anchor
from cnasql.formulas.submodel import negation
from cnasql.formulas.values import Asf, Literal
from cnasql.methods.about import about
from cnasql.methods.diagnose.duplicates import duplicate_factors
from cnasql.methods.diagnose.imbalance import rebalancing, risks, safe_range, target_ratio
from cnasql.results.listing import Diagnosis
from cnasql.results.tables import table
from cnasql.search.problem import read_outcomes
from cnasql.settings.inspecting import DiagnoseSettings
from cnasql.tally.base import Tally
from cnasql.tally.choosing import tally_of
from cnasql.wording import plural

ALWAYS, NEVER = ((),), ()


@dataclass
class _Row:
    factor: str
    role: str
    membership_ratio: float | None = None
    correctness_risk: bool = False
    completeness_risk: bool = False
    constant: bool = False
    duplicate_of: str | None = None
    level_shares: str | None = None
    add_cases: int | None = None
    remove_cases: int | None = None
    crossover: float | None = None
    negating_helps: bool | None = None
    contradictions: int | None = None
    """For a named outcome, the configurations of the other factors that occur both with and without it."""
    diversity: float | None = None
    """The share of the causes' possible configurations that some case shows. It is the same in every row."""
    advice: str | None = None

    @property
    def is_outcome(self) -> bool:
        return self.role != "cause"

    def advise(self, text: str) -> None:
        self.advice = f"{self.advice or ''} {text}".strip()


def _as_table(rows: list[_Row]) -> pa.Table:
    return table(
        {field.name: _column([getattr(row, field.name) for row in rows], field.type) for field in fields(_Row)}
    )


def _column(values: list[Any], hint: Any) -> pa.Array:
    kind = (get_args(hint) or [hint])[0]
    if kind is str:
        return from_texts(values)
    if kind is float:
        return from_numbers(np.array(values, float))
    return from_numbers(np.array([value or 0 for value in values], kind), np.array([v is not None for v in values]))


def diagnose(dataset: Dataset, settings: DiagnoseSettings) -> Diagnosis:
    with dataset.cases(settings, settings.outcome) as cases:
        return diagnosis(cases, settings)


def diagnosis(cases: Cases, settings: DiagnoseSettings) -> Diagnosis:
    vocabulary, tally = cases.vocabulary, tally_of(cases)
    numbers = read_outcomes(tally, settings.outcome, may_be_constant=True) if settings.outcome else []
    outcomes = [vocabulary.literals[i] for i in numbers]
    rows = _factor_rows(cases, outcomes, noisy=not settings.noise_free)

    everything = frozenset(vocabulary.factors)
    causes = everything - {outcome.factor for outcome in outcomes} or everything
    seen, contradictions = _configurations(tally, causes, outcomes if len(everything) > 1 else [])
    possible = prod(len(vocabulary.domain[name] or "01") for name in causes)
    for row in rows:
        row.diversity = seen / possible
        row.contradictions = next((both for y, (both, _) in contradictions.items() if y.factor == row.factor), None)
    return Diagnosis(
        settings=settings,
        about=about(cases),
        rows=_as_table(rows),
        configurations_seen=seen,
        configurations_possible=possible,
        of_causes=causes != everything,
        contradictions={vocabulary.notation.literal(outcome): counts for outcome, counts in contradictions.items()},
        crisp=vocabulary.crisp,
    )


def _configurations(
    tally: Tally, causes: frozenset[str], outcomes: list[Literal]
) -> tuple[int, dict[Literal, tuple[int, int]]]:
    """How many configurations the causes show; and for each outcome, the contradictory ones and all."""
    everything = frozenset(tally.vocabulary.factors)
    # "1 <-> Y" is true where Y is, and "0 <-> Y" where it is not.
    sides = [(everything - {y.factor}, (Asf(constant, y),)) for y in outcomes for constant in (ALWAYS, NEVER)]
    (seen, _), *counted = tally.diversity([(causes, ()), *sides])
    return seen, {
        outcome: (with_it + without_it - total, total)
        for outcome, (total, with_it), (_, without_it) in zip(outcomes, counted[::2], counted[1::2], strict=True)
    }


def _factor_rows(cases: Cases, outcomes: list[Literal], noisy: bool) -> list[_Row]:
    vocabulary, tally = cases.vocabulary, tally_of(cases)
    ratios = dict(zip(vocabulary.literals, tally.ratios.tolist(), strict=True))
    twins, rows, at_risk = duplicate_factors(tally), [], {}
    for factor in cases.population.factors:
        named = next((literal for literal in outcomes if literal.factor == factor.name), None)
        row = _Row(factor.name, "outcome" if named else "cause" if outcomes else "any")
        rows.append(row)
        if factor.name in twins:
            row.duplicate_of = twins[factor.name]
            row.advise(f"It repeats {row.duplicate_of}, so models will come in pairs.")
        if factor.kind == "multi-value":
            _set_level_shares(row, factor, ratios)
        else:
            literal = named or Literal(factor.name, "1" if vocabulary.domain[factor.name] else None)
            row.membership_ratio = ratio = ratios.get(literal, 0.0)
            row.correctness_risk, row.completeness_risk = risks(ratio, row.is_outcome, noisy)
            row.constant = ratio in (0, 1)
            if row.completeness_risk and not row.constant:
                at_risk[literal] = row
        if row.constant:
            row.advice = (
                "It is on one side in every case, so it cannot make a difference. Leave it out, or recalibrate."
            )

    raw_names = _set_crossovers(cases, at_risk)
    for literal, row in at_risk.items():
        _set_remedies(row, literal, raw_names.get(row.factor), tally)
    return rows


def _set_level_shares(row: _Row, factor: Factor, ratios: dict[Literal, float]) -> None:
    row.constant = len(factor.levels) == 1
    row.level_shares = ", ".join(f"{level}: {ratios[Literal(factor.name, level)]:.3f}" for level in factor.levels)
    row.advise("The imbalance guidelines do not cover multi-value factors.")


def _set_crossovers(cases: Cases, rows: dict[Literal, _Row]) -> dict[str, str]:
    """For fuzzy and calibrated factors, find the raw value at which the ratio would be safe. Gives the raw columns."""
    source = cases.population.source
    cuts = {applied.rule.target.casefold(): applied for applied in cases.calibrations if len(applied.values) in (1, 3)}
    wanted = {}
    for literal, row in rows.items():
        applied = cuts.get(row.factor.casefold())
        if applied or cases.vocabulary.factors[row.factor].kind == "fuzzy":
            rises = not applied or ("<" not in applied.rule.function and applied.values[0] <= applied.values[-1])
            is_presence = literal.present and literal.level != "0"
            target = target_ratio(row.membership_ratio or 0, row.is_outcome)
            raw = applied.raw if applied and applied.raw else source.column(row.factor)
            wanted[literal] = raw, Anchor("", None, 1 - target if is_presence == rises else target)
    values = anchor_values(source, list(wanted.values()), cases.population.roles.weight)
    for literal, crossover in zip(wanted, values, strict=True):
        rows[literal].crossover = crossover
    return {literal.factor: raw.name for literal, (raw, _) in wanted.items()}


def _set_remedies(row: _Row, literal: Literal, raw_name: str | None, tally: Tally) -> None:
    vocabulary, ratio = tally.vocabulary, row.membership_ratio or 0
    ((opposite,),) = negation(literal, vocabulary.domain)
    target, (low, high) = target_ratio(ratio, row.is_outcome), safe_range(row.is_outcome)
    grow, add, remove = rebalancing(ratio * tally.total, (1 - ratio) * tally.total, target)
    short, long = map(vocabulary.notation.in_words, (literal, opposite) if grow else (opposite, literal))
    other_ratio = tally.ratios[vocabulary.index[opposite]]
    row.add_cases, row.remove_cases = add, remove
    row.negating_helps = row.is_outcome and not any(risks(other_ratio, True))

    row.advise(f"Outside {low} to {high}.")
    row.advise("Act before analysing." if row.correctness_risk else "Analyse first, and act if too little is found.")
    row.advise(f"To reach {target}: add {plural(add, 'case')} where {short}, or remove {remove:,} where {long}.")
    if raw_name:
        row.advise(f"Or move the crossover of {raw_name} to {row.crossover:.4g}.")
    else:
        row.advise("Or recalibrate it from raw values.")
    instead = f"Or explain {vocabulary.notation.literal(opposite)} instead ({other_ratio:.2f})."
    row.advise(instead if row.negating_helps else "Negating it does not help.")
