"""What the tallies in this process share: they offer their cases as blocks of vectors, and a kernel sums over each.

Which kernel is a matter of renting or buying: NumPy counts until it has cost as much as loading the compiled one would.
"""

import sys
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from cnasql.measures import Floats
from cnasql.tally import kernels
from cnasql.tally.base import Counter, Indices, Parts, Tally, padded
from cnasql.tally.budget import spend
from cnasql.tally.kernels import Batch, Block

NUMPY_FACTOR = 10
"""How many times as long NumPy takes as the compiled kernel."""
WORTH_LOADING = 4e7
"""Nanoseconds for the compiled kernel. NumPy would take about as long for them as loading that kernel does."""
WORTH_CALLING = 1e5
"""The same for one call, once the kernel is loaded."""


@dataclass
class Effort:
    """The nanoseconds of counting that a tally, its cut data and its samples were asked for so far."""

    asked: float = 0


class VectorTally(Tally):
    effort: Effort

    @abstractmethod
    def _block_source(self, literals: Indices) -> tuple[Callable[[], Iterable[Block]], Indices]:
        """What gives blocks with at least these literals (-1: always true), and the row of each literal in them."""

    @property
    @abstractmethod
    def _sums_are_whole(self) -> bool:
        """Whether both kernels give the same sums to the last digit."""

    def counter(self, parts: Parts, disjunctive: bool, outcomes: Sequence[int]) -> Counter:
        literals = padded([part or (-1,) for part in parts])
        blocks, rows = self._block_source(np.append(literals, np.array(outcomes, np.intp)))
        members, outcome_rows = rows[: literals.size].reshape(literals.shape), rows[literals.size :]

        def count(prefixes: Indices, parent: Indices, item: Indices) -> tuple[Floats, Floats]:
            kernel = self._kernel_for(len(item) * max(1, len(outcomes)))
            batch = Batch(members, disjunctive, outcome_rows, prefixes, parent, item)
            sums = np.zeros((1 + len(outcomes), len(item)))
            for block in blocks():
                sums += block.scaled(kernel(block, batch))
            return sums[0], sums[1:].T

        return count

    def _kernel_for(self, sums: int) -> Callable[[Block, Batch], Floats]:
        work = sums * self.cost
        is_heavy = work >= WORTH_CALLING and self.cost >= 1.5 * kernels.OVERHEAD
        worth_loading = is_heavy and self.effort.asked + work >= WORTH_LOADING
        spend(work if worth_loading else sums * (kernels.OVERHEAD + NUMPY_FACTOR * (self.cost - kernels.OVERHEAD)))
        if is_heavy:
            self.effort.asked += work
        # Where rounding differs between the kernels, the choice must not depend on what else this process did.
        if worth_loading or (is_heavy and self._sums_are_whole and "cnasql.tally.compiled" in sys.modules):
            from cnasql.tally import compiled

            return compiled.block_sums
        return kernels.block_sums
