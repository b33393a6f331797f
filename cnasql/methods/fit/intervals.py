"""Intervals for the measures of a model."""

from collections.abc import Sequence

import numpy as np

from cnasql.measures import Counts, Floats, score
from cnasql.methods.fit.attributes import Fit

DRAWS = 4000
LEVEL = 0.95


def intervals(fit: Fit, measures: Sequence[str]) -> dict[str, tuple[Floats, Floats]]:
    """95% intervals from the posterior of each asf's 2 × 2 table under Jeffreys' prior.

    The draws are seeded for each table, so a model's interval does not depend on the others. A chain gets the least
    of its parts' bounds.
    """
    tables, inverse = np.unique(np.round(np.column_stack(fit.counts), 6), axis=0, return_inverse=True)
    bounds = np.zeros((len(measures), 2, len(tables)))
    for i, cells in enumerate(tables):
        draws = Counts(*np.random.default_rng(0).standard_gamma(cells[:, None] + 0.5, (4, DRAWS)))
        scores = [score(measure, draws) for measure in measures]
        bounds[:, :, i] = np.quantile(scores, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=1).T
    found = {}
    for measure, (low, high) in zip(measures, bounds[:, :, inverse.ravel()], strict=True):
        point = score(measure, fit.counts)
        found[measure] = (
            np.minimum(low, point)[fit.members].min(axis=1),
            np.maximum(high, point)[fit.members].min(axis=1),
        )
    return found
