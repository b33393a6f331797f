"""Counting the first levels of a search in one scan.

Where every batch costs a scan of the user's table, it is cheaper to count all small sets of items at once, even those
that the search would have pruned, and to answer its batches from those sums.
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations
from math import comb

import numpy as np

from cnasql.measures import Floats
from cnasql.tally.base import Counter, Indices, Tally, padded

MOST_SETS = 30_000
MOST_WORK = 1e9
"""Nanoseconds."""


def looking_ahead(tally: Tally, counter: Counter, items: Indices, outcomes: Sequence[int], depth: int) -> Counter:
    """A counter for sets of up to `depth` of these rising items."""
    most_sets = min(MOST_SETS, MOST_WORK / tally.cost / (1 + len(outcomes)) * 2)
    most_prefixes = min(most_sets / max(1, len(items)), tally.prefixes_in_one_scan(len(items), len(outcomes), depth))
    size = 1
    while size < depth and sum(comb(len(items), n) for n in range(1, size + 1)) <= most_prefixes:
        size += 1
    if size == 1:
        return counter

    def keys(prefixes: Indices) -> Indices:
        """A bit for each member, so that their order and repeats do not count."""
        return np.bitwise_or.reduce(1 << items.searchsorted(prefixes).astype(object), axis=1)

    @cache
    def table() -> tuple[dict[int, int], Floats, Floats]:
        prefixes = padded([members for n in range(1, size) for members in combinations(items.tolist(), n)])
        parent, place = np.divmod(np.arange(len(prefixes) * len(items)), len(items))
        return {key: row for row, key in enumerate(keys(prefixes))}, *counter(prefixes, parent, items[place])

    def count(prefixes: Indices, parent: Indices, item: Indices) -> tuple[Floats, Floats]:
        if prefixes.shape[1] >= size:
            return counter(prefixes, parent, item)
        if not prefixes.shape[1]:  # an item alone is that item with itself
            prefixes, parent = item[:, None], np.arange(len(item))
        row_of, mass, tp = table()
        rows = np.array([row_of[key] for key in keys(prefixes)])
        found = rows[parent] * len(items) + items.searchsorted(item)
        return mass[found], tp[found]

    return count
