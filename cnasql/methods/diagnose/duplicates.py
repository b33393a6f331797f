"""Factors that repeat each other."""

from collections import Counter

import numpy as np

from cnasql.measures import TOLERANCE, Floats
from cnasql.search.walk import sibling_pairs
from cnasql.tally.base import Indices, Tally


def duplicate_factors(tally: Tally) -> dict[str, str]:
    """The factors whose literals each have the memberships of a literal of an earlier factor, and that factor."""
    masses, owner, close = tally.masses, tally.vocabulary.owner, 1e3 * TOLERANCE * tally.total
    # Only literals of equal mass can be equal, and then just if their conjunction has that mass too.
    pairs = _close_pairs(masses, close)
    pairs = pairs[owner[pairs[:, 0]] != owner[pairs[:, 1]]]
    shared = tally.sums([(i,) for i in range(len(masses))], pairs, False, [])[0]
    equal_literals = Counter(map(tuple, owner[pairs[shared >= masses[pairs[:, 0]] - close]].tolist()))
    names, sizes = list(tally.vocabulary.factors), np.bincount(owner)
    return {
        names[later]: names[earlier]
        for (earlier, later), count in sorted(equal_literals.items(), reverse=True)
        if count >= sizes[earlier] == sizes[later]
    }


def _close_pairs(values: Floats, close: float) -> Indices:
    """The pairs of indices, the lower one first, whose values differ by at most `close`.

    >>> _close_pairs(np.array([5.0, 1.0, 5.0]), 0.1).tolist()
    [[0, 2]]
    """
    order = values.argsort(kind="stable")
    each = np.arange(len(order))
    first, second = sibling_pairs(each, values[order].searchsorted(values[order] + close, "right") - each - 1)
    return np.sort(np.column_stack([order[first], order[second]]))
