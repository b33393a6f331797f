"""Logical redundancy, for many disjunctions of numbered conjunctions at once.

A disjunction is redundancy-free if deleting any one conjunction or literal changes its truth table. Over few factors,
all disjunctions share one set of tables, as rows of words. Over many, most need no table at all, and the rest are
renamed so that they can share one again.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import permutations

import numpy as np

from cnasql.factors.vocabulary import Vocabulary
from cnasql.formulas.truth import Space, differences, space_size
from cnasql.formulas.values import Domain, Literal, literals
from cnasql.search.grid import occupied
from cnasql.tally.base import Indices, Parts, padded
from cnasql.tally.kernels import spans

FEW_FACTORS = 16
SHARED_SPACE = 2**FEW_FACTORS
"""Up to this many configurations, one set of truth tables serves all disjunctions."""
SHARED_WORDS = 2**21
"""Unless the tables of all conjunctions would take more words than this."""


@lru_cache(maxsize=64)
def _literal_tables(mentioned: tuple[Literal, ...], levels: tuple[tuple[str, ...] | None, ...]) -> np.ndarray | None:
    """A row of words for each literal and a last one that is always true, unless the rows would be too long."""
    domain = {literal.factor: values for literal, values in zip(mentioned, levels, strict=True)}
    return _as_words(mentioned, domain) if space_size(mentioned, domain) <= SHARED_SPACE else None


def _as_words(mentioned: Sequence[Literal], domain: Domain) -> np.ndarray:
    space = Space(mentioned, domain)
    return space.words([*map(space.tables.__getitem__, mentioned), space.full])


class Redundancy:
    def __init__(self, vocabulary: Vocabulary, domain: Domain, parts: Parts) -> None:
        self.vocabulary, self.domain, self.parts = vocabulary, domain, parts
        self.members = padded(parts)

    def clashes(self) -> np.ndarray:
        """Which pairs of conjunctions are redundant wherever they stand together, as `A + a*B` is."""
        owner = self.vocabulary.owner
        holds = np.zeros((len(self.parts), len(owner)), np.float32)
        holds[np.arange(len(self.parts))[:, None], self.members] = 1
        binary = np.array([len(levels or "01") == 2 for levels in self.domain.values()])[owner]
        opposites = (owner[:, None] == owner) & ~np.eye(len(owner), dtype=bool) & binary
        # Entry (i, j): how many literals of j are missing from i, and how many have their opposite in i.
        missing = holds.sum(axis=1) - holds @ holds.T
        opposed = holds @ opposites.astype(np.float32) @ holds.T
        clash = (missing == 1) & (opposed == 1)
        return clash | clash.T

    def free(self, sets: Indices) -> np.ndarray:
        """Which disjunctions are redundancy-free."""
        used = np.zeros(len(self.parts), bool)
        used[sets] = True
        members, sets = self.members[used], (used.cumsum() - 1)[sets]
        owner = self.vocabulary.owner
        wanted = np.zeros(len(self.domain), bool)
        wanted[owner[members]] = True
        numbers = wanted[owner].nonzero()[0]
        mentioned = self.vocabulary.conjunction(numbers.tolist())
        known = all(x.level is None or x.level in (self.domain[x.factor] or ()) for x in mentioned)
        tables = _literal_tables(mentioned, tuple(self.domain[x.factor] for x in mentioned)) if known else None
        if tables is None or len(members) * tables.shape[1] > SHARED_WORDS:
            return self._without_shared_tables(members, sets)
        return _free_by_tables(tables, numbers.searchsorted(members), sets)

    def _without_shared_tables(self, members: Indices, sets: Indices) -> np.ndarray:
        owner = self.vocabulary.owner
        levels = np.array([len(levels or "01") for levels in self.domain.values()])
        # Two literals that compare, or deny a level, may hold at every level between them.
        irregular = np.bincount(owner, ~self.vocabulary.plain) > 0
        to_exhaust = np.where(irregular, np.minimum(levels, 2), levels)[owner]
        is_binary = (np.bincount(owner) == 2).all() and (levels == 2).all() and not irregular.any()

        free = np.zeros(len(sets), bool)
        for some in spans(len(sets), 2**16):
            paths = members[sets[some]]
            # While each factor has a level that no literal names, only a path that contains another is redundant.
            free[some] = ~_one_contains_another(paths)
            doubtful = np.flatnonzero(free[some] & _exhausts_a_factor(paths, owner, to_exhaust))
            if is_binary and len(doubtful) and (renamed := _on_first_factors(paths[doubtful])).max() < 2 * FEW_FACTORS:
                free[some.start + doubtful] = _free_on_first_factors(renamed)
                continue
            for row in doubtful.tolist():
                condition = tuple(self.vocabulary.conjunction(set(path)) for path in paths[row].tolist())
                free[some.start + row] = Space(literals(condition), self.domain).redundancy_free(condition)
        return free


def _exhausts_a_factor(paths: Indices, owner: Indices, to_exhaust: Indices) -> np.ndarray:
    """For each disjunction (by path, then literal), whether it has so many different literals of some factor."""
    rising = np.sort(paths.reshape(len(paths), -1))
    so_far = (np.diff(rising, prepend=-1) > 0).cumsum(axis=1)
    begins_factor = np.diff(owner[rising], prepend=-1) > 0
    of_earlier_factors = np.maximum.accumulate(np.where(begins_factor, so_far - 1, 0), axis=1)
    return (so_far - of_earlier_factors >= to_exhaust[rising]).any(axis=1)


def _on_first_factors(paths: Indices) -> Indices:
    """Each disjunction with its two-valued factors renumbered from 0. Factor f has the literals 2f and 2f + 1.

    >>> _on_first_factors(np.array([[[20, 7], [21, 21]]])).tolist()
    [[[2, 1], [3, 3]]]
    """
    factors, sides = np.divmod(paths.reshape(len(paths), -1), 2)
    order = factors.argsort(axis=1)
    ranks = (np.diff(np.take_along_axis(factors, order, axis=1), prepend=-1) > 0).cumsum(axis=1) - 1
    np.put_along_axis(factors, order, ranks, axis=1)
    return (2 * factors + sides).reshape(paths.shape)


def _free_on_first_factors(paths: Indices) -> np.ndarray:
    names = [str(i) for i in range(int(paths.max()) // 2 + 1)]
    mentioned = [Literal(name, None, present) for name in names for present in (True, False)]
    tables = _as_words(mentioned, dict.fromkeys(names))
    free = np.zeros(len(paths), bool)
    for some in spans(len(paths), max(1, 2**14 // tables.shape[1])):
        members = paths[some].reshape(-1, paths.shape[2])
        free[some] = _free_by_tables(tables, members, np.arange(len(members)).reshape(-1, paths.shape[1]))
    return free


def _one_contains_another(paths: Indices) -> np.ndarray:
    """For each disjunction, whether all literals of one of its paths are in another.

    >>> _one_contains_another(np.array([[[0, 0], [0, 2]], [[0, 4], [0, 2]]])).tolist()
    [True, False]
    """
    by_path = np.ascontiguousarray(paths.transpose(1, 2, 0))
    found = np.zeros(len(paths), bool)
    for small, large in permutations(by_path, 2):
        found |= (small[:, None] == large).any(axis=1).all(axis=0)
    return found


def _free_by_tables(tables: np.ndarray, members: Indices, sets: Indices) -> np.ndarray:
    """`members` has each conjunction's rows of `tables`, whose last row is always true."""
    whole = np.bitwise_and.reduce(tables[members], axis=1)
    less_one_literal = [
        np.bitwise_and.reduce(tables[np.where(members == members[:, [i]], -1, members)], axis=1)
        for i in range(members.shape[1])
    ]
    free = np.zeros(len(sets), bool)
    for some in spans(len(sets), max(1, 2**15 // tables.shape[1])):
        places = list(np.ascontiguousarray(sets[some].T))
        conjunctions = [whole.take(parts, axis=0) for parts in places]
        shortened = (table.take(parts, axis=0) for parts in places for table in less_one_literal)
        changes = np.stack(list(differences(conjunctions, shortened)))
        changed = np.zeros(changes.shape[:2], bool)
        changed.ravel()[occupied(changes.reshape(-1, tables.shape[1]))] = True
        free[some] = changed.all(axis=0)
    return free
