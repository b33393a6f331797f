"""New paths for a model: a beam search, a literal at a time, among the cases that the model leaves uncovered."""

from collections.abc import Iterable

import numpy as np

from cnasql.measures import Floats
from cnasql.methods.discover.judging import Judge
from cnasql.methods.discover.likelihood import TRACE, Cell, log_fit
from cnasql.methods.discover.literals import Causes
from cnasql.methods.discover.paths import LONGEST, NEVER, Candidate, Path, as_rows, less_one, with_one

ALWAYS_TRIED = 3
"""Conjunctions grow to this length even if the shorter ones show nothing, as they do not in `A*B + a*b`."""
PATIENCE = 3.0
"""They grow on while the best of a length comes within this many nats of the best of any."""
HOPELESS = -12.0
"""Nor do they grow once the gain of the best, less its price in the prior, is below this."""


def propose(judge: Judge, causes: Causes, base: Candidate, width: int, pairs: int, most: int) -> list[int]:
    """Up to `most` conjunctions of each length, from a beam of `width` stems that is widened to try so many `pairs`."""
    paths, literals = judge.paths, causes.coarse
    items = np.concatenate([[NEVER], paths.of_literals(literals)])
    price = judge.prior.of_next_path(paths.lengths(as_rows([base])))[0]
    gains: dict[Path, float] = {(): 0.0}
    stems: list[Path] = [()]
    proposals: list[int] = []
    best = -np.inf
    for length in range(1, LONGEST + 1):
        numbers = np.array([paths.number(stem) for stem in stems])
        gain = _gains(judge, judge.count(paths.unions([(base, stem) for stem in numbers.tolist()], items)))
        gain[causes.clashes(paths.rows[numbers], literals)] = -np.inf
        of_literals = judge.prior.of_literals(paths.rows[numbers])[:, None] + judge.prior.of_literals(literals[:, None])
        merit = gain + of_literals + price[length]

        room = max(width, pairs // len(literals)) if length == 1 else width
        shorter = np.array([gains[stem] for stem in stems])[:, None]
        ranked = _best_first(causes.best_of_each_claim(merit), gain > np.maximum(shorter, 0), 4 * room)
        grown = ((with_one(stems[i], int(literals[j])), float(gain[i, j]), float(merit[i, j])) for i, j in ranked)
        improving, others = _sort_out(causes, grown, gains, room)

        proposals += [paths.number(path) for path, _ in improving[:most]]
        best_here = improving[0][1] if improving else -np.inf
        best = max(best, best_here)
        stems = [path for path, _ in improving]
        if length < ALWAYS_TRIED:
            stems = (stems + others)[:room]
        if not stems or (length >= ALWAYS_TRIED and best_here < max(best - PATIENCE, HOPELESS)):
            break
    return proposals


def _sort_out(
    causes: Causes, grown: Iterable[tuple[Path, float, float]], gains: dict[Path, float], room: int
) -> tuple[list[tuple[Path, float]], list[Path]]:
    """Of conjunctions with their gain and merit: those that gain more than their known parts, and the others.

    Only the first with each claim is kept. Their gains are added to the known ones.
    """
    improving, others, met = [], [], set()
    for path, gain, merit in grown:
        claim = causes.claim_of(path)
        if claim in met:
            continue
        met.add(claim)
        gains[path] = gain
        if gain > 0 and all(gains.get(part, 0.0) < gain for part in less_one(path)):
            improving.append((path, merit))
        else:
            others.append(path)
        if len(improving) >= room:
            break
    return improving, others


def _gains(judge: Judge, cells: Cell) -> Floats:
    """How far each conjunction parts the uncovered cases; negative if the outcome is rarer inside it.

    The first column has the base alone.
    """
    base, inside = Cell(cells.cases[:1, :1], cells.hits[:1, :1]), Cell(cells.cases[:, 1:], cells.hits[:, 1:])
    uncovered, added, outside = judge.whole.less(base), inside.less(base), judge.whole.less(inside)
    gain = np.maximum(log_fit(added) + log_fit(outside) - log_fit(uncovered), 0).round(7)
    gain = np.where(added.hits * outside.cases > outside.hits * added.cases, gain, -gain)
    return np.where(added.hits > TRACE * judge.whole.cases, gain, -np.inf)


def _best_first(merit: Floats, preferred: np.ndarray, count: int) -> list[tuple[int, int]]:
    """The rows and columns of the greatest finite merits, the preferred ones first."""
    finite = np.isfinite(merit)
    found = top(np.where(preferred, merit, -np.inf), count)
    if len(found) < count:
        found = np.concatenate([found, top(np.where(finite & ~preferred, merit, -np.inf), count - len(found))])
    rows, columns = np.divmod(found, merit.shape[1])
    return list(zip(rows.tolist(), columns.tolist(), strict=True))


def top(values: Floats, count: int) -> np.ndarray:
    """The flat indices of the `count` greatest finite values, greatest first, and earlier ones first among equals."""
    values = values.ravel().round(6)
    bar = np.partition(values, -count)[-count] if len(values) > count else -np.inf
    found = np.flatnonzero((values >= bar) & (values > -np.inf))
    return found[np.argsort(-values[found], kind="stable")[:count]]
