"""The steps that the studies' data recipes share."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from cnasql.factors.vocabulary import Factor, Vocabulary
from cnasql.formulas.values import Literal
from cnasql.simulation.world import Values, World, size, take
from cnasql.tally.memory import row_keys

OUTCOME = "A"
RATIOS = tuple(i / 10 for i in range(1, 10))


class Sample(NamedTuple):
    """One data set, and the cell of the design that it belongs to."""

    setting: str
    leg: str
    level: float
    world: World
    values: Values
    hidden: frozenset[str] = frozenset()
    """Factors that the analysis does not get to see."""


@cache
def vocabulary_of(names: tuple[str, ...], kind: str) -> Vocabulary:
    """In multi-value data the causes have three levels and the outcome two."""
    if kind == "fuzzy":
        return Vocabulary(Factor(name, "fuzzy") for name in names)
    return Vocabulary(Factor.numbered(name, range(2 if kind == "crisp" or name == OUTCOME else 3)) for name in names)


def presence(vocabulary: Vocabulary, factor: str) -> Literal:
    return Literal(factor, "1" if vocabulary.domain[factor] else None)


def distinct_rows(values: Values) -> np.ndarray:
    """The first row of each kind."""
    ranks = [
        np.round(column * 100).astype(np.int64) if column.dtype.kind == "f" else column for column in values.values()
    ]
    return np.sort(np.unique(row_keys(ranks), return_index=True)[1])


class Pools:
    """The rows on each side of a literal: those that agree with the truth, and the distinct ones that do not."""

    def __init__(self, world: World, values: Values, literal: Literal) -> None:
        self.values = values
        errors, high = world.errors(values), world.high(values, literal)
        self.noise = round(float(errors.mean()), 2)
        wrong = errors > (self.noise + 0.15 if world.vocabulary.fuzzy else 0.5)
        first = np.zeros(len(wrong), bool)
        first[distinct_rows(values)] = True
        self.sides = [
            (np.flatnonzero((high == v) & ~wrong), np.flatnonzero((high == v) & wrong & first)) for v in (0, 1)
        ]

    def _drawn(self, rng: Generator, side: int, counts: tuple[float, float]) -> list[np.ndarray]:
        return [rng.choice(pool, max(0, int(n))) for pool, n in zip(self.sides[side], counts, strict=True) if len(pool)]

    def grown(self, rng: Generator, target: float) -> Values:
        """Copy rows of the short side until the target ratio is about met.

        Repeated noisy rows count once, as in the published code, so the target is often missed by a little.
        """
        rows, sizes = size(self.values), [len(right) + len(wrong) for right, wrong in self.sides]
        side = int(target > sizes[1] / rows)
        share = target if side else 1 - target
        shortfall = (share * rows - sizes[side]) / (1 - share)
        added = self._drawn(rng, side, (shortfall * (1 - self.noise), shortfall * self.noise))
        return take(self.values, np.concatenate([np.arange(rows), *added]))

    def resampled(self, rng: Generator, target: float) -> Values:
        """A sample with replacement, of about the same size, at the target ratio."""
        rows = size(self.values)
        drawn = [
            picked
            for side, share in enumerate((1 - target, target))
            for picked in self._drawn(rng, side, (round(rows * share - self.noise), round(rows * share * self.noise)))
        ]
        return take(self.values, np.concatenate(drawn))
