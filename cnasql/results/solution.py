"""One model laid against the cases: what each path covers, and where the model fails."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from cnasql.factors.factor import Factor
from cnasql.formulas.values import Asf
from cnasql.measures import Counts, Floats
from cnasql.results.model import Model
from cnasql.results.result import Result, render, value
from cnasql.results.tables import table
from cnasql.settings.report import SolutionSettings


class PathFit(NamedTuple):
    """The three measures come from the scores. The three counts are of whole cases."""

    consistency: float
    raw_coverage: float
    unique_coverage: float
    covered: float
    covered_alone: float
    against: float


class Row(NamedTuple):
    """A case, or all the cases with one configuration of the model's conditions."""

    name: str
    """Empty for a configuration."""
    states: Mapping[str, str | None]
    """Each factor's value, or None if it is unknown. A configuration does not have the outcome's."""
    paths: tuple[int, ...]
    """The positions of the paths that hold."""
    with_outcome: float
    without_outcome: float

    @property
    def cases(self) -> float:
        return self.with_outcome + self.without_outcome

    @property
    def deviant(self) -> float:
        """How many of its cases the model gets wrong."""
        return self.without_outcome if self.paths else self.with_outcome

    @property
    def verdict(self) -> str:
        """That of a single case."""
        if self.paths:
            return "covered" if self.with_outcome else "counterexample"
        return "uncovered" if self.with_outcome else "neither"


class Memberships(NamedTuple):
    """The points of an XY plot: cases, or the cells of a grid where there are many."""

    x: Floats
    y: Floats
    weights: Floats
    deviant: np.ndarray
    names: Sequence[str]


class Explanation(NamedTuple):
    """How one asf fares."""

    asf: Asf
    conditions: tuple[str, ...]
    """The factors of its paths, in the order in which they first appear."""
    sums: Counts
    """Of the scores, for the measures."""
    cases: Counts
    """Of whole cases, each on the side of the cutoff where it lies."""
    paths: Sequence[PathFit]
    configurations: Sequence[Row]
    """By path. Of very many, the commonest."""
    combinations: Sequence[Row]
    """The cases pooled by the paths that they have. A factor that none of those paths uses has an empty state."""
    listed: Sequence[Row]
    """The cases with the outcome and then the others, each by path. Empty where cases are not named."""
    memberships: Memberships | None
    """None unless a factor is fuzzy."""


@value
class Solution(Result):
    """A model with its solution table, the fit of its paths, and its figures."""

    tables = ("rows", "paths")

    settings: SolutionSettings
    model: Model
    factors: Mapping[str, Factor]
    explanations: Sequence[Explanation]
    """One for each outcome."""

    @cached_property
    def rows(self) -> pa.Table:
        """The solution table: the cases or, where they are not named, their configurations."""
        return pa.concat_tables(map(self._rows_of, self.explanations), promote_options="default")

    def _rows_of(self, explanation: Explanation) -> pa.Table:
        rows, notation = explanation.listed or explanation.configurations, self.model.notation
        spelt = [notation.conjunction(path) for path in explanation.asf.condition]
        before = {"outcome": [notation.literal(explanation.asf.outcome)] * len(rows)}
        after = {
            "paths": [", ".join(spelt[i] for i in row.paths) for row in rows],
            "with_outcome": np.array([row.with_outcome for row in rows], float),
            "without_outcome": np.array([row.without_outcome for row in rows], float),
        }
        if explanation.listed:
            before["case"], after["verdict"] = [row.name for row in rows], [row.verdict for row in rows]
        states = {
            f"{name} (factor)" if name in before | after else name: [row.states[name] for row in rows]
            for name in rows[0].states
        }
        return table(before | states | after)

    @cached_property
    def paths(self) -> pa.Table:
        """Each path's consistency, raw and unique coverage, and its counts of whole cases."""
        notation = self.model.notation
        fits = np.array([fit for explanation in self.explanations for fit in explanation.paths], float)
        outcomes = [notation.literal(asf.outcome) for asf in self.model.formula for _ in asf.condition]
        columns = dict(zip(PathFit._fields, fits.T, strict=True))
        return table({"path": list(self.model.paths), "outcome": outcomes, **columns})

    @property
    def words(self) -> str:
        """The model in plain words, with its counts of cases."""
        return render().solution_words(self)

    @property
    def figures(self) -> dict[str, Any]:
        """The drawings `solution`, `paths`, `graph` and, for fuzzy data, `xy`. A chain numbers them: `paths-2`."""
        return render().solution_figures(self)

    def extras(self) -> dict[str, object]:
        return {"model": str(self.model), "words": self.words}

    def _repr_html_(self) -> str:
        return render().solution_html(self)
