"""From a model and its cases to a `Solution`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from cnasql.dataset.cases import Cases
from cnasql.dataset.dataset import Dataset
from cnasql.errors import CnaError
from cnasql.formulas.values import Asf, Csf, factors_of, literals, natural
from cnasql.measures import Counts
from cnasql.methods.about import about
from cnasql.methods.evaluate import path_table
from cnasql.methods.fit.attributes import Fit
from cnasql.methods.given import given_cases
from cnasql.methods.solution.sides import Sides, sides_of_cases, sides_of_groups
from cnasql.methods.solution.states import state_of_case, state_of_group
from cnasql.results.model import Model, one_formula
from cnasql.results.solution import Explanation, Memberships, PathFit, Row, Solution
from cnasql.settings.report import SolutionSettings
from cnasql.tally.choosing import tally_of
from cnasql.tally.memory import row_keys
from cnasql.tally.rows import binned_memberships

NAMED_CASES = 5000
"""The most rows whose cases are named."""
CONFIGURATIONS = 2000
"""The most that a solution table holds."""


def solution(dataset: Dataset, formula: Any, settings: SolutionSettings) -> Solution:
    given = one_formula(formula)
    with given_cases(dataset, [given], settings) as (cases, (parsed,)):
        return solve(cases, as_read(given, parsed.model, cases), settings)


def as_read(given: Model | str, formula: Csf, cases: Cases) -> Model:
    """A given model in the terms of the cases. It keeps its own labels for the factors that have none there."""
    brought = given.definitions.factors if isinstance(given, Model) and given.definitions else {}
    factors = {
        name: replace(factor, label=brought[name].label) if name in brought and not factor.label else factor
        for name, factor in cases.definitions.factors.items()
    }
    return Model(formula, cases.vocabulary.notation, replace(cases.definitions, factors=factors))


def names_cases(cases: Cases, settings: SolutionSettings) -> bool:
    """Cases leave a database only if the user asks for them."""
    if settings.anonymous or cases.population.rows > NAMED_CASES:
        return False
    return settings.name_cases or not (cases.population.source.private or settings.counting == "sql")


def solve(cases: Cases, model: Model, settings: SolutionSettings) -> Solution:
    formula: Csf = model.formula
    if not all(asf.condition and all(asf.condition) for asf in formula):
        raise CnaError(f"{model} is constant, so it has no paths to show. Give a model such as A*b + C <-> Y.")
    sides = sides_of_cases(cases, formula) if names_cases(cases, settings) else sides_of_groups(cases, formula)
    return Solution(
        settings=settings,
        about=about(cases),
        model=model,
        factors={**cases.vocabulary.factors, **(model.definitions.factors if model.definitions else {})},
        explanations=[_Laying(cases, asf, sides).explanation() for asf in formula],
    )


class _Laying:
    """One asf against the rows of `sides`."""

    def __init__(self, cases: Cases, asf: Asf, sides: Sides) -> None:
        self.cases, self.asf, self.sides = cases, asf, sides
        self.conditions = tuple(dict.fromkeys(literal.factor for literal in literals(asf.condition)))
        self.path_holds = np.array([sides.path_holds(path) for path in asf.condition])
        """A row for each path."""
        self.model_holds, self.outcome_holds = self.path_holds.any(axis=0), sides.holds[asf.outcome]
        both_sides = [side for literal in literals(asf.condition) for side in (literal, literal.negated())]
        self.literals_of = {name: [side for side in both_sides if side.factor == name] for name in self.conditions}

    def explanation(self) -> Explanation:
        model, outcome = self.model_holds, self.outcome_holds
        cells = (model & outcome, model & ~outcome, ~model & outcome, ~model & ~outcome)
        sums = Fit(tally_of(self.cases), [(self.asf,)]).counts
        return Explanation(
            asf=self.asf,
            conditions=self.conditions,
            sums=Counts(*(cell[0] for cell in sums)),
            cases=Counts(*map(self._count, cells)),
            paths=self._path_fits(),
            configurations=self._configurations(),
            combinations=self._combinations(),
            listed=self._listed(),
            memberships=self._memberships(),
        )

    def _count(self, rows: np.ndarray) -> Any:
        return self.sides.weights[rows].sum()

    def _path_fits(self) -> list[PathFit]:
        measures = path_table(tally_of(self.cases), [self.asf]).to_pylist()
        alone = self.path_holds.sum(axis=0) == 1
        return [
            PathFit(
                np.nan if row["consistency"] is None else row["consistency"],
                np.nan if row["raw_coverage"] is None else row["raw_coverage"],
                np.nan if row["unique_coverage"] is None else row["unique_coverage"],
                covered=self._count(holds & self.outcome_holds),
                covered_alone=self._count(holds & self.outcome_holds & alone),
                against=self._count(holds & ~self.outcome_holds),
            )
            for row, holds in zip(measures, self.path_holds, strict=True)
        ]

    def _paths_at(self, row: int) -> tuple[int, ...]:
        return tuple(np.flatnonzero(self.path_holds[:, row]).tolist())

    def _group_state(self, name: str, row: int) -> str | None:
        vocabulary = self.cases.vocabulary
        sides = self.literals_of.get(name, [self.asf.outcome, self.asf.outcome.negated()])
        holds = {literal: self.sides.holds[literal][row] for literal in sides}
        return state_of_group(vocabulary.factors[name], holds, vocabulary.notation)

    def _configurations(self) -> list[Row]:
        told_apart_by = [self.sides.holds[side] for sides in self.literals_of.values() for side in sides]
        return self._pooled(told_apart_by, self._group_state)

    def _combinations(self) -> list[Row]:
        vocabulary = self.cases.vocabulary

        def state(name: str, row: int) -> str | None:
            paths = [self.asf.condition[i] for i in self._paths_at(row)]
            needed = {literal: True for path in paths for literal in path if literal.factor == name}
            return state_of_group(vocabulary.factors[name], needed, vocabulary.notation) if needed else ""

        return self._pooled(list(self.path_holds), state)

    def _pooled(self, told_apart_by: list[np.ndarray], state: Callable[[str, int], str | None]) -> list[Row]:
        """`state` takes a factor, and one row of `sides` from a pool."""
        _, examples, pool_of_row = np.unique(row_keys(told_apart_by), return_index=True, return_inverse=True)
        weights = self.sides.weights
        with_outcome = np.bincount(pool_of_row, np.where(self.outcome_holds, weights, 0))
        without_outcome = np.bincount(pool_of_row, np.where(self.outcome_holds, 0, weights))
        rows = []
        for i in np.argsort(-(with_outcome + without_outcome), kind="stable")[:CONFIGURATIONS]:
            states = {name: state(name, examples[i]) for name in self.conditions}
            rows.append(Row("", states, self._paths_at(examples[i]), with_outcome[i], without_outcome[i]))
        return sorted(rows, key=lambda row: (not row.paths, row.paths))

    def _listed(self) -> list[Row]:
        scores, factors = self.sides.scores, self.cases.vocabulary.factors
        if scores is None:
            return []

        def state(name: str, row: int) -> str | None:
            if factors[name].kind == "ordered":
                return self._group_state(name, row)
            return state_of_case(factors[name], scores.values[name][row])

        rows = []
        for i, (name, weight) in enumerate(zip(self.sides.names, self.sides.weights.tolist(), strict=True)):
            states = {factor: state(factor, i) for factor in (*self.conditions, self.asf.outcome.factor)}
            counts = (weight, 0.0) if self.outcome_holds[i] else (0.0, weight)
            rows.append(Row(name, states, self._paths_at(i), *counts))
        return sorted(rows, key=lambda row: (not row.with_outcome, not row.paths, row.paths, natural(row.name)))

    def _memberships(self) -> Memberships | None:
        factors, scores = self.cases.vocabulary.factors, self.sides.scores
        if not any(factors[name].kind == "fuzzy" for name in factors_of([self.asf])):
            return None
        if scores is None:
            x, y, weights = binned_memberships(self.cases, self.asf)
            cutoff = self.cases.cut.cutoff
            return Memberships(x, y, weights, (x >= cutoff) != (y >= cutoff), [])
        x, y = scores.condition(self.asf.condition), scores.membership(self.asf.outcome).astype(float)
        return Memberships(x, y, self.sides.weights, self.model_holds != self.outcome_holds, self.sides.names)
