"""How many models standard CNA finds at each pair of thresholds, from one search and without ranking them."""

from collections.abc import Sequence

import numpy as np

from cnasql.dataset.dataset import Dataset
from cnasql.methods.validation import hold_out
from cnasql.search.asf import find_asf
from cnasql.search.grid import grid_of, unpack
from cnasql.search.msc import find_msc
from cnasql.search.problem import pose
from cnasql.settings.analyses import CnaSettings
from cnasql.tally.choosing import tally_of


def threshold_map(dataset: Dataset, settings: CnaSettings, thresholds: Sequence[float]) -> list[list[int]]:
    """The asf of all outcomes, with a row for each sufficiency threshold. `thresholds` rise."""
    with dataset.cases(settings, settings.outcome) as cases:
        tally = hold_out(cases, settings.holdout, settings.seed)[1] if settings.holdout else tally_of(cases)
        problem, grid = pose(tally, settings), grid_of(tuple(thresholds), tuple(thresholds))
        models = np.zeros(len(grid.pairs), np.int64)
        for sufficient in find_msc(problem, thresholds):
            models += unpack(find_asf(problem, sufficient, grid).cells, len(grid.pairs)).sum(axis=0)
    return models.reshape(len(thresholds), -1).tolist()
