"""The asf of all outcomes under one numbering, and the models made of them.

A model is then just a tuple of numbers, a `Combination`, and its text, measures and complexity are looked up from those
of its asf. Formulas are built only for what needs their logic.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, chain
from typing import Any

import numpy as np

from cnasql.formulas.notation import join_asf
from cnasql.formulas.values import Asf, Csf
from cnasql.measures import Counts
from cnasql.search.asf import Solutions, standard_order
from cnasql.search.csf import Chains, Combination
from cnasql.search.problem import Problem
from cnasql.tally.base import Indices, padded

Columns = dict[str, Any]
"""Arrays, and lists of texts."""


def take(columns: Columns, rows: Indices) -> Columns:
    listed = rows.tolist()
    return {
        name: [values[i] for i in listed] if isinstance(values, list) else values[rows]
        for name, values in columns.items()
    }


class Catalogue:
    """It holds no tally, so a result can keep it, and build its chains when they are asked for."""

    def __init__(self, problem: Problem, solutions: Sequence[Solutions]) -> None:
        self.vocabulary, self.linking, self.solutions = problem.vocabulary, problem.linking, solutions
        ends = list(accumulate(map(len, solutions)))
        self.numbers = [range(end - len(found), end) for found, end in zip(solutions, ends, strict=True)]
        """The numbers of each outcome's asf."""
        self.texts = [text for found in solutions for text in found.texts]
        self.outcomes = [problem.vocabulary.spelling[found.outcome] for found in solutions for _ in range(len(found))]
        self.con = self._joined([found.con for found in solutions])
        self.cov = self._joined([found.cov for found in solutions])
        self.complexity = self._joined([found.complexity for found in solutions]).astype(np.int64)
        self.counts = Counts(*(self._joined([found.counts[i] for found in solutions]) for i in range(4)))

    @staticmethod
    def _joined(arrays: list[np.ndarray]) -> np.ndarray:
        return np.concatenate([np.zeros(0), *arrays])

    @cached_property
    def formulas(self) -> list[Asf]:
        return [asf for found in self.solutions for asf in found.formulas]

    @cached_property
    def _chains(self) -> Chains:
        return Chains(self.linking, self.formulas)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_chains"}

    def combine(self, choices: Sequence[Sequence[int]]) -> list[Combination]:
        """The csf that these asf of each outcome give."""
        if sum(map(bool, choices)) < 2:
            return [(i,) for i in chain(*choices)]
        return self._chains.combine(choices)

    @property
    def partial(self) -> str | None:
        return self._chains.partial if "_chains" in vars(self) else None

    def model(self, combination: Combination) -> Csf:
        return tuple(map(self.formulas.__getitem__, combination))

    def case_counts(self, text: str) -> Counts | None:
        """The whole cases of the asf with this text, as four numbers; None for a chain."""
        if text not in self._places:
            return None
        solutions, row = self._places[text]
        return Counts(*(cell[row] for cell in solutions.cases))

    @cached_property
    def _places(self) -> dict[str, tuple[Solutions, int]]:
        return {text: (found, row) for found in self.solutions for row, text in enumerate(found.texts)}

    def atomic_columns(self) -> Columns:
        """The columns of the table of all asf."""
        measures = {"con": self.con, "cov": self.cov, "complexity": self.complexity}
        return {"condition": self.texts, "outcome": self.outcomes, **measures, **self.counts._asdict()}

    def in_order(self, combinations: Sequence[Combination]) -> tuple[list[Combination], Columns]:
        """Models and their columns: simplest first, then by con × cov, then by text."""
        columns = self.describe(combinations)
        order = standard_order(columns["complexity"], columns["con"], columns["cov"], columns["condition"])
        return [combinations[i] for i in order.tolist()], take(columns, order)

    def describe(self, combinations: Sequence[Combination]) -> Columns:
        """The columns of a table of models. A chain has the least of its parts' measures, and no counts."""
        members = padded(combinations)
        repeated = np.zeros(members.shape, bool)
        repeated[:, 1:] = members[:, 1:] == members[:, :-1]
        first, lone = members[:, 0], members[:, 0] == members[:, -1]
        return {
            "condition": [join_asf([self.texts[i] for i in model]) for model in combinations],
            "outcome": [", ".join([self.outcomes[i] for i in model]) for model in combinations],
            "con": self.con[members].min(axis=1),
            "cov": self.cov[members].min(axis=1),
            "complexity": np.where(repeated, 0, self.complexity[members]).sum(axis=1),
            **{name: np.where(lone, cell[first], np.nan) for name, cell in self.counts._asdict().items()},
        }
