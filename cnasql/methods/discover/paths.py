"""The conjunctions that a search has met, under numbers, so that a model is a tuple of numbers."""

from collections.abc import Iterable, Sequence

import numpy as np

from cnasql.settings.discover import UNLIMITED
from cnasql.tally.base import Indices
from cnasql.tally.unions import FALSE, TRUE, Unions

Path = tuple[int, ...]
"""Rising literal numbers."""
Candidate = tuple[int, ...]
"""A model of one outcome, as rising path numbers. The empty one says that nothing bears on the outcome."""

NEVER, ALWAYS = 0, 1
"""The numbers of the path that never holds, which fills up shorter models, and of the empty conjunction."""
LONGEST = UNLIMITED.literals + 1
MOST_PATHS = UNLIMITED.paths + 1
"""The search goes one step beyond what may be stated, so that it can tell when a limit binds."""


def less_one(members: tuple[int, ...]) -> list[tuple[int, ...]]:
    """The tuple without each of its members in turn."""
    return [members[:i] + members[i + 1 :] for i in range(len(members))]


def with_one(members: tuple[int, ...], added: int) -> tuple[int, ...]:
    return tuple(sorted({*members, added}))


def as_rows(sets: Sequence[tuple[int, ...]], filler: int = NEVER, width: int | None = None) -> Indices:
    width = width or max(1, *map(len, sets))
    return np.array([members + (filler,) * (width - len(members)) for members in sets], np.intp).reshape(-1, width)


class Paths:
    """Path 2 + i is literal i alone."""

    def __init__(self, literals: int) -> None:
        self.members: list[Path] = [(FALSE,), (), *((i,) for i in range(literals))]
        self._numbers = {path: i for i, path in enumerate(self.members)}
        self._shortened: dict[int, tuple[int, ...]] = {NEVER: ()}
        self._rows = as_rows(self.members, TRUE, LONGEST)

    def number(self, path: Path) -> int:
        number = self._numbers.setdefault(path, len(self.members))
        if number == len(self.members):
            self.members.append(path)
        return number

    @staticmethod
    def of_literals(literals: Indices) -> Indices:
        return literals + 2

    @property
    def rows(self) -> Indices:
        """Each path's literals, filled up with TRUE."""
        if len(self._rows) < len(self.members):
            self._rows = np.concatenate([self._rows, as_rows(self.members[len(self._rows) :], TRUE, LONGEST)])
        return self._rows

    def lengths(self, paths: Indices) -> Indices:
        return (self.rows[paths] >= 0).sum(axis=-1)

    def joined(self, first: int, second: int) -> int:
        """The conjunction of two paths."""
        return second if first == ALWAYS else self.number(tuple(sorted(self.members[first] + self.members[second])))

    def shortened(self, path: int) -> tuple[int, ...]:
        """The path without each of its literals in turn."""
        if path not in self._shortened:
            self._shortened[path] = tuple(map(self.number, less_one(self.members[path])))
        return self._shortened[path]

    def smaller(self, model: Candidate) -> list[Candidate]:
        """The models with one path or one literal less."""
        rests = less_one(model)
        return rests + [
            with_one(rest, shorter)
            for path, rest in zip(model, rests, strict=True)
            for shorter in self.shortened(path)
            if shorter != ALWAYS
        ]

    def spelt(self, model: Candidate) -> tuple[Path, ...]:
        """A model's paths as literal numbers, shortest first."""
        return tuple(sorted((self.members[path] for path in model), key=lambda path: (len(path), path)))

    def literals(self, model: Candidate) -> list[int]:
        return [literal for path in model for literal in self.members[path]]

    def unions(self, places: Sequence[tuple[Candidate, int]], items: Iterable[int] | Indices) -> Unions:
        """The conditions `base + stem*item` for some pairs of a base and a stem."""
        bases: dict[Candidate, int] = {}
        base = np.array([bases.setdefault(model, len(bases)) for model, _ in places])
        stems = np.array([stem for _, stem in places])
        return Unions(self.rows, as_rows(list(bases)), base, stems, np.fromiter(items, np.intp))
