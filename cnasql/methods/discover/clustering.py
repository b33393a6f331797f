"""Whether the cases come in clusters or copies, so that they hold less evidence than their number says.

Cases that are alike in every factor then err together. That shows in every contrast among the cases, also in the
three-way contrasts of random literals, which real causes hardly touch. Their mean squared z score is the design
effect: how many cases count as one.
"""

import numpy as np

from cnasql.measures import Floats
from cnasql.methods.discover.judging import Judge
from cnasql.methods.discover.likelihood import TRACE
from cnasql.methods.discover.paths import ALWAYS, LONGEST, NEVER, Candidate, less_one

PAIRS, THIRDS = 16, 16
"""Random pairs of literals, and the literals that each is tried with."""
LEAST_EFFECT = 3.0
"""Independent cases seem to have more in fewer than one table of 50, so less is ignored."""
MOST_EFFECT = 12.0
"""What is beyond this on huge data comes from small causes, and is left to the smallest difference."""
LEAST_VARIANCE = 5.0
"""A contrast counts only where at least about so many cases are expected to err."""


def design_effect(judge: Judge, model: Candidate) -> float:
    """From the residuals among the cases of each path alone and those of none. It is 1 unless they show clusters."""
    paths, causes, rng = judge.paths, judge.causes, np.random.default_rng(0)
    owner = causes.vocabulary.owner
    literals = rng.permutation(causes.coarse)
    literals = literals[np.sort(np.unique(owner[literals], return_index=True)[1])][:THIRDS]
    if len(literals) < 3:
        return 1.0
    pairs = np.array([rng.choice(literals, 2, replace=False) for _ in range(PAIRS)])
    strata = [*zip(less_one(model), model, strict=True), (model, ALWAYS)]
    places = [
        (base, paths.number(tuple(sorted({*paths.members[stem], *part}))))
        for base, stem in strata
        if len(paths.members[stem]) + 2 <= LONGEST
        for first, second in pairs.tolist()
        for part in ((), (second,), (first,), (first, second))
    ]
    sums = np.array(judge.count(paths.unions(places, [NEVER, ALWAYS, *paths.of_literals(literals)])))
    added = (sums[..., 1:] - sums[..., :1]).reshape(2, -1, PAIRS, 2, 2, len(literals) + 1)
    cases, hits = _as_cells(added)
    distinct = (literals != pairs[:, :1]) & (literals != pairs[:, 1:])
    squares = _squared_contrasts(cases, hits)[distinct]
    effect = float(np.mean(squares[np.isfinite(squares)])) if np.isfinite(squares).sum() >= PAIRS else 1.0
    # Copies of one outcome's cases alone are what the balanced reading allows for.
    effect *= float(4 * judge.whole.hits * judge.whole.misses / judge.whole.cases**2)
    return min(effect, MOST_EFFECT) if effect > LEAST_EFFECT else 1.0


def _as_cells(sums: Floats) -> Floats:
    """From sums with and without each of three literals to those of the eight cells.

    The last three axes of `sums` say whether the first and the second literal are asked for, and which third (0: none).
    Those of the result say whether each of the three holds, and one before them which third it is.
    """
    cells = np.moveaxis(np.stack(np.broadcast_arrays(sums[..., :1], sums[..., 1:]), axis=-1), -2, -4)
    for axis in (-1, -2, -3):
        view = np.moveaxis(cells, axis, 0)
        view[0] -= view[1]
    return cells


def _squared_contrasts(cases: Floats, hits: Floats) -> Floats:
    """By pair and third literal, summed over the strata of the first axis. NaN where too few cases bear on one."""
    cube = (-3, -2, -1)
    size = cases.sum(axis=cube, keepdims=True) + TRACE
    rate = hits.sum(axis=cube, keepdims=True) / size
    contrast = np.ones_like(cases)
    for axis in cube:
        share = cases.sum(axis=tuple(other for other in cube if other != axis), keepdims=True) / size
        contrast *= np.flip(share, axis) * np.array([-2, 2]).reshape(2, *[1] * (-axis - 1))
    contrast -= (contrast * cases).sum(axis=cube, keepdims=True) / size
    excess = (contrast * hits).sum(axis=(0, *cube))
    variance = (contrast**2 * cases * rate * (1 - rate)).sum(axis=(0, *cube))
    return excess**2 / np.where(variance >= LEAST_VARIANCE, variance, np.nan)
