"""The field's routine for selecting factors: minimally sufficient conditions at falling consistencies."""

import math
from dataclasses import replace
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cnasql.measures import Counts, score
from cnasql.methods.discover.likelihood import Cell
from cnasql.methods.screen.factors import difference
from cnasql.results.tables import table
from cnasql.search.msc import find_msc
from cnasql.search.problem import Problem

RUNGS = (0.75, 0.8, 0.85, 0.9, 0.95, 1.0)
LISTED = 100
"""Conditions of one length on one rung."""
MOST_CONDITIONS = 1_500_000
"""Of one length. Beyond this, that length is tried only on the strongest factors."""


class Rung(NamedTuple):
    """A condition, under the highest consistency at which it is minimally sufficient."""

    threshold: float
    condition: tuple[int, ...]
    counts: tuple[float, float, float, float]


class Ladder(NamedTuple):
    rungs: list[Rung]
    """By falling threshold, then rising length, then falling coverage."""
    narrowed: dict[int, int]
    """The lengths that were not tried on all factors, and on how many."""

    def table(self, problem: Problem) -> pa.Table:
        counts = Counts(*np.array([rung.counts for rung in self.rungs], float).reshape(-1, 4).T.copy())
        return table(
            {
                "threshold": np.array([rung.threshold for rung in self.rungs], float),
                "condition": [problem.vocabulary.spell(rung.condition) for rung in self.rungs],
                "complexity": np.array([len(rung.condition) for rung in self.rungs], np.int64),
                "con": score(problem.pair.con, counts),
                "cov": score(problem.pair.cov, counts),
                "cases": counts.tp,
                "against": counts.fp,
            }
        )


def ladder_table(problem: Problem) -> pa.Table:
    """The ladder of a problem's first outcome. On very wide data, the longest conditions use the factors that go
    with it most."""
    tally, outcome = problem.tally, problem.outcomes[0]
    problem = replace(problem, outcomes=[outcome], allowed=problem.allowed[:1])
    causes = np.flatnonzero(problem.allowed[0])
    mass, tp = tally.sums([(i,) for i in causes.tolist()], np.arange(len(causes))[:, None], False, [outcome])
    strength = difference(Cell(mass, tp[:, 0]), Cell(np.array(tally.total), tally.masses[outcome]))
    by_strength = dict.fromkeys(problem.vocabulary.owner[causes[np.argsort(-strength, kind="stable")]].tolist())
    return climb(problem, list(by_strength)).table(problem)


def climb(problem: Problem, by_strength: list[int]) -> Ladder:
    vocabulary = problem.vocabulary
    allowed = problem.allowed[0] & (vocabulary.fineness == 0)
    literals = np.bincount(vocabulary.owner[allowed], minlength=len(vocabulary.factors))[by_strength].cumsum().tolist()
    lengths = range(1, min(problem.maxstep.literals, problem.maxstep.complexity) + 1)
    tried = {length: sum(math.comb(count, length) <= MOST_CONDITIONS for count in literals) for length in lengths}

    ranked: list[tuple[tuple[float, int, float, float], Rung]] = []
    for factors, same in groupby(lengths, tried.__getitem__):
        wanted = list(same)
        part = replace(
            problem,
            allowed=(allowed & np.isin(vocabulary.owner, by_strength[:factors]))[None],
            maxstep=problem.maxstep._replace(literals=wanted[-1]),
        )
        ranked += _best(part, wanted)
    ranked.sort(key=lambda entry: (entry[0], entry[1].condition))
    cells = groupby(ranked, lambda entry: entry[0][:2])
    rungs = [rung for _, entries in cells for _, rung in islice(entries, LISTED)]
    return Ladder(rungs, {length: count for length, count in tried.items() if count < len(by_strength)})


def _best(problem: Problem, lengths: list[int]) -> list[tuple[tuple[float, int, float, float], Rung]]:
    """The widest conditions of these lengths on each rung, each with its sort key."""
    found = find_msc(problem, RUNGS)[0]
    counts: Counts = found.counts
    threshold = (found.at * np.array(RUNGS)).max(axis=1)
    length = np.array(list(map(len, found.conjunctions)), int)
    con, cov = (np.nan_to_num(score(measure, counts)).round(9) for measure in problem.pair)
    order, entries = np.lexsort([-con, -cov]), []
    for rung in RUNGS:
        for size in lengths:
            for i in order[(threshold[order] == rung) & (length[order] == size)][:LISTED].tolist():
                cells = counts.tp[i], counts.fp[i], counts.fn[i], counts.tn[i]
                entries.append(((-rung, size, -cov[i], -con[i]), Rung(rung, found.conjunctions[i], cells)))
    return entries
