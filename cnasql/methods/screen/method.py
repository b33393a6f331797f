"""From a dataset to the table of `screen`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from cnasql.dataset.cases import Cases
from cnasql.dataset.dataset import Dataset
from cnasql.dataset.request import Purpose
from cnasql.errors import CnaError
from cnasql.measures import STANDARD, score
from cnasql.methods.about import about
from cnasql.methods.discover.finding import find
from cnasql.methods.discover.options import cases_per_weight, narrowed
from cnasql.methods.discover.samples import Weighing
from cnasql.methods.screen.factors import Ranking, rank_factors, short_list
from cnasql.methods.screen.ladder import Ladder, climb
from cnasql.results.analysis import Question
from cnasql.results.discover import Screening
from cnasql.results.tables import table
from cnasql.search.problem import Problem, pose
from cnasql.settings.discover import UNLIMITED, ScreenSettings
from cnasql.spelling import option
from cnasql.tally.base import padded
from cnasql.tally.choosing import tally_of


def screen(dataset: Dataset, settings: ScreenSettings) -> Screening:
    with dataset.cases(settings, settings.outcome, purpose=Purpose.RAW) as cases:
        problem = narrowed(pose(tally_of(cases), settings), settings.presence_only)
        if len(problem.outcomes) != 1:
            raise CnaError(
                f"screen takes one outcome. Name it with {option('outcome')}, and with its level if it has several."
            )
        if settings.ladder and settings.measures == "auto":
            problem = replace(problem, pair=STANDARD)
        return _screen(problem, settings, cases)


def _screen(problem: Problem, settings: ScreenSettings, cases: Cases) -> Screening:
    vocabulary, outcome = problem.vocabulary, problem.outcomes[0]
    limited = problem if "maxstep" in settings.given else replace(problem, maxstep=UNLIMITED)
    found = find(limited, top=1, weighing=Weighing(cases_per_weight(cases)))
    if outcome not in found.inquiries:
        raise CnaError(
            f"There is nothing to screen: {vocabulary.spelling[outcome]} is on one side of the cutoff in every case, "
            f"or no factor may cause it. Check its calibration, {option('ordering')} and {option('exclude')}."
        )
    inquiry = found.inquiries[outcome]
    ranking = rank_factors(inquiry, list(found.claims[0].paths) if found.claims else [])
    factors = sorted(set(vocabulary.owner[problem.allowed[0]].tolist()), key=lambda i: (-ranking.strength[i], i))
    proposed = short_list(found, inquiry, factors, settings.keep)
    factors = list(dict.fromkeys([*proposed, *factors]))
    ladder = climb(problem, factors) if settings.ladder else None
    names = list(vocabulary.factors)
    return Screening(
        settings=settings,
        about=about(cases),
        notes=tuple(_notes(ladder)),
        question=Question.of(problem),
        rows=ladder.table(problem) if ladder else table(_of_factors(problem, ranking, factors, proposed)),
        proposed=tuple(names[i] for i in proposed),
        log_odds=found.log_odds[outcome],
    )


def _of_factors(problem: Problem, ranking: Ranking, factors: list[int], proposed: list[int]) -> dict[str, Any]:
    vocabulary, tally, outcome = problem.vocabulary, problem.tally, problem.outcomes[0]
    conditions = [ranking.conditions[i] for i in factors]
    literals = [(i,) for i in range(len(vocabulary.literals))]
    mass, tp = tally.sums(literals, padded([best[0] for best in conditions if best]), False, [outcome])
    counts = tally.counts(mass, tp[:, 0], outcome)
    figures = np.full((3, len(factors)), np.nan)
    figures[:, [bool(best) for best in conditions]] = *(score(measure, counts) for measure in problem.pair), counts.tp
    names = list(vocabulary.factors)
    return {
        "factor": [names[i] for i in factors],
        "strength": ranking.strength[factors],
        "proposed": np.isin(factors, proposed),
        "condition": [vocabulary.spell(best[0]) if best else None for best in conditions],
        **dict(zip(("con", "cov", "cases"), figures, strict=True)),
        "other_conditions": [", ".join(map(vocabulary.spell, best[1:])) for best in conditions],
    }


def _notes(ladder: Ladder | None) -> Iterator[str]:
    for length, factors in ladder.narrowed.items() if ladder else ():
        yield (
            f"There are too many conditions of {length} literals to try all: these use the {factors} strongest "
            f"factors. Choose others with {option('factors')}."
        )
