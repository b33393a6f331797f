"""A bound on the work that a block of code may do.

Work is estimated in nanoseconds from the sizes of things, and not read from a clock, so what is refused does not depend
on the machine or on its load.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from cnasql.errors import TooLarge


@dataclass
class _Budget:
    seconds: float
    left: float


_open: ContextVar[tuple[_Budget, ...]] = ContextVar("budgets", default=())


@contextmanager
def work_budget(seconds: float) -> Iterator[None]:
    """Counting and searching in this block raise `TooLarge` rather than take longer in all. Budgets nest."""
    token = _open.set((*_open.get(), _Budget(seconds, seconds * 1e9)))
    try:
        yield
    finally:
        _open.reset(token)


def work_left() -> float:
    """Nanoseconds, under the tightest budget."""
    return min((budget.left for budget in _open.get()), default=math.inf)


def spend(nanoseconds: float) -> None:
    """Account for work that is about to be done."""
    for budget in _open.get():
        if nanoseconds > budget.left:
            raise TooLarge(f"This would take longer than the {budget.seconds:g} seconds that it may.")
    for budget in _open.get():
        budget.left -= nanoseconds
