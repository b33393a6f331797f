"""What a cell of the solution table says of a factor."""

from collections.abc import Mapping

import numpy as np

from cnasql.factors.factor import Factor
from cnasql.formulas.notation import Notation
from cnasql.formulas.values import Literal

SIGNS = {"<": "<", "<=": "≤", ">": ">", ">=": "≥"}


def state_of_case(factor: Factor, value: float) -> str | None:
    """A score, or a level from its index. Not for raw numbers, of which only the bin is known."""
    if factor.kind == "fuzzy":
        return None if np.isnan(value) else f"{value:.2f}"
    return _level_text(factor, int(value)) if value < len(factor.levels) else None


def state_of_group(factor: Factor, holds: Mapping[Literal, bool], notation: Notation) -> str | None:
    """As much as the model's literals tell: a level, "high", "> 30" or "other"."""
    true = [literal for literal, is_true in holds.items() if is_true]
    if not true:
        return None
    if factor.kind == "fuzzy":
        if len(true) > 1:
            return "middle"
        return "high" if true[0].present else "low"
    possible = np.flatnonzero(np.logical_and.reduce([factor.truth(literal) for literal in true]))
    if len(possible) == 1 and factor.kind != "ordered":
        return _level_text(factor, int(possible[0]))
    bounds = [f"{SIGNS[bound.sign]} {notation.level_name(bound)}" for bound in _tightest_bounds(factor, true)]
    return ", ".join(bounds) or "other"


def _tightest_bounds(factor: Factor, true: list[Literal]) -> list[Literal]:
    """The lower and the upper bound that leave the fewest levels."""
    sides = ([literal for literal in true if literal.compares and literal.present == upper] for upper in (False, True))
    return [min(side, key=lambda bound: factor.truth(bound).sum()) for side in sides if side]


def _level_text(factor: Factor, index: int) -> str:
    level = factor.levels[index]
    return factor.level_names.get(level, level)
