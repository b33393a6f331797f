"""The smallest difference: what keeps models short on data of any size.

With enough cases every trace of a pattern is significant. So each path must raise the outcome's rate by a least
amount, and so must each literal within its path. A path that concerns few cases must make a much larger difference.
The data rule a model out only if they fall short by more than a standard error.
"""

from typing import NamedTuple

import numpy as np

from cnasql.measures import Floats
from cnasql.methods.discover.likelihood import TRACE, Cell

RARE, STRONG = 0.01, 2.5
"""A path that explains less than this share of the outcome for each of its literals is rare, and must make so many
times the smallest difference."""


class Differences(NamedTuple):
    smallest: float
    whole: Cell
    odds_ratio: float
    """The outcome's odds among all cases, over its odds in `whole`, which may be a sample."""

    def of_paths(self, alone: Cell, outside: Cell) -> Floats:
        """Against the cases outside all paths, with the outcome's presence and absence weighted equally."""
        return self._at(self.whole.misses / self.whole.hits, _bound(alone, 1), _bound(outside, -1))

    def of_literals(self, alone: Cell, spared: Cell) -> Floats:
        """Against the cases that lack only that literal: weighted equally or as they are, whichever shows more."""
        high, low = _bound(alone, 1), _bound(spared, -1)
        return np.maximum(
            self._at(self.whole.misses / self.whole.hits, high, low), self._at(self.odds_ratio, high, low)
        )

    def needed(self, share_per_literal: Floats) -> Floats:
        return np.where(share_per_literal < RARE, min(STRONG * self.smallest, (1 + self.smallest) / 2), self.smallest)

    @staticmethod
    def _at(factor: float | Floats, high: Floats, low: Floats) -> Floats:
        """The difference of two rates, once their odds are multiplied by a factor."""
        return 1 / (low * factor / (1 - low + TRACE) + 1) - 1 / (high * factor / (1 - high + TRACE) + 1)


def _bound(cell: Cell, side: int) -> Floats:
    """A cell's rate plus or minus one standard error, by Wilson's interval. With no cases it is 1 or 0."""
    spread = np.sqrt(cell.hits * cell.misses / (cell.cases + TRACE) + 0.25)
    return np.minimum((cell.hits + 0.5 + side * spread) / (cell.cases + 1), 1)
