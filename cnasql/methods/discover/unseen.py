"""What the data cannot rule out: a further path that covers hardly any further case, or a literal that spares few.

Each such model is too unlikely for the search to keep, but they are many. With few cases, or factors that go
together, they add up, and a model's probability must leave room for them.
"""

from functools import lru_cache

import numpy as np

from cnasql.measures import Floats
from cnasql.methods.discover.judging import Judge
from cnasql.methods.discover.literals import Causes
from cnasql.methods.discover.paths import ALWAYS, LONGEST, NEVER, Candidate, Path, as_rows, less_one, with_one
from cnasql.methods.discover.prior import length_law, one_more_path

DRAWS = 200
"""Random paths, which stand for all that the prior allows."""
FURTHER = 2.0
"""Only models one step away are counted, and count double to allow for those further away. In simulations with
correlated factors, that is what makes the probabilities come true."""
NEGLIGIBLE = -5.0
"""A step that loses more evidence than this, in nats, is ruled out."""

Step = tuple[Candidate, int, float, float]
"""The paths that stay, the new path, the evidence gained, and the log prior odds against the model."""


def unseen_odds(judge: Judge, model: Candidate) -> float:
    """The odds, against a model, of the larger ones that the search has not weighed."""
    members, total = judge.paths.members, 0.0
    evidence = judge.pooled(judge.paths.unions([(model, NEVER)], [NEVER]))[0, 0]
    for rest, path, gain, prior in (*_with_a_path(judge, model, evidence), *_with_a_literal(judge, model, evidence)):
        verdict = judge.verdicts.get(with_one(rest, path))
        if verdict and (verdict.score == -np.inf or not verdict.redundant):
            continue
        if not any(judge.causes.absorb(members[path], members[other]) for other in rest):
            # Steps that gain are for the search to find. Here a lucky draw would stand for many unlucky ones.
            total += np.exp(prior + min(gain, 0))
    return FURTHER * float(total)


def _with_a_path(judge: Judge, model: Candidate, evidence: Floats) -> list[Step]:
    drawn = list(map(judge.paths.number, _drawn(judge.causes)))
    gains = judge.pooled(judge.paths.unions([(model, ALWAYS)], drawn))[0] - evidence
    prior = float(np.log(one_more_path(np.array(len(model))) / DRAWS))
    return [(model, drawn[i], gains[i], prior) for i in np.flatnonzero(gains > NEGLIGIBLE)]


def _with_a_literal(judge: Judge, model: Candidate, evidence: Floats) -> list[Step]:
    paths, literals = judge.paths, judge.causes.coarse
    places = list(zip(less_one(model), model, strict=True))
    items = paths.of_literals(literals)
    gains = judge.pooled(paths.unions(places, items)) - evidence
    rows, columns = ((gains > NEGLIGIBLE) & ~judge.causes.clashes(paths.rows[list(model)], literals)).nonzero()
    steps = [(places[i][0], paths.joined(model[i], int(items[j]))) for i, j in zip(rows, columns, strict=True)]
    models = as_rows([model, *(with_one(*step) for step in steps)])
    priors = judge.prior.of_models(paths.rows[models])
    figures = zip(steps, gains[rows, columns], priors[1:] - priors[0], strict=True)
    return [(*step, gain, prior) for step, gain, prior in figures]


@lru_cache(maxsize=1)
def _drawn(causes: Causes) -> list[Path]:
    law = length_law(np.arange(1, LONGEST + 1))
    lengths = 1 + law.cumsum().searchsorted((np.arange(DRAWS) + 0.5) / DRAWS * law.sum())
    chances = np.exp(causes.prior.of_literals(causes.coarse[:, None]))
    literals = np.random.default_rng(0).choice(causes.coarse, (DRAWS, LONGEST), p=chances / chances.sum())
    slots = causes.slot.tolist()
    compatible = (list({slots[literal]: literal for literal in row}.values()) for row in literals.tolist())
    return [tuple(sorted(row[:length])) for row, length in zip(compatible, lengths.tolist(), strict=True)]
