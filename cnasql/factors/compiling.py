"""Conditions as SQL: LEAST, GREATEST and 1 - x."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from sqlglot import exp

from cnasql.engines.templates import Node, case, column, constant, flag, number
from cnasql.engines.traits import Traits
from cnasql.factors.factor import Factor
from cnasql.formulas.values import Asf, Condition, Conjunction, Csf, Literal

SIGNS = {">": exp.GT, ">=": exp.GTE, "<": exp.LT, "<=": exp.LTE}


def has_level(factor: Factor, level: int, value: Node) -> Node:
    return _is_among(factor, [level], value)


def _is_among(factor: Factor, levels: list[int], value: Node) -> Node:
    stored = [constant(spelling) for level in levels for spelling in factor.stored[level]]
    return exp.EQ(this=value, expression=stored[0]) if len(stored) == 1 else exp.In(this=value, expressions=stored)


def level_number(factor: Factor, value: Node) -> Node:
    """The index of a value's level, and the next one for an unknown value."""
    unknown = len(factor.levels) if factor.incomplete else None
    if factor.kind == "ordered":
        return value if unknown is None else exp.Coalesce(this=value, expressions=[number(unknown)])
    return case(*((has_level(factor, i, value.copy()), i) for i in range(len(factor.levels))), otherwise=unknown)


def complement(node: Node) -> Node:
    return exp.Paren(this=exp.Sub(this=number(1), expression=node))


@dataclass(frozen=True)
class Cut:
    """Where fuzzy scores are cut into present and absent."""

    cutoff: float = 0.5
    strict: bool = False
    """Whether a score must exceed the cutoff."""
    by_literal: bool = False
    """Whether absence is cut by its own score, 1 - x, so that at 0.5 a factor may be both present and absent."""

    def holds(self, value: Node) -> Node:
        return (exp.GT if self.strict else exp.GTE)(this=value, expression=number(self.cutoff))


@dataclass(frozen=True)
class Compiler:
    """Builds the membership of a case in a condition. Only an incomplete factor may be NULL, which gives 0."""

    traits: Traits
    factors: Mapping[str, Factor]
    value: Callable[[Factor], Node] = lambda factor: column(factor.alias)
    cut: Cut | None = None

    def literal(self, literal: Literal) -> Node:
        factor = self.factors[literal.factor]
        return self._score(factor, literal.present) if factor.kind == "fuzzy" else flag(self.holds(literal))

    def _score(self, factor: Factor, present: bool) -> Node:
        value = self.value(factor)
        if self.cut and self.cut.by_literal:
            return flag(self.cut.holds(value if present else complement(value)))
        if self.cut:
            above = self.cut.holds(value)
            return flag(above if present else exp.Not(this=exp.Paren(this=above)))
        score = value if present else complement(value)
        return exp.Coalesce(this=score, expressions=[number(0)]) if factor.incomplete else score

    def holds(self, literal: Literal) -> Node:
        """The predicate of a literal whose factor is not fuzzy. It is never true for NULL."""
        factor = self.factors[literal.factor]
        value, truth = self.value(factor), factor.truth(literal)[:-1]
        levels, others = np.flatnonzero(truth).tolist(), np.flatnonzero(~truth).tolist()
        if not levels:
            return number(1).eq(0)
        if factor.kind == "ordered":
            return value <= levels[-1] if literal.present else value >= levels[0]
        if 0 < len(others) < len(levels):
            return exp.Not(this=exp.Paren(this=_is_among(factor, others, value)))
        return _is_among(factor, levels, value)

    def conjunction(self, conjunction: Conjunction) -> Node:
        return self.traits.least([self.literal(literal) for literal in conjunction] or [number(1)])

    def condition(self, condition: Condition) -> Node:
        return self.traits.greatest([self.conjunction(conjunction) for conjunction in condition] or [number(0)])

    def fit(self, asf: Asf) -> Node:
        """1 - |X - Y|."""
        return complement(
            exp.Abs(this=exp.Sub(this=self.condition(asf.condition), expression=self.literal(asf.outcome)))
        )

    def least_fit(self, model: Csf) -> Node:
        return self.traits.least([self.fit(asf) for asf in model] or [number(1)])

    def state(self, factor: Factor) -> Node:
        """A number that tells a factor's values apart, whatever their spelling."""
        if factor.kind == "fuzzy":
            score = self.literal(Literal(factor.name))
            return case((self.value(factor).is_(exp.Null()), 2), otherwise=score) if factor.incomplete else score
        return level_number(factor, self.value(factor))
