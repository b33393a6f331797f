"""How likely a model is before the data are seen: the price of each path and literal.

Few paths are likelier than many, and short ones than long ones. The lengths come from a Pólya urn, which favours paths
of like length. A path then picks its factors evenly, and within each factor one of its literals. So a literal must
earn more on wide data, and a cut point pays for all the others that were tried.
"""

import math

import numpy as np

from cnasql.factors.vocabulary import Vocabulary
from cnasql.measures import Floats
from cnasql.methods.discover.paths import LONGEST
from cnasql.tally.base import Indices

URN = 2.0
"""The weight of the law of lengths, in paths, against the lengths that the model already has."""
KINDS = (8.0, 8.0, 1.0)
"""The weights of a factor's levels, its bounds and its "any level but this", where it has several of these kinds."""


def length_law(length: Indices) -> Floats:
    """The chance of a path's length: 1/4, 1/4, 3/16, 1/8 and so on, a negative binomial law with mean 3.

    Published models mostly have short paths, and the tail is long enough for evidence to overcome.
    """
    return length / 2.0 ** (length + 1)


def one_more_path(paths: Indices) -> Floats:
    """The odds of a model with one path more than so many; for none, the chance of just one.

    That is the negative binomial law 1/8, 3/16, 3/16, 5/32 and so on: an outcome seldom has a single path.
    """
    return np.where(paths > 0, (paths + 2) / (2 * np.maximum(paths, 1)), 1 / 8)


class Prior:
    """Log probabilities of models, given that something bears on the outcome."""

    def __init__(self, vocabulary: Vocabulary, causes: Indices) -> None:
        self._of_literal = np.zeros(len(vocabulary.literals) + 2)
        self._of_literal[causes] = np.log(_shares(vocabulary, causes))
        factors = len(np.unique(vocabulary.owner[causes]))
        lengths = range(LONGEST + 1)
        self._of_factors = np.array([-math.log(math.comb(max(factors, length + 1), length)) for length in lengths])
        self._urn = URN * length_law(np.maximum(lengths, 1))

    def of_literals(self, paths: Indices) -> Floats:
        """For rows of literal numbers, the chance of just these literals, given their factors."""
        return self._of_literal[paths].sum(axis=-1)

    def of_next_path(self, lengths: Indices) -> Floats:
        """For models with paths of these lengths (0: none), the change that one more path of each length makes.

        The new path's `of_literals` comes on top.
        """
        alike = (lengths[:, :, None] == np.arange(LONGEST + 1)).sum(axis=1)
        return self._of_draw((lengths > 0).sum(axis=1, keepdims=True), alike, np.arange(LONGEST + 1))

    def _of_draw(self, before: Indices, alike: Indices, length: Indices) -> Floats:
        # Any of a model's paths may have been drawn last, hence the factor before + 1.
        another = (before + 1) * one_more_path(before)
        return np.log(another * (self._urn[length] + alike) / (URN + before)) + self._of_factors[length]

    def of_models(self, models: Indices) -> Floats:
        """`models` holds literal numbers by model, path and place. Negative ones fill it up, after the real ones."""
        lengths = (models >= 0).sum(axis=2)
        earlier = np.tri(lengths.shape[1], k=-1, dtype=bool)
        alike = ((lengths[:, :, None] == lengths[:, None, :]) & earlier).sum(axis=2)
        draws = self._of_draw(np.arange(lengths.shape[1]), alike, lengths) + self.of_literals(models)
        return (draws * (lengths > 0)).sum(axis=1)


def _shares(vocabulary: Vocabulary, causes: Indices) -> Floats:
    """Each literal's chance among those of its factor.

    Levels, bounds and "any level but this" each get a share. Within the bounds a round cut is likelier than a fine one.
    """
    owner, fineness = vocabulary.owner[causes], vocabulary.fineness[causes]
    compares = np.array([vocabulary.literals[i].compares for i in causes], bool)
    kind = np.where(vocabulary.plain[causes], 0, np.where(compares, 1, 2))
    counts = np.zeros((owner.max() + 1, len(KINDS), fineness.max() + 1))
    np.add.at(counts, (owner, kind, fineness), 1)
    weights = np.array(KINDS)[kind] / counts.cumsum(axis=2)[owner, kind, fineness]
    return weights / np.bincount(owner, weights)[owner]
