"""All trials of one ground truth, analysed by the product's own search."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from cnasql.errors import TooLarge
from cnasql.factors.compiling import Cut
from cnasql.formulas.values import Csf, complexity
from cnasql.measures import STANDARD, Pair
from cnasql.methods.discover.finding import find
from cnasql.methods.robust.robustness import rank_by_robustness
from cnasql.search.problem import Problem
from cnasql.settings.discover import UNLIMITED
from cnasql.settings.search import Maxstep
from cnasql.simulation.scoring import score
from cnasql.simulation.world import size
from cnasql.studies import designs
from cnasql.studies.samples import OUTCOME, Sample, presence
from cnasql.tally.memory import MemoryTally

WITH_FIT = " + best fit"


class Design(NamedTuple):
    samples: Callable[[Generator, str, str], Iterator[Sample]]
    kind: str
    pairs: dict[str, Pair]
    thresholds: tuple[float, ...]
    maxstep: Maxstep
    max_models: int
    max_per_pair: int
    cut: Cut


_MEASURES = Design(
    designs.measures,
    "crisp",
    {
        "A": STANDARD,
        "B": Pair("PAcon", "AAcov"),
        "C": Pair("AACcon", "AAcov"),
        "D": Pair("PAcon", "PACcov"),
        "E": Pair("AACcon", "PACcov"),
    },
    (0.65, 0.75, 0.85, 0.95),
    Maxstep(3, 5, 16),
    150,
    1000,
    Cut(),
)
DESIGNS = {
    "measures": _MEASURES,
    "imbalance": Design(
        designs.imbalance,
        "fuzzy",
        {"robust": STANDARD},
        tuple(i / 100 for i in range(65, 101, 5)),
        Maxstep(),
        50,
        20,
        Cut(strict=True),
    ),
    "noise": _MEASURES._replace(samples=designs.noise, pairs={"D": _MEASURES.pairs["D"]}, maxstep=Maxstep()),
}


@dataclass(frozen=True)
class Plan:
    """Everything but the number of truths that a study's trials depend on."""

    design: str
    seed: int
    kind: str
    errors: str
    analyses: tuple[tuple[str, Pair | None], ...]
    """Each analysis's name, and its measures; none for `discover`."""
    max_models: int | None


def problem_of(sample: Sample, design: Design, pair: Pair | None) -> Problem:
    vocabulary = sample.world.vocabulary
    tally = MemoryTally(vocabulary, sample.values, np.ones(size(sample.values)), design.cut if pair else Cut()).merged()
    barred, seen = {OUTCOME, *sample.hidden}, set()
    # The published studies ran versions of R's cna that first drop constant and repeated columns.
    for name, values in sample.values.items() if pair else ():
        sides = values > 0.5 if values.dtype.kind == "f" else values
        if values.tobytes() in seen or sides.min() == sides.max():
            barred.add(name)
        seen.add(values.tobytes())
    allowed = np.array([[literal.factor not in barred for literal in vocabulary.literals]])
    outcome = vocabulary.index[presence(vocabulary, OUTCOME)]
    return Problem(
        tally, vocabulary.domain, [outcome], allowed, pair or STANDARD, design.maxstep if pair else UNLIMITED
    )


def _readings(name: str, plan: Plan) -> list[str]:
    return [name, name + WITH_FIT] if plan.design == "imbalance" else [name]


def _answers(sample: Sample, plan: Plan) -> Iterator[tuple[str, list[Csf]]]:
    design = DESIGNS[plan.design]
    for name, pair in plan.analyses:
        problem = problem_of(sample, design, pair)
        if pair is None:
            yield name, [structure.formula(problem.vocabulary) for structure in find(problem).structures]
            continue
        try:
            ranking = rank_by_robustness(problem, design.thresholds, plan.max_models, design.max_per_pair)
        except TooLarge:  # a user would be left without a model, too
            yield from ((reading, []) for reading in _readings(name, plan))
            continue
        top = ranking.models[: ranking.top]
        if plan.design == "measures" and not ranking.columns["score"].any():
            top = []  # its code divides by the highest score, and the published shares of empty answers show the effect
        yield name, list(map(ranking.catalogue.model, top))
        if plan.design == "imbalance":
            # The paper ranks by robustness "and fit", and its code is not available. This is the second reading.
            fittest = np.argsort(-np.round(ranking.columns["con"] * ranking.columns["cov"], 11), kind="stable")[:1]
            yield (
                name + WITH_FIT,
                list(map(ranking.catalogue.model, dict.fromkeys(top + [ranking.models[i] for i in fittest]))),
            )


def _fragmentation(sample: Sample) -> float:
    """As each study counts it: a flipped outcome spoils a configuration's row, and an error in a score does not."""
    world = sample.world
    if not world.truth:
        return np.nan
    sides = [
        column > 0.5 if column.dtype.kind == "f" else column
        for column in (sample.values[f.name] for f in world.exogenous)
    ]
    sound = world.errors(sample.values) < (np.inf if world.vocabulary.fuzzy else 1)
    return 1 - len(np.unique(np.ravel_multi_index(sides, world.radices)[sound])) / world.configurations


def run_trials(plan: Plan, truth: int) -> list[dict[str, Any]]:
    """A record for each data set and analysis. They depend on the plan and the truth's number alone."""
    design, records = DESIGNS[plan.design], []
    for sample in design.samples(np.random.default_rng([plan.seed, truth]), plan.kind, plan.errors):
        world = sample.world
        facts = {
            "truth": truth,
            "setting": sample.setting,
            "leg": sample.leg,
            "level": float(sample.level),
            "truth_complexity": complexity(world.truth),
            "rows": size(sample.values),
            "noise": float(world.errors(sample.values).mean()) if world.truth else np.nan,
            "fragmentation": _fragmentation(sample),
        }
        for name, models in _answers(sample, plan):
            whole, first = (score(answer, world.truth, world.vocabulary.domain) for answer in (models, models[:1]))
            records.append(
                {
                    "analysis": name,
                    **facts,
                    **whole._asdict(),
                    "first_correct": first.correct,
                    "first_complete": first.complete,
                }
            )
    return records
