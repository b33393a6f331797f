"""The imbalance guidelines of Swiatczak and Baumgartner, and their three remedies worked out for given data."""

import math
from typing import NamedTuple

from cnasql.errors import listing
from cnasql.measures import ADJUSTED, TOLERANCE
from cnasql.search.problem import Problem
from cnasql.spelling import command, option

SAFE_OUTCOME = (0.2, 0.6)
SAFE_CAUSE = (0.2, 0.7)
INCORRECT_FROM = 0.9


class Risks(NamedTuple):
    correctness: bool
    completeness: bool


def safe_range(is_outcome: bool) -> tuple[float, float]:
    return SAFE_OUTCOME if is_outcome else SAFE_CAUSE


def risks(ratio: float, is_outcome: bool, noise: bool = True) -> Risks:
    """What a membership ratio puts at risk. Without noise, nothing."""
    low, high = safe_range(is_outcome)
    outside = not low - TOLERANCE <= ratio <= high + TOLERANCE
    return Risks(noise and is_outcome and ratio >= INCORRECT_FROM - TOLERANCE, noise and outside)


def target_ratio(ratio: float, is_outcome: bool) -> float:
    """The nearest safe ratio."""
    low, high = safe_range(is_outcome)
    return min(max(ratio, low), high)


def rebalancing(high: float, low: float, target: float) -> tuple[bool, int, int]:
    """Whether the high side is the short one, and how many cases to add there or to remove from the other."""
    grow_high = high / (high + low) < target
    short, long, share = (high, low, target) if grow_high else (low, high, 1 - target)
    return (
        grow_high,
        math.ceil(long * share / (1 - share) - short - 1e-9),
        math.ceil(long - short * (1 - share) / share - 1e-9),
    )


def imbalance_note(problem: Problem, outcomes: list[int]) -> list[str]:
    """One line if these outcomes, or their possible causes, are in a problem zone for the measures in use."""
    vocabulary = problem.vocabulary
    if not outcomes or "multi-value" in vocabulary.kinds or (problem.pair == ADJUSTED and vocabulary.crisp):
        return []
    ratios = problem.tally.ratios
    allowed = problem.allowed[[problem.outcomes.index(outcome) for outcome in outcomes]].max(axis=0)
    causes = [i for i, x in enumerate(vocabulary.literals) if allowed[i] and x.present]
    found = {i: risk for i in [*causes, *outcomes] if any(risk := risks(ratios[i], i in outcomes))}
    if not found:
        return []
    shares = listing(
        (f"{vocabulary.spelling[i]} {ratios[i]:.0%}" for i in sorted(found, key=lambda i: i not in outcomes)), 5
    )
    harm = "wrong" if any(risk.correctness for risk in found.values()) else "incomplete"
    remedy = f"see {command('diagnose')}"
    if vocabulary.crisp:
        remedy = f"use {option('measures', ','.join(ADJUSTED))} or {remedy}"
    return [f"Imbalanced data ({shares} of cases): if they are noisy, models may be {harm}; {remedy}."]
