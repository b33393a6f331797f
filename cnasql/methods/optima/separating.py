"""Redundancy-free conditions that are true on just some of the configurations that were seen.

A set of configurations is a Python integer with a bit for each. A conjunction grows from one configuration that is not
yet covered, each time by the literal that keeps the fewest unwanted configurations for each wanted one.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache, reduce
from itertools import accumulate
from operator import and_, or_
from typing import NamedTuple

import numpy as np

from cnasql import progress
from cnasql.errors import TooLarge
from cnasql.formulas.values import Condition, Literal, literal_order
from cnasql.spelling import command, option

AFRESH = 256
"""Up to so many configurations, each condition is built anew, which gives the shortest. Beyond, it starts from the one
before, since neighbouring optima differ in few."""
MOST_WORK = 1.2e11
"""Nanoseconds, by estimate."""
SAMPLE_WORK = 5e8
MOST_PATHS = 10_000
"""In one model."""


class _Path(NamedTuple):
    literals: tuple[int, ...]
    holds: int


def separating_conditions(
    truths: Mapping[Literal, np.ndarray], unions: Iterable[np.ndarray], count: int
) -> list[Condition]:
    """A condition for each of `count` unions. `truths` says on which configurations each literal holds."""
    literals = sorted(truths, key=literal_order)
    place = {literal: i for i, literal in enumerate(literals)}
    cover = _Cover([_as_bits(truth) for truth in truths.values()], len(truths[literals[0]]))
    places = [place[literal] for literal in truths]
    in_order = lru_cache(None)(lambda numbers: (len(numbers), tuple(sorted(places[i] for i in numbers))))
    conjunction = lru_cache(None)(lambda ordered: tuple(literals[i] for i in ordered))

    conditions: list[Condition] = []
    paths: list[_Path] = []
    with progress.track("Models") as report:
        for union in unions:
            work_before = cover.work
            paths = cover.separate(_as_bits(union), _as_bits(~union), paths if len(union) > AFRESH else [])
            keys = sorted(in_order(path.literals) for path in paths)
            conditions.append(tuple(conjunction(ordered) for _, ordered in keys))
            if len(conditions) > 1:
                cover.foresee(cover.work + (cover.work - work_before) * (count - len(conditions)))
            report(len(conditions) / count)
    return conditions


def _as_bits(flags: np.ndarray) -> int:
    return int.from_bytes(np.packbits(flags).tobytes())


class _Cover:
    def __init__(self, tables: list[int], configurations: int) -> None:
        self.tables, self.configurations = tables, configurations
        self.work = 0.0
        self.operation_cost = 60 + configurations / 20

    def foresee(self, work: float, paths: int = 0) -> None:
        if paths > MOST_PATHS or (self.work > SAMPLE_WORK and work > MOST_WORK):
            raise TooLarge(
                f"These data show {self.configurations:,} configurations, so the models that fit them best are too "
                f"long to build or to read. Name fewer {option('factors')}, or use {command('discover')}, which finds "
                "the best simple models at any size."
            )

    def separate(self, wanted: int, unwanted: int, earlier: list[_Path]) -> list[_Path]:
        """Conjunctions that together hold on all that is wanted and on nothing unwanted, with nothing to spare."""
        everything = wanted | unwanted
        paths = [self._shortened(path.literals, everything, unwanted) for path in earlier if not path.holds & unwanted]
        missing = wanted & ~reduce(or_, (path.holds for path in paths), 0)
        while missing:
            work_before = self.work
            paths.append(self._shortened(self._grown(missing, everything, unwanted), everything, unwanted))
            covered = (missing & paths[-1].holds).bit_count()
            missing &= ~paths[-1].holds
            # The paths to come are likely to cover a few configurations each, even where this one covered just one.
            paths_left = missing.bit_count() / max(10, covered)
            self.foresee(self.work + (self.work - work_before) * paths_left, len(paths))
        return _indispensable(paths)

    def _grown(self, missing: int, everything: int, unwanted: int) -> tuple[int, ...]:
        tables, seed = self.tables, missing & -missing
        usable = [i for i, table in enumerate(tables) if table & seed]
        chosen: list[int] = []
        holds = everything
        while wrong := holds & unwanted:
            right = holds & missing
            self.work += 5 * len(usable) * self.operation_cost
            usable = [i for i in usable if wrong & tables[i] != wrong]
            chosen.append(min(usable, key=lambda i: (wrong & tables[i]).bit_count() / (right & tables[i]).bit_count()))
            holds &= tables[chosen[-1]]
        return tuple(chosen)

    def _shortened(self, literals: tuple[int, ...], everything: int, unwanted: int) -> _Path:
        """Without each literal, in turn, that rules out nothing unwanted beside the others."""
        self.work += 4 * len(literals) * self.operation_cost
        after = list(accumulate((self.tables[i] for i in reversed(literals)), and_, initial=unwanted))[:-1]
        kept, holds = [], everything
        for literal, let_through_by_later in zip(literals, reversed(after), strict=True):
            if holds & let_through_by_later:
                kept.append(literal)
                holds &= self.tables[literal]
        return _Path(tuple(kept), holds)


def _indispensable(paths: list[_Path]) -> list[_Path]:
    """Without each path, in turn, that covers nothing beside the others."""
    after = list(accumulate((path.holds for path in reversed(paths)), or_, initial=0))[:-1]
    kept, covered = [], 0
    for path, covered_by_later in zip(paths, reversed(after), strict=True):
        if path.holds & ~(covered | covered_by_later):
            kept.append(path)
            covered |= path.holds
    return kept
