"""Telling early that a search cannot finish.

The batches of a level are alike, so the work and the finds of the first few, divided by their share of the level,
foretell the whole. Work is estimated and not timed, so that a refusal does not depend on the machine.
"""

from collections.abc import Callable

import numpy as np

from cnasql import limits
from cnasql.errors import TooLarge
from cnasql.tally.budget import work_left

SAMPLE_WORK = 1e9
"""Nanoseconds to spend before the whole is judged."""
HOUR = 3.6e12


class Forecast:
    def __init__(
        self, depth: int, words_a_set: int, advice: Callable[[int], str], report: Callable[[float], None]
    ) -> None:
        self.advice, self.report = advice, report
        self.work = [0.0] * depth
        self.finds = [0] * depth
        self.covered = [0.0] * depth
        """The share of each level that `work` and `finds` stand for."""
        self.most_work = min(limits.SEARCH_WORK, work_left())
        self.most_finds = limits.PASSING_SETS // max(1, words_a_set // 12)

    def note(self, level: int, work: float, finds: int = 0) -> None:
        self.work[level] += work
        self.finds[level] += finds

    def advance(self, levels: range, share: float) -> None:
        """Mark a share of some levels as taken up. Its work is noted first, so a refusal comes before it is done."""
        for level in levels:
            self.covered[level] += share
        self.report(self.covered[-1])
        self.judge()

    def judge(self) -> None:
        """Raise `TooLarge` if the rest is out of reach."""
        if sum(self.work) < min(SAMPLE_WORK, self.most_work / 10) and sum(self.finds) < self.most_finds:
            return
        shares = np.maximum(self.covered, 1e-30)
        work, finds = np.cumsum(self.work / shares), np.cumsum(self.finds / shares)
        if work[-1] > self.most_work:
            problem = f"would take {_roughly(work[-1])}"
        elif sum(self.finds) >= self.most_finds or finds[-1] > self._doubt() * self.most_finds:
            problem = f"finds more than {self.most_finds:,} passing candidates, too many to hold or to read"
        else:
            return
        within_reach = (work < self.most_work / 10) & (finds < self.most_finds / 2)
        raise TooLarge(f"This search {problem}. {self.advice(max(1, int(within_reach.sum())))}")

    def _doubt(self) -> float:
        """How many times too high the forecast of finds might be. It is far surer once there are many."""
        return 1.25 if sum(self.finds) > self.most_finds / 10 else 10


def _roughly(nanoseconds: float) -> str:
    hours = nanoseconds / HOUR
    if hours > 17_000:
        return "years"
    if hours > 48:
        return f"some {hours / 24:.0f} days"
    return "an hour or more" if hours >= 1 else "longer than it may"
