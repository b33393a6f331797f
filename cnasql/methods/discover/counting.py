"""The exact counts of the models that were found, over all cases, in one batch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cnasql.measures import TOLERANCE, Counts, Floats
from cnasql.methods.discover.finding import Claim
from cnasql.methods.discover.paths import less_one
from cnasql.results.discover import Rates
from cnasql.tally.base import Tally, padded


class Counted(NamedTuple):
    counts: Counts
    """A table for each claim."""
    rates: list[Rates]


def count_claims(tally: Tally, claims: Sequence[Claim]) -> Counted:
    parts = {path: None for claim in claims for path in claim.paths}
    number = {path: i for i, path in enumerate(parts)}
    wholes = [tuple(map(number.__getitem__, claim.paths)) for claim in claims]
    sets = list(dict.fromkeys([*wholes, *(rest for whole in wholes for rest in less_one(whole) if rest)]))
    outcomes = sorted({claim.outcome for claim in claims})
    row = {members: i for i, members in enumerate([*sets, ()])}
    column = np.searchsorted(outcomes, [claim.outcome for claim in claims])

    mass, tp = tally.sums(list(parts), padded(sets), True, outcomes)
    rows = [row[whole] for whole in wholes]
    counts = tally.counts(mass[rows], tp[rows, column], np.array(outcomes, np.intp)[column])
    if tally.sides is not tally:
        mass, tp = tally.sides.sums(list(parts), padded(sets), True, outcomes)
    mass, tp = np.append(mass, 0), np.pad(tp, [(0, 1), (0, 0)])
    rates = []
    for claim, whole, place in zip(claims, wholes, column, strict=True):
        sums = np.array([mass, tp[:, place]])
        alone = sums[:, [row[whole]]] - sums[:, [row[rest] for rest in less_one(whole)]]
        rates.append(_rates(tally.sides, claim.outcome, sums[:, row[whole]], alone))
    return Counted(counts, rates)


def _rates(sides: Tally, outcome: int, inside: Floats, alone: Floats) -> Rates:
    """`inside` and `alone` hold cases, then those with the outcome."""
    tp, fp, fn, tn = (float(cell[0]) for cell in sides.counts(inside[:1], inside[1:], outcome))
    rates = alone[1] / np.maximum(alone[0], TOLERANCE * sides.total)
    return Rates(
        tuple(rates.clip(0, 1).tolist()), fn / (fn + tn) if fn else 0.0, tuple(alone[0].tolist()), (tp, fp, fn, tn)
    )
