"""A random sample of tall data, and what its sums prove about the whole.

Cases are drawn independently, each in proportion to its weight, so every draw on one side of the outcome stands for the
same weight: its *step*. A sum over the sample is then a sum of independent terms from 0 to one step, whose mean is the
sum over all cases. Chernoff's bounds say how far the two can lie apart, whatever the order of the rows, the weights,
and how rare the outcome is.
"""

import math
from collections.abc import Sequence

import numpy as np

from cnasql.dataset.chunks import Chunk, Chunks, pack_column
from cnasql.factors.vocabulary import Vocabulary
from cnasql.measures import Counts, Floats
from cnasql.tally.base import Indices, Tally
from cnasql.tally.memory import membership

SURPRISE = 43
"""A bound fails with a chance of e⁻⁴³, 2e-19. A candidate rests on eight for each sample, so one of 10¹¹ candidates
is misjudged less than once in a million searches."""


def draw(vocabulary: Vocabulary, chunks: Chunks, outcome: int | None, cases: int) -> list[Chunk]:
    """A chunk of draws from the cases with the outcome, then one from those without. With no outcome, one from all."""

    def weights_by_side(chunk: Chunk) -> list[Floats]:
        if outcome is None:
            return [chunk.row_weights()]
        literal = vocabulary.literals[outcome]
        present = membership(vocabulary.factors[literal.factor], literal, chunk.values(literal.factor)) >= 0.5
        return [chunk.row_weights() * present, chunk.row_weights() * ~present]

    rng = np.random.default_rng(0)
    totals = np.array([[weights.sum() for weights in weights_by_side(chunk)] for chunk in chunks]).T
    sides = np.flatnonzero(totals.sum(axis=1) > 0).tolist()
    each = cases // len(sides)
    draws = {side: rng.multinomial(each, totals[side] / totals[side].sum()) for side in sides}

    taken: dict[int, dict[str, list[np.ndarray]]] = {side: {name: [] for name in vocabulary.factors} for side in sides}
    for i, chunk in enumerate(chunks):
        weights = weights_by_side(chunk)
        for side in sides:
            if draws[side][i]:
                rows = _in_proportion(rng, weights[side], draws[side][i])
                for name, pieces in taken[side].items():
                    pieces.append(chunk.values(name, rows))
    return [
        Chunk(
            each,
            float(totals[side].sum() / each),
            {name: pack_column(np.concatenate(pieces)) for name, pieces in taken[side].items()},
        )
        for side in sides
    ]


def _in_proportion(rng: np.random.Generator, weights: Floats, count: int) -> Indices:
    """Rising row numbers, drawn with replacement."""
    rows = weights.nonzero()[0]
    running = weights[rows].cumsum()
    return rows[running[:-1].searchsorted(np.sort(rng.random(count)) * running[-1], "right")]


class Sample:
    def __init__(self, tally: Tally, whole: Tally, outcome: int | None, drawn: Sequence[Chunk]) -> None:
        self.tally = tally
        """Its sums estimate those of the whole."""
        self._whole = whole
        steps = [float(chunk.weights) for chunk in drawn]
        vocabulary = whole.vocabulary
        is_crisp = outcome is not None and vocabulary.factors[vocabulary.literals[outcome].factor].kind != "fuzzy"
        self._outcome = outcome if is_crisp else None
        """The outcome whose true positives all lie in the first chunk, and whose false ones in the last."""
        self._steps = steps

    def steps(self, outcomes: int | Indices) -> tuple[float, float]:
        """The most that one draw adds to a true positive, and to a false one."""
        if self._outcome is not None and np.all(outcomes == self._outcome):
            return self._steps[0], self._steps[-1]
        return max(self._steps), max(self._steps)

    def bounds(self, mass: Floats, tp: Floats, outcomes: int | Indices) -> tuple[Counts, Counts]:
        """The worst and the best 2 × 2 tables that candidates with these sums in the sample can have in the whole."""
        tp_step, fp_step = self.steps(outcomes)
        present, drawn_present = self._whole.masses[outcomes], self.tally.masses[outcomes]
        absent, drawn_absent = self._whole.total - present, self.tally.total - drawn_present
        tp_low, tp_high = _share_bounds(tp, drawn_present, present, tp_step)
        fp_low, fp_high = _share_bounds(mass - tp, drawn_absent, absent, fp_step)
        return Counts.of(tp_low, fp_high, present, absent), Counts.of(tp_high, fp_low, present, absent)


def _share_bounds(estimate: Floats, drawn_total: Floats, total: Floats, step: float) -> tuple[Floats, Floats]:
    """Bounds on a part of a known total, from its own estimate and from that of the rest."""
    low, high = sum_bounds(estimate, step)
    rest_low, rest_high = sum_bounds(drawn_total - estimate, step)
    return np.clip(np.maximum(low, total - rest_high), 0, total), np.clip(np.minimum(high, total - rest_low), 0, total)


def sum_bounds(estimate: Floats, step: float) -> tuple[Floats, Floats]:
    """The least and the greatest mean S under which a sum of independent terms from 0 to `step` could come out so.

    It falls short of S by t with a chance below exp(-t² / (2·step·S)), and exceeds it by t with a chance below
    exp(-t² / (2·step·(S + t))).
    """
    slack = step * SURPRISE
    estimate = np.maximum(estimate, 0)
    spread = math.sqrt(2 * slack) * np.sqrt(estimate)
    return estimate - spread, estimate + slack + np.sqrt(spread * spread + slack * slack)
