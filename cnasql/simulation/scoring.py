"""How well a set of models recovers a ground truth."""

from collections.abc import Sequence
from typing import NamedTuple

from cnasql.formulas.submodel import CausalTarget
from cnasql.formulas.values import Condition, Csf, Domain, complexity


def overlap(model: Csf, truth: Csf) -> int:
    """The most literals that can be shared when the paths of each outcome are paired one to one."""
    return sum(
        max((_shared(a.condition, b.condition) for b in truth if b.outcome == a.outcome), default=0) for a in model
    )


def _shared(condition: Condition, target: Condition) -> int:
    best = {0: 0}
    for path in condition:
        gains = [(1 << i, shared) for i, other in enumerate(target) if (shared := len(set(path) & set(other)))]
        for used, total in list(best.items()):
            for bit, shared in gains:
                if not used & bit and best.get(used | bit, 0) < total + shared:
                    best[used | bit] = total + shared
    return max(best.values())


class Score(NamedTuple):
    correct: bool
    """Some model is a submodel of the truth."""
    complete: float
    """The largest share of the truth's literals in any model, correct or not."""
    complete_correct: float
    """The same among the correct models."""
    error_free: bool
    empty: bool
    ambiguity: int
    exact: bool
    """The truth itself is among the models."""


def score(models: Sequence[Csf], truth: Csf, domain: Domain) -> Score:
    target, whole = CausalTarget(truth, domain), complexity(truth) or 1
    shares = [overlap(model, truth) / whole for model in models]
    right = [(model, share) for model, share in zip(models, shares, strict=True) if target.includes(model)]
    exact = any(share == 1 and complexity(model) == whole for model, share in right)
    best = max((share for _, share in right), default=0.0)
    return Score(bool(right), max(shares, default=0.0), best, bool(right) or not models, not models, len(models), exact)
