"""A short list of factors: those of the likeliest paths, taken whole, and then the strongest others."""

from typing import NamedTuple

import numpy as np

from cnasql.measures import Floats
from cnasql.methods.discover.finding import Discovery
from cnasql.methods.discover.inquiry import Inquiry
from cnasql.methods.discover.judging import Judge
from cnasql.methods.discover.likelihood import TRACE, Cell
from cnasql.methods.discover.paths import ALWAYS, Path, with_one
from cnasql.methods.discover.proposing import top

STEMS = 24
"""The likeliest paths, in and beside which every literal is tried."""
CONDITIONS = 3
"""The best conditions that are kept for each factor."""


class Ranking(NamedTuple):
    strength: Floats
    """For each factor, the highest z score of one of its literals."""
    conditions: list[list[Path]]
    """For each factor, conditions that hold it, best first."""


def difference(inside: Cell, rest: Cell) -> Floats:
    """A literal's z score: where the rest of its conjunction holds, how far the outcome goes with it."""
    variance = inside.cases * (rest.cases - inside.cases) * rest.hits * rest.misses
    excess = inside.hits * rest.cases - inside.cases * rest.hits
    varies = variance > TRACE * rest.cases**2
    return np.where(varies, excess * np.sqrt(rest.cases / np.where(varies, variance, 1)), 0).round(9)


def rank_factors(inquiry: Inquiry, stated: list[Path]) -> Ranking:
    """A condition is as good as its weakest literal. Those of the first model come before all others."""
    judge, paths, owner = inquiry.judge, inquiry.paths, inquiry.causes.vocabulary.owner
    likely = list(dict.fromkeys(path for model in judge.ranked() for path in model))[:STEMS]
    conditions = list(dict.fromkeys([*map(paths.number, stated), *likely, *_best_partners(inquiry.judges[0], likely)]))
    places = [(whole, rest) for whole in conditions for rest in paths.shortened(whole)]
    cells = judge.count(paths.unions([((), path) for place in places for path in place], [ALWAYS]))
    inside, rest = (Cell(cells.cases[side::2, 0], cells.hits[side::2, 0]) for side in (0, 1))
    z = difference(inside, rest)

    strength = np.zeros(owner.max() + 1)
    np.maximum.at(strength, owner[paths.literals(tuple(conditions))], z)
    weakest = np.minimum.reduceat(z, np.cumsum([0, *paths.lengths(np.array(conditions))[:-1]]))
    weakest[: len(stated)] = np.inf
    holding: list[list[Path]] = [[] for _ in strength]
    for place in np.argsort(-weakest, kind="stable")[: np.count_nonzero(weakest > 0)]:
        path = paths.members[conditions[place]]
        for factor in dict.fromkeys(owner[list(path)].tolist()):
            holding[factor].append(path)
    return Ranking(strength, [found[:CONDITIONS] for found in holding])


def _best_partners(judge: Judge, likely: list[int]) -> list[int]:
    """For each factor, the conjunctions in which it makes most difference: alone, or added to part of a likely path."""
    paths, causes = judge.paths, judge.causes
    stems = list(dict.fromkeys([ALWAYS, *likely, *(stem for path in likely for stem in paths.shortened(path))]))
    stems = [stem for stem in stems if len(paths.members[stem]) < CONDITIONS]
    cells = judge.count(paths.unions([((), stem) for stem in stems], [ALWAYS, *paths.of_literals(causes.coarse)]))
    z = difference(Cell(cells.cases[:, 1:], cells.hits[:, 1:]), Cell(cells.cases[:, :1], cells.hits[:, :1]))
    z[causes.clashes(paths.rows[stems], causes.coarse)] = -np.inf
    owner, found = causes.vocabulary.owner[causes.coarse], []
    for factor in np.unique(owner):
        literals = causes.coarse[owner == factor]
        of_factor = z[:, owner == factor]
        for index in [*top(of_factor[0], 1), *top(of_factor, CONDITIONS)]:
            row, column = divmod(index, len(literals))
            found.append(paths.number(with_one(paths.members[stems[row]], int(literals[column]))))
    return found


def short_list(found: Discovery, inquiry: Inquiry, by_strength: list[int], keep: int) -> list[int]:
    """Up to `keep` factors; none if no model beats chance."""
    if not found.structures:
        return []
    beliefs, paths = found.beliefs[inquiry.outcome], inquiry.paths
    first = [paths.number(path) for path in found.structures[0].claims[0].paths]
    first.sort(key=lambda path: -round(float(beliefs.support([(path,)])[0]), 3))
    wholes = [sorted(inquiry.factors((path,))) for path in (*first, *beliefs.likely_paths())]
    chosen: dict[int, None] = {}
    for factors in (*wholes, *([factor] for factor in by_strength)):
        if len(chosen.keys() | set(factors)) <= keep:
            chosen.update(dict.fromkeys(factors))
    return list(chosen)
