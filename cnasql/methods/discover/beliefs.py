"""From judged models to probabilities, and from those to the few models that are worth stating."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations, islice

import numpy as np

from cnasql.measures import Floats
from cnasql.methods.discover.judging import Judge
from cnasql.methods.discover.paths import NEVER, Candidate, as_rows
from cnasql.methods.discover.unseen import unseen_odds

READINGS = np.array([0.4, 0.35, 0.25])
"""The chances that the evidence holds as it is, that the balanced evidence does, and that only the wary one does."""
TRUTHS, STATED = 400, 200
"""The likeliest models that are weighed as the truth, and as what to state."""
FIT_WORTH = 1.5
"""The first model is worth the share of the truth that it can be expected to state, which is nothing if it is false,
plus this much of its separation, so that caution does not leave a model that predicts badly."""
CAUTION = 12.0
"""The first model is within this many nats of the likeliest. Caution may leave out what is in doubt, but not a path
that is surely there and whose exact form alone is in doubt."""
CORRECT, EXACT = 2.0, 1.0
"""A set of models is worth the share that its best correct one states, plus this for having one, and for the truth."""
DEPTH = 8
"""The most paths and literals that are dropped from a model, one by one, in looking for its safe parts."""
LEAST_GAIN = 0.005
"""A further model must add at least this much expected worth."""


def normalised(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


class Beliefs:
    """A probability for each model that may be the truth about one outcome. What is missing from 1 is for no cause."""

    def __init__(self, judge: Judge, truths: Sequence[Candidate], chances: Floats) -> None:
        self.judge, self.paths = judge, judge.paths
        likeliest = np.argsort(-chances.round(12), kind="stable")[:TRUTHS]
        self.truths = [truths[i] for i in likeliest]
        self.chances = chances[likeliest]
        self._chance_of = dict(zip(self.truths, self.chances.tolist(), strict=True))
        self._rows = as_rows(self.truths)
        self._sizes = self.paths.lengths(self._rows).sum(axis=1)

    def probability(self, model: Candidate) -> float:
        chance = self._chance_of.get(model, 0.0)
        return chance and chance * math.exp(-unseen_odds(self.judge, model))

    def _containing(self, paths: np.ndarray) -> np.ndarray:
        """For each path and truth, a bit for each of the truth's paths that makes all of this path's claims."""
        theirs, inverse = np.unique(self._rows, return_inverse=True)
        claim = np.append(self.judge.causes.claim, [-2, -1])
        own_claims, their_claims = claim[self.paths.rows[paths]], claim[self.paths.rows[theirs]]
        makes = np.zeros((claim.max() + 3, len(theirs)), bool)
        makes[their_claims, np.arange(len(theirs))[:, None]] = True
        makes[-1] = theirs != NEVER
        contained = makes[own_claims[:, : max(1, self.paths.lengths(paths).max())]].all(axis=1)
        bits = np.zeros((len(paths), len(self._rows)), np.uint32)
        for place, column in enumerate(inverse.reshape(self._rows.shape).T):
            bits |= contained[:, column].astype(np.uint32) << np.uint32(place)
        return bits

    def within(self, models: Sequence[Candidate]) -> np.ndarray:
        """Which models are submodels of which truths: each path lies in a path of its own.

        By Hall's theorem any n paths must lie in n or more. That is checked for one, two, three and all of them.
        """
        rows = as_rows(models)
        distinct, inverse = np.unique(rows, return_inverse=True)
        bits = self._containing(distinct)[inverse.reshape(rows.shape).T]
        real = (rows != NEVER).T
        bits[~real] = 0
        within = ((bits > 0) | ~real[:, :, None]).all(axis=0)
        model, truth = within.nonzero()
        bits, real = bits[:, model, truth], real[:, model]
        shared = np.flatnonzero(np.bitwise_count(np.bitwise_or.reduce(bits)) < np.bitwise_count(bits).sum(axis=0))
        model, truth, bits, real = model[shared], truth[shared], bits[:, shared], real[:, shared]
        places = range(len(bits))
        for group in map(list, {*combinations(places, 2), *combinations(places, 3), tuple(places)}):
            crowded = np.bitwise_count(np.bitwise_or.reduce(bits[group])) < real[group].sum(axis=0)
            within[model[crowded], truth[crowded]] = False
        return within

    def support(self, models: Sequence[Candidate]) -> Floats:
        """The probability that each model claims nothing false."""
        return np.minimum(self.within(models) @ self.chances, 1)

    def likely_paths(self) -> dict[int, float]:
        """The probability of each path of any truth, likeliest first."""
        chances = np.bincount(self._rows.ravel(), np.repeat(self.chances, self._rows.shape[1]))
        paths = np.unique(self._rows[self._rows != NEVER])
        paths = paths[np.argsort(-chances[paths].round(9), kind="stable")]
        return dict(zip(paths.tolist(), np.minimum(chances[paths], 1).tolist(), strict=True))

    def _stated(self, models: Sequence[Candidate]) -> Floats:
        """The share of each truth that each model states; nothing if it claims anything false."""
        sizes = self.paths.lengths(as_rows(models)).sum(axis=1)
        return self.within(models) * (sizes[:, None] / self._sizes)

    def _worth(self, models: Sequence[Candidate]) -> Floats:
        fit = np.array([self.judge.verdicts[model].separation for model in models])
        return (self._stated(models) @ self.chances + FIT_WORTH * fit).round(9)

    def choose(self, count: int, admits: Callable[[Candidate], bool]) -> list[Candidate]:
        """The model that is worth most, and then each time the one that adds most to what the set states correctly."""
        worth = self._weigh_parts(admits)
        models = [model for model in worth if self._statable(model) and admits(model)]
        if not models:
            return []
        odds = np.array([self._log_odds(model) for model in models])
        chosen = [int(np.where(odds >= odds.max() - CAUTION, [worth[model] for model in models], -np.inf).argmax())]
        stated = self._stated(models)
        value = stated + CORRECT * (stated > 0) + EXACT * (stated == 1)
        while len(chosen) < count:
            gains = (np.maximum(value - value[chosen].max(axis=0), 0) @ self.chances).round(9)
            if gains.max() < LEAST_GAIN:
                break
            chosen.append(int(gains.argmax()))
        return [models[i] for i in chosen]

    def _log_odds(self, model: Candidate) -> float:
        return self.judge.verdicts[model].evidence + self.judge.verdicts[model].prior

    def _statable(self, model: Candidate) -> bool:
        verdict = self.judge.verdicts[model]
        return not verdict.redundant and verdict.evidence > 0 and verdict.separation > 0

    def _weigh_parts(self, admits: Callable[[Candidate], bool]) -> dict[Candidate, float]:
        """The worth of the likeliest models, and of what is left of the worthiest as paths and literals go."""
        statable = (model for model in self.judge.ranked() if self._statable(model) and admits(model))
        fresh = [*self.truths[:STATED], *islice(statable, 10)]
        fresh += [(path,) for path in self.truths[0]]
        fresh += [(self.paths.number((literal,)),) for literal in self.paths.literals(self.truths[0])]
        worth: dict[Candidate, float] = {}
        parents = self.truths[:1]
        for _ in range(2 if self.judge.sample.slow else DEPTH):
            fresh += [smaller for model in parents for smaller in self.paths.smaller(model)]
            fresh = [model for model in dict.fromkeys(fresh) if model and model not in worth]
            if not fresh:
                break
            self.judge.judge(fresh)
            worth.update(zip(fresh, self._worth(fresh).tolist(), strict=True))
            parents, fresh = sorted(fresh, key=lambda model: -worth[model])[:3], []
        return worth
