"""Conjunctions of three two-valued factors, from the sums of presences alone.

Since Σ(X*a) = ΣX - Σ(X*A), counting one conjunction for each three factors gives all eight. That holds only where each
factor has just two literals, and exactly one of them is true of every case: no scores, and no unknown values.
"""

from collections.abc import Sequence
from math import comb

import numpy as np

from cnasql.factors.vocabulary import Vocabulary
from cnasql.measures import TOLERANCE, Floats
from cnasql.tally.base import Counter, Indices, Tally

MOST_CELLS = 2**25
WORTHWHILE = 4e5
"""Nanoseconds of direct counting, below which the table would not pay."""
AT_ONCE = 1e11
"""Nanoseconds that the table may take on the word of one batch."""
NONE = -1
"""In place of a factor, where a conjunction has fewer than three."""
KEPT = np.array([[True, True], [True, False], [False, True], [False, False]])
"""The four terms that a pair of literals multiplies out to, by which of its factors each keeps."""


def conjunction_counter(tally: Tally, outcomes: Sequence[int]) -> Counter:
    """A counter whose parts are the literals."""
    vocabulary = tally.vocabulary
    direct = tally.counter([(i,) for i in range(len(vocabulary.literals))], False, outcomes)
    factors = len(vocabulary.factors)
    fits = comb(factors + 2, 2) * (factors + 1) * (1 + len(outcomes)) <= MOST_CELLS
    if fits and comb(2 * factors, 3) * tally.cost >= WORTHWHILE and _in_complementary_pairs(vocabulary):
        return _Cube(tally, direct, outcomes)
    return direct


def _in_complementary_pairs(vocabulary: Vocabulary) -> bool:
    """Whether the literals 2f and 2f + 1 are each other's complement, for every factor f."""
    if vocabulary.fuzzy or vocabulary.incomplete or (np.bincount(vocabulary.owner) != 2).any():
        return False
    pairs = zip(vocabulary.factors.values(), vocabulary.literals[::2], vocabulary.literals[1::2], strict=True)
    return all((factor.truth(first) != factor.truth(second))[:-1].all() for factor, first, second in pairs)


class _Cube:
    """A counter with a table of the sums of first literals, indexed by a pair of factors, the sum, and a third."""

    def __init__(self, tally: Tally, direct: Counter, outcomes: Sequence[int]) -> None:
        self.tally, self.direct, self.outcomes = tally, direct, outcomes
        self.factors = len(tally.vocabulary.factors)
        self.asked = 0
        self.table: Floats | None = None
        first, second = np.triu_indices(self.factors + 1)
        self.pair = np.zeros((self.factors + 1, self.factors + 1), np.intp)
        self.pair[first, second] = self.pair[second, first] = np.arange(len(first))

    def __call__(self, prefixes: Indices, parent: Indices, item: Indices) -> tuple[Floats, Floats]:
        are_rising_triples = prefixes.shape[1] == 2 and ((prefixes[:, 1] | 1)[parent] < item).all()
        if not are_rising_triples:
            return self.direct(prefixes, parent, item)
        self.asked += len(item)
        if self.table is None and not self._pays(len(prefixes), len(item)):
            return self.direct(prefixes, parent, item)
        if self.table is None:
            self.table = self._count()

        extended = self._with_each_literal(self.table, prefixes)
        found = extended.reshape(len(extended), -1).take(parent * (2 * self.factors) + item, axis=1)
        found[found <= TOLERANCE * self.tally.total] = 0  # fractional weights leave a trace of rounding
        return found[0], found[1:].T

    def _pays(self, prefixes: int, candidates: int) -> bool:
        """A well-pruned search may never ask for as many triples as the table needs.

        Where no pair was pruned, each is extended by a third of all literals, on average. If a batch shows over
        half of that, then more than a quarter of all triples are to come, and the table needs an eighth.
        """
        triples = comb(self.factors, 3)
        hardly_pruned = prefixes > 50 and candidates / prefixes > self.factors / 3
        return self.asked >= triples or (hardly_pruned and triples * self.tally.cost < AT_ONCE)

    def _with_each_literal(self, table: Floats, prefixes: Indices) -> Floats:
        """The sums of each pair of literals with each third one, by inclusion and exclusion.

        For the prefix a*B and the first literal C: Σ(a*B*C) = Σ(B*C) - Σ(A*B*C).
        """
        factors, is_second = np.divmod(prefixes[:, None], 2)
        # A first literal stands for itself, and a second one for 1 less the first.
        signs = np.where(KEPT, 1.0 - 2 * is_second, is_second).prod(axis=2)
        terms = np.where(KEPT, factors, NONE)
        rows = table.reshape(len(table), -1).take(self.pair[terms[..., 0], terms[..., 1]], axis=0)
        with_first = (signs[:, None] @ rows).reshape(len(prefixes), *table.shape[1:]).swapaxes(0, 1)
        extended = np.empty((*with_first.shape[:2], 2 * self.factors))
        extended[..., ::2] = with_first[..., :NONE]
        np.subtract(with_first[..., NONE:], with_first[..., :NONE], out=extended[..., 1::2])
        return extended

    def _count(self) -> Floats:
        """The table, from one batch. A factor that is taken twice counts once, which gives the smaller sets."""
        each = np.arange(self.factors)
        first, second = np.triu_indices(self.factors)
        parent, third = (each >= second[:, None]).nonzero()
        pairs, doubles = self.pair[first, second], self.pair[each, each]
        table = np.zeros((self.pair.max() + 1, 1 + len(self.outcomes), self.factors + 1))
        table[pairs[parent], :, third] = np.column_stack(
            self.direct(2 * np.column_stack([first, second]), parent, 2 * third)
        )
        table[pairs, :, NONE] = table[pairs, :, second]
        table[self.pair[each, NONE]] = table[doubles]
        table[NONE, :, each] = table[doubles, :, each]
        table[NONE, :, NONE] = self.tally.total, *self.tally.masses[list(self.outcomes)]
        return table
