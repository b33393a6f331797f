"""Sets of threshold pairs as bit masks, so that one enumeration serves a whole grid.

A *cell* of the grid is one sufficiency threshold with one necessity threshold. A candidate carries a bit for each cell,
so asking where it passes, or where two candidates are both still live, is a look-up or an AND.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from cnasql.measures import TOLERANCE, Floats

Cells = np.ndarray
"""A row of unsigned words for each candidate, with a bit for each pair of thresholds."""


def pack(flags: np.ndarray) -> Cells:
    """Truth values along the last axis, as the fewest and narrowest words that hold them."""
    packed = np.packbits(flags, axis=-1, bitorder="little")
    size = min(8, 1 << (packed.shape[-1] - 1).bit_length())
    words = np.zeros((*packed.shape[:-1], -(-packed.shape[-1] // size) * size), np.uint8)
    words[..., : packed.shape[-1]] = packed
    return words.view(f"u{size}")


def unpack(cells: Cells, count: int) -> np.ndarray:
    return np.unpackbits(np.ascontiguousarray(cells).view(np.uint8), axis=-1, count=count, bitorder="little").view(bool)


def only_where(flags: np.ndarray, cells: Cells) -> Cells:
    """The rows of cells whose flag is set, and zeros in the others. Multiplying is twice as fast as `np.where`."""
    return cells * flags[..., None]


def occupied(cells: np.ndarray) -> np.ndarray:
    """The indices of the rows that have a bit set."""
    if cells.shape[1] > 12:
        return np.flatnonzero(cells.any(axis=1))
    merged = cells[:, 0]
    for i in range(1, cells.shape[1]):  # several times faster than a reduction along a short axis
        merged = merged | cells[:, i]
    return (merged != 0).nonzero()[0]


class Ladder:
    """Rising thresholds for one measure."""

    def __init__(self, thresholds: Sequence[float]) -> None:
        self.bars = np.array(thresholds, float) - TOLERANCE

    def __len__(self) -> int:
        return len(self.bars)

    def reached(self, scores: Floats) -> np.ndarray:
        """How many of the thresholds each score passes. An undefined score passes none."""
        if len(self.bars) > 8 or (len(self.bars) > 1 and scores.size < 200):
            return self.bars.searchsorted(np.fmax(scores, -1), "right")
        count = (scores >= self.bars[0]).view(np.uint8)
        for bar in self.bars[1:]:
            count += (scores >= bar).view(np.uint8)
        return count

    def passes(self) -> np.ndarray:
        """For each result of `reached`, which thresholds are passed."""
        return np.tri(len(self) + 1, len(self), -1, bool)


class Grid:
    """Every pair of a sufficiency threshold and a necessity threshold, sufficiency first."""

    def __init__(self, cons: Sequence[float], covs: Sequence[float]) -> None:
        self.cons, self.covs = Ladder(cons), Ladder(covs)
        self.pairs = [(con, cov) for con in cons for cov in covs]
        self._by_con = self.of_cons(self.cons.passes())
        self._by_cov = pack(np.tile(self.covs.passes(), len(cons)))

    def of_cons(self, flags: np.ndarray) -> Cells:
        """The cells at the flagged sufficiency thresholds."""
        return pack(flags.repeat(len(self.covs), axis=-1))

    def passed(self, con: Floats, cov: Floats) -> Cells:
        return self._by_con.take(self.cons.reached(con), axis=0) & self._by_cov.take(self.covs.reached(cov), axis=0)


@lru_cache(maxsize=8)
def grid_of(cons: tuple[float, ...], covs: tuple[float, ...]) -> Grid:
    return Grid(cons, covs)
