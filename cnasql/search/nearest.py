"""The nearest thresholds at which an outcome that has no model gets one.

Each is found by searching there, on a grid that one walk serves, so what is offered is sure to work.
"""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cnasql.errors import TooLarge
from cnasql.search.asf import Solutions, find_asf
from cnasql.search.grid import Grid, unpack
from cnasql.search.msc import Sufficient, find_msc
from cnasql.search.problem import Problem
from cnasql.tally.budget import work_budget

STEP = 0.05
REACHES = (3, 8)
"""How many steps down to look at first, and if that gives nothing."""
LOWEST = 0.6
SECONDS = 0.1
"""Of estimated work, for each kind of change. It is only advice."""
TALL_COST, TALL_SECONDS = 2000, 0.03
"""Where one candidate takes more nanoseconds than this, little could be found in time, so all three share less."""


class Thresholds(NamedTuple):
    con: float
    cov: float
    con_msc: float | None


class Offer(NamedTuple):
    changes: dict[str, float]
    """Options and their new values."""
    models: int
    first: str


def nearest_thresholds(problem: Problem, msc: Sufficient, asked: Thresholds) -> list[Offer]:
    """At most three offers: a lower cov, another con_msc, and a lower con with the cov that it needs."""
    row = problem.outcomes.index(msc.outcome)
    problem = replace(problem, outcomes=[msc.outcome], allowed=problem.allowed[row : row + 1])
    offers: list[Offer] = []
    with work_budget(TALL_SECONDS if problem.tally.cost > TALL_COST else 3 * SECONDS):
        for search in (_lower_cov, _other_path_threshold, _lower_con):  # the cheapest first
            with suppress(TooLarge), work_budget(SECONDS):
                offers += next(filter(None, (search(problem, msc, asked, reach) for reach in REACHES)), [])
    return offers


def _steps_down(start: float, reach: int) -> list[float]:
    """Rising, with round values below the start, and the start itself last.

    >>> _steps_down(0.92, 3)
    [0.8, 0.85, 0.9, 0.92]
    """
    below = [step for step in _round_steps() if step < start - 1e-9]
    return [*below[-reach:], start]


def _round_steps() -> list[float]:
    return np.arange(LOWEST, 1 + STEP / 2, STEP).round(2).tolist()


def _nearest(found: Solutions, changes: list[dict[str, float]], distances: list[float]) -> list[Offer]:
    """`changes` and `distances` have an entry for each cell of the grid."""
    returned = unpack(found.cells, len(changes))
    cells = np.flatnonzero(returned.any(axis=0)).tolist()
    if not cells:
        return []
    cell = min(cells, key=lambda cell: round(distances[cell], 9))
    return [Offer(changes[cell], int(returned[:, cell].sum()), found.texts[int(returned[:, cell].argmax())])]


def _lower_cov(problem: Problem, msc: Sufficient, asked: Thresholds, reach: int) -> list[Offer]:
    if not (covs := _steps_down(asked.cov, reach)[:-1]):
        return []
    found = find_asf(problem, msc, Grid([asked.con], covs))
    return _nearest(found, [{"cov": cov} for cov in covs], [asked.cov - cov for cov in covs])


def _other_path_threshold(problem: Problem, _: Sufficient, asked: Thresholds, reach: int) -> list[Offer]:
    """A lower one admits paths that are only good enough together. A higher one makes paths longer and safer."""
    start = asked.con if asked.con_msc is None else asked.con_msc
    values = [*_steps_down(start, reach)[:-1], *(step for step in _round_steps() if step > start + 1e-9)]
    found = find_asf(problem, find_msc(problem, values)[0], Grid([asked.con] * len(values), [asked.cov]))
    return _nearest(found, [{"con_msc": value} for value in values], [abs(start - value) for value in values])


def _lower_con(problem: Problem, msc: Sufficient, asked: Thresholds, reach: int) -> list[Offer]:
    cons, covs = _steps_down(asked.con, reach)[:-1], _steps_down(asked.cov, reach)
    if not cons:
        return []
    # A threshold for paths that was given stays as it is.
    paths = find_msc(problem, cons)[0] if asked.con_msc is None else msc._replace(at=msc.at.repeat(len(cons), axis=1))
    grid = Grid(cons, covs)
    changes = [{"con": con} if cov == asked.cov else {"con": con, "cov": cov} for con, cov in grid.pairs]
    distances = [(asked.con - con) + (asked.cov - cov) for con, cov in grid.pairs]
    return _nearest(find_asf(problem, paths, grid), changes, distances)
