"""On which side of each of a model's literals the cases lie.

That is all that a solution table needs, so the engine can group any number of cases into a few rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from cnasql.arrays import as_numbers
from cnasql.dataset.cases import Cases
from cnasql.dataset.weighted import WEIGHT, grouped
from cnasql.engines.templates import column, named, select
from cnasql.factors.compiling import Compiler
from cnasql.formulas.values import Conjunction, Csf, Literal, factors_of, model_literals
from cnasql.measures import Floats
from cnasql.tally.memory import MemoryTally
from cnasql.tally.rows import case_rows


class Sides(NamedTuple):
    """A row for each case, or for each group of like cases."""

    holds: Mapping[Literal, np.ndarray]
    """For each of the model's literals and its negation. Neither holds where the value is unknown."""
    weights: Floats
    names: Sequence[str] = ()
    scores: MemoryTally | None = None
    """The values of cases that were fetched one by one."""

    def path_holds(self, path: Conjunction) -> np.ndarray:
        return reduce(np.logical_and, (self.holds[literal] for literal in path), np.ones(len(self.weights), bool))


def _with_negations(model: Csf) -> list[Literal]:
    return list(dict.fromkeys(side for literal in model_literals(model) for side in (literal, literal.negated())))


def sides_of_cases(cases: Cases, model: Csf) -> Sides:
    names, scores = case_rows(cases, [cases.vocabulary.factors[name] for name in sorted(factors_of(model))])
    sharp = scores.sharpened(replace(cases.cut, by_literal=True))
    holds = {literal: sharp.membership(literal) for literal in _with_negations(model)}
    return Sides(holds, scores.weights, [name or "" for name in names.to_pylist()], scores)


def sides_of_groups(cases: Cases, model: Csf) -> Sides:
    """One scan, from which only counts come back."""
    population = cases.population
    engine, weighted = population.source.engine, population.roles.weight is not None
    compiler = Compiler(engine.traits, cases.vocabulary.factors, cut=replace(cases.cut, by_literal=True))
    aliases = {literal: f"cna_side_{i}" for i, literal in enumerate(_with_negations(model))}
    columns = [named(compiler.literal(literal), alias) for literal, alias in aliases.items()]
    if weighted:
        columns.append(column(WEIGHT))
    cases.watch.start()
    groups = engine.fetch(grouped(select(columns, population.cases(), "sided"), list(aliases.values()), weighted))
    holds = {literal: as_numbers(groups[alias]) > 0 for literal, alias in aliases.items()}
    return Sides(holds, as_numbers(groups["w"]).astype(float))
