"""The best pairs of scores that any model can reach.

Cases that agree on every other factor form a group, and a model is true on a union of groups. Every optimum takes the
groups that always have the outcome, and none that never have it. Which of the mixed groups to take is a knapsack
problem: each adds to tp at a cost in fp.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cnasql import limits
from cnasql.errors import TooLarge
from cnasql.formulas.values import Condition
from cnasql.measures import Counts, Floats, Pair, score
from cnasql.methods.optima.separating import separating_conditions
from cnasql.spelling import command, option
from cnasql.tally.base import Indices
from cnasql.tally.memory import MemoryTally, row_keys


class _Step(NamedTuple):
    """How the frontier changed when one more group could be taken."""

    origin: Indices
    """Each point's place among the earlier points, followed by the same points with the group."""
    points_before: int


def _too_many(what: str) -> TooLarge:
    return TooLarge(
        f"These data have too many contradictory cases: {what}. Use fewer cases ({option('where')}), or "
        f"{command('discover')}, which finds the best simple models at any size."
    )


def find_optima(tally: MemoryTally, outcome: int, pair: Pair) -> tuple[Counts, list[Condition]]:
    """The optima in order of rising coverage, and a condition that reaches each."""
    vocabulary = tally.vocabulary
    target = vocabulary.literals[outcome]
    keys = row_keys([tally.values[name] for name in vocabulary.factors if name != target.factor])
    _, first_row, group = np.unique(keys, return_index=True, return_inverse=True)
    present = tally.membership(target)
    positive, negative = (np.bincount(group, tally.weights * side).astype(float) for side in (present, ~present))

    mixed = np.flatnonzero((positive > 0) & (negative > 0))
    tp, fp, steps = _frontier(positive[mixed], negative[mixed])
    tp += positive[negative == 0].sum()
    counts = tally.counts(tp + fp, tp, outcome)
    points = _unbeaten(counts, pair)
    if len(points) > limits.OPTIMA:
        raise _too_many(f"there are {len(points):,} optima, and the limit is {limits.OPTIMA:,}")

    def unions() -> Iterator[np.ndarray]:
        taken = negative == 0
        for row in _taken(points, steps):
            taken[mixed] = row
            yield taken

    causes = [literal for literal in vocabulary.literals if literal.factor != target.factor]
    truths = {literal: tally.membership(literal)[first_row] for literal in causes}
    return Counts(*(cell[points] for cell in counts)), separating_conditions(truths, unions(), len(points))


def _rises(values: Floats) -> np.ndarray:
    """Which values exceed all before them.

    >>> _rises(np.array([1.0, 1.0, 3.0, 2.0])).tolist()
    [True, False, True, False]
    """
    return values > np.maximum.accumulate(np.concatenate([[-1], values[:-1]]))


def _frontier(gains: Floats, costs: Floats) -> tuple[Floats, Floats, list[_Step]]:
    """The sums of those subsets of items that none beats on both gain and cost."""
    gain, cost, work = np.zeros(1), np.zeros(1), 0
    steps: list[_Step] = []
    for item_gain, item_cost in zip(gains, costs, strict=True):
        before = len(gain)
        gain, cost = np.concatenate([gain, gain + item_gain]), np.concatenate([cost, cost + item_cost])
        order = cost.argsort(kind="stable")
        order = order[_rises(gain[order])]
        order = order[np.append(np.diff(cost[order]) > 0, True)]
        gain, cost = gain[order], cost[order]
        steps.append(_Step(order.astype(np.int32), before))
        work += len(order)
        if work + len(order) * (len(gains) - len(steps)) > limits.OPTIMA_WORK:
            raise _too_many(f"{len(gains):,} configurations occur both with and without the outcome")
    return gain, cost, steps


def _unbeaten(counts: Counts, pair: Pair) -> Indices:
    """The points that no other beats on one measure while matching it on the other, by rising coverage."""
    con, cov = (np.round(score(measure, counts), 13) for measure in pair)
    points = np.flatnonzero((counts.tp > 0) & ~np.isnan(con + cov))
    points = points[np.lexsort((-con[points], -cov[points]))]
    return points[_rises(con[points])][::-1]


def _taken(points: Indices, steps: list[_Step]) -> np.ndarray:
    """For each point of the frontier, which items it takes: the steps, followed backwards."""
    taken = np.zeros((len(steps), len(points)), bool)
    for item in reversed(range(len(steps))):
        taken[item], points = np.divmod(steps[item].origin[points], steps[item].points_before)
    return taken.T
