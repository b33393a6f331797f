"""The cases that a ground truth allows, as arrays, and the noise that spoils them."""

from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np
from numpy.random import Generator

from cnasql.errors import CnaError
from cnasql.factors.vocabulary import Factor, Vocabulary
from cnasql.formulas.structure import cyclic
from cnasql.formulas.values import Asf, Csf, Literal, causes
from cnasql.measures import Floats
from cnasql.tally.memory import MemoryTally

Values = dict[str, np.ndarray]
"""Each factor's scores, or the indices of its levels."""


def take(values: Values, rows: np.ndarray) -> Values:
    return {name: column[rows] for name, column in values.items()}


def size(values: Values) -> int:
    return len(next(iter(values.values())))


def joined(parts: list[Values]) -> Values:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


@dataclass(frozen=True)
class World:
    vocabulary: Vocabulary
    truth: Csf

    @cached_property
    def steps(self) -> list[Asf]:
        """The asf, each after those that it depends on."""
        if cyclic(self.truth):
            raise CnaError("A truth to simulate from must have no cycle.")
        waiting, steps = {asf.outcome.factor: asf for asf in self.truth}, []
        if len(waiting) < len(self.truth):
            raise CnaError("A truth to simulate from must have one formula for each outcome factor.")
        while waiting:
            ready = [name for name, asf in waiting.items() if causes(asf.condition).isdisjoint(waiting)]
            steps += [waiting.pop(name) for name in ready]
        return steps

    @cached_property
    def exogenous(self) -> list[Factor]:
        outcomes = {asf.outcome.factor for asf in self.truth}
        return [factor for factor in self.vocabulary.factors.values() if factor.name not in outcomes]

    @property
    def radices(self) -> list[int]:
        return [len(factor.levels) or 2 for factor in self.exogenous]

    @property
    def configurations(self) -> int:
        return prod(self.radices)

    def tally(self, values: Values) -> MemoryTally:
        return MemoryTally(self.vocabulary, values, np.ones(size(values)))

    def cases(self, rng: Generator, numbers: np.ndarray) -> Values:
        """A case for each numbered configuration of the exogenous factors."""
        levels = []
        for radix in self.radices:
            numbers, digit = np.divmod(numbers, radix)
            levels.append(digit.astype(np.uint8))
        return self.completed(rng, levels)

    def completed(self, rng: Generator, levels: list[np.ndarray]) -> Values:
        """Cases with these exogenous levels. Fuzzy scores move towards the middle by up to 0.48, in steps of 0.02."""
        values: Values = {}
        for factor, level in zip(self.exogenous, levels, strict=True):
            shifted = factor.kind == "fuzzy"
            values[factor.name] = (
                np.abs(100 * level.astype(int) - 2 * rng.integers(25, size=len(level))) / 100 if shifted else level
            )
        for asf in self.steps:
            factor, x = self.vocabulary.factors[asf.outcome.factor], self.tally(values).condition(asf.condition)
            if factor.kind == "fuzzy":
                values[factor.name] = np.round(x if asf.outcome.present else 1 - x, 10)
            else:
                values[factor.name] = self._levels(rng, asf.outcome, x > 0)
        return {name: values[name] for name in self.vocabulary.factors}

    def _levels(self, rng: Generator, literal: Literal, holds: np.ndarray) -> np.ndarray:
        """Levels that make a literal hold, or fail, as wanted. A failing case takes any other level."""
        factor = self.vocabulary.factors[literal.factor]
        level, wanted = factor.level_of(literal)
        count = len(factor.levels)
        step = rng.integers(1, count, len(holds)) if count > 2 else 1
        return (((level or 0) + step * (holds != wanted)) % count).astype(np.uint8)

    def flipped(self, rng: Generator, values: Values, literal: Literal, rows: np.ndarray) -> Values:
        """The cases with one literal turned round in some rows."""
        column = values[literal.factor].copy()
        if self.vocabulary.factors[literal.factor].kind == "fuzzy":
            column[rows] = np.round(1 - column[rows], 10)
        else:
            column[rows] = self._levels(rng, literal, ~self.tally(values).membership(literal)[rows])
        return values | {literal.factor: column}

    def errors(self, values: Values) -> Floats:
        """For each case, the largest |X - Y| among the truth's asf."""
        tally = self.tally(values)
        return np.max(
            [np.abs(tally.condition(asf.condition) - tally.membership(asf.outcome)) for asf in self.truth], axis=0
        )

    def high(self, values: Values, literal: Literal) -> np.ndarray:
        return self.tally(values).membership(literal) > 0.5

    def with_noise(self, rng: Generator, values: Values, noise: float) -> Values:
        """Spoil the outcomes, so that the mean |X - Y| comes to `noise`.

        That share of crisp or multi-value cases has one outcome flipped. Fuzzy outcomes get normal errors.
        """
        count = size(values)
        if not self.vocabulary.fuzzy:
            rows = rng.choice(count, round(noise * count), replace=False)
            for i, asf in enumerate(self.truth):
                values = self.flipped(rng, values, asf.outcome, rows[i :: len(self.truth)])
            return values
        errors = {asf.outcome.factor: rng.standard_normal(count) for asf in self.truth}

        def spoiled(scale: float, rows: slice) -> Values:
            part = {name: column[rows] for name, column in values.items()}
            return part | {name: np.clip(part[name] + scale * error[rows], 0, 1) for name, error in errors.items()}

        low, high = 0.0, 4.0
        for _ in range(14):
            middle = (low + high) / 2
            low, high = (middle, high) if self.errors(spoiled(middle, slice(20_000))).mean() < noise else (low, middle)
        return {
            name: np.round(column, 2) if name in errors else column
            for name, column in spoiled(low, slice(None)).items()
        }
