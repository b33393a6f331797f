"""Why an outcome has no model, with the best scores seen and what to try next."""

import math
from typing import NamedTuple

import numpy as np

from cnasql.formulas.notation import join_paths
from cnasql.measures import TOLERANCE, score
from cnasql.search.asf import Solutions
from cnasql.search.conjunctions import best_conjunctions
from cnasql.search.msc import Sufficient
from cnasql.search.nearest import Offer, Thresholds, nearest_thresholds
from cnasql.search.problem import Problem
from cnasql.settings.search import Maxstep
from cnasql.spelling import command, option
from cnasql.tally.base import padded
from cnasql.wording import plural

GREEDY_PATHS = 20


class _Reason(NamedTuple):
    cause: str
    hint: str
    """What may help, for when no threshold is known to."""


def explain(problem: Problem, msc: Sufficient, solutions: Solutions, asked: Thresholds) -> str:
    """For an outcome that the user named, it ends with a line for each nearby setting that gives a model."""
    tally, outcome = problem.tally, msc.outcome
    if not problem.allowed[problem.outcomes.index(outcome)].any():
        return "the ordering and exclusions leave it no possible cause."
    if not TOLERANCE < tally.masses[outcome] / tally.total < 1 - TOLERANCE:
        return "it is constant, so there is no difference to explain."
    if not msc.conjunctions:
        reason = _no_sufficient_condition(problem, outcome, asked)
    elif solutions.dropped:
        reason = _Reason(
            f"{solutions.dropped:,} disjunctions pass, but each is logically redundant or true of nearly every case.",
            f"Try other thresholds, or {command('discover')}, which needs none.",
        )
    else:
        reason = _not_covered(problem, msc, asked)
    offers = nearest_thresholds(problem, msc, asked) if problem.named else []
    if not offers:
        return f"{reason.cause} {reason.hint}".rstrip()
    return "\n".join([reason.cause, "The nearest settings that give a model:", *map(_offered, offers)])


def _offered(offer: Offer) -> str:
    changes = " and ".join(option(name, value) for name, value in offer.changes.items())
    models = "" if offer.models == 1 else f"{plural(offer.models, 'model')}, the first being "
    return f"  {changes} gives {models}{offer.first}"


def _passed_by(value: float) -> float:
    """A threshold with two decimals."""
    return math.floor(value * 100 + 1e-9) / 100


def _no_sufficient_condition(problem: Problem, outcome: int, asked: Thresholds) -> _Reason:
    name, threshold = ("con", asked.con) if asked.con_msc is None else ("con_msc", asked.con_msc)
    measure, length = problem.pair.con, min(problem.maxstep.literals, problem.maxstep.complexity)
    best = best_conjunctions(problem, outcome, length, lambda counts, _: score(measure, counts), keep=20, most=2e5)
    literals = [(i,) for i in range(len(problem.tally.masses))]
    shown = problem.tally.cut.sums(literals, padded(best.conjunctions), False, [])[0].nonzero()[0]
    cause = f"no sufficient condition: no conjunction of up to {length} literals reaches {measure} {threshold:g}."
    if not len(shown):
        return _Reason(cause, "")
    value, text = best.merit[shown[0]], problem.vocabulary.spell(best.conjunctions[shown[0]])
    return _Reason(
        f"{cause} The best seen is {text} with {value:.3f}.",
        f"Try {option(name, _passed_by(value))} or lower, or a larger {option('maxstep')}.",
    )


class _Greedy(NamedTuple):
    """A disjunction that was grown by the msc which added most."""

    members: tuple[int, ...]
    con: float
    cov: float
    needs: Maxstep


def _grow_greedily(problem: Problem, msc: Sufficient, con: float) -> list[_Greedy]:
    """Each stage of the growth, which stays within maxstep for as long as it can."""
    tally, pair, maxstep, parts = problem.tally, problem.pair, problem.maxstep, msc.conjunctions
    counter = tally.counter(parts, True, [msc.outcome])
    lengths = np.array([len(part) for part in parts])
    stages: list[_Greedy] = []
    chosen: list[int] = []
    while len(chosen) < GREEDY_PATHS:
        prefix = np.array(chosen, np.intp).reshape(1, -1)
        mass, tp = counter(prefix, np.zeros(len(parts), np.intp), np.arange(len(parts)))
        counts = tally.counts(mass, tp[:, 0], msc.outcome)
        cons, covs = score(pair.con, counts), np.round(score(pair.cov, counts), 11)
        better = (cons >= con - TOLERANCE) & (covs > (stages[-1].cov if stages else -1))
        fits = better & (lengths + lengths[chosen].sum() <= maxstep.complexity) & (len(chosen) < maxstep.paths)
        if not better.any():
            break
        best = int(np.where(fits if fits.any() else better, covs, -1).argmax())
        chosen.append(best)
        needs = maxstep._replace(
            paths=max(maxstep.paths, len(chosen)), complexity=max(maxstep.complexity, int(lengths[chosen].sum()))
        )
        stages.append(_Greedy(tuple(sorted(chosen)), cons[best], covs[best], needs))
    return stages


def _not_covered(problem: Problem, msc: Sufficient, asked: Thresholds) -> _Reason:
    pair, maxstep, parts = problem.pair, problem.maxstep, msc.conjunctions
    conditions = plural(len(parts), "sufficient condition")
    stages = _grow_greedily(problem, msc, asked.con)
    cause = f"coverage not reached: no disjunction of its {conditions} has {pair.cov} {asked.cov:g}"
    best = next((stage for stage in reversed(stages) if stage.needs == maxstep), None)
    if best is None:
        return _Reason(f"{cause} with {pair.con} {asked.con:g}.", f"Try a lower {option('con')}.")
    text = join_paths(problem.vocabulary.spell(parts[i]) for i in best.members)
    seen = f"The best seen is {text}, with {pair.con} {best.con:.3f} and {pair.cov} {best.cov:.3f}."
    lower_cov = option("cov", _passed_by(best.cov))
    for stage in stages:
        if stage.needs != maxstep and stage.cov >= asked.cov - TOLERANCE:
            too_small = f"maxstep {maxstep} is too small to reach {pair.cov} {asked.cov:g}."
            return _Reason(f"{too_small} {seen} Try {option('maxstep', stage.needs)}.", f"Or try {lower_cov}.")
    return _Reason(f"{cause}. {seen}", f"Try {lower_cov}, or a lower {option('con')} or {option('con_msc')}.")
