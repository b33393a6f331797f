"""What another program needs in order to repeat a report's standard analysis."""

from collections.abc import Mapping

import numpy as np

from cnasql.dataset.cases import Cases
from cnasql.errors import CnaError
from cnasql.methods.choosing import METHODS
from cnasql.methods.report.parts import Parts
from cnasql.methods.solution.method import names_cases
from cnasql.results.analysis import Analysis
from cnasql.results.report import LeftOut, Replication
from cnasql.search.problem import pose
from cnasql.settings.report import MAIN_SEARCH_BUDGETS
from cnasql.spelling import option
from cnasql.tally.choosing import tally_of
from cnasql.tally.rows import case_rows, configuration_tally


def replication(parts: Parts, analyses: Mapping[str, Analysis | LeftOut]) -> Replication | LeftOut:
    """The first standard analysis of the report, on all cases."""
    name = next(name for name in analyses if name != "discover")
    method, found = METHODS[name], analyses[name]
    settings = parts.settings.to(method.settings, holdout=None)

    def gather() -> Replication:
        with method.cases(parts.dataset, settings) as cases:
            _refuse_what_r_lacks(cases)
            analysis = found if isinstance(found, Analysis) and not found.held_out else method.on(cases, settings)
            if names_cases(cases, parts.settings):
                labels, rows = case_rows(cases, cases.population.factors)
                names = [label or "" for label in labels.to_pylist()]
            else:
                names, rows = [], configuration_tally(cases)
            if (rows.weights % 1).any():
                raise CnaError("R's cna takes only whole numbers as weights.")
            return Replication(analysis, rows.values, rows.weights, names, _ruled_out(cases, analysis))

    return parts.check(gather, MAIN_SEARCH_BUDGETS)


def _refuse_what_r_lacks(cases: Cases) -> None:
    vocabulary = cases.vocabulary
    if vocabulary.incomplete:
        raise CnaError(f"R's cna takes no missing values. Recode them, or set {option('missing', 'drop')}.")
    if {"fuzzy", "multi-value"} <= vocabulary.kinds:
        raise CnaError("R's cna does not take fuzzy and multi-value factors together. Calibrate them as one kind.")


def _ruled_out(cases: Cases, analysis: Analysis) -> dict[int, list[int]]:
    problem, owner = pose(tally_of(cases), analysis.settings), cases.vocabulary.owner
    return {
        outcome: np.flatnonzero(~allowed & (owner != owner[outcome])).tolist()
        for outcome, allowed in zip(problem.outcomes, problem.allowed, strict=True)
    }
