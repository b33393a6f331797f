"""Robustness: how often a model, its submodels and its supermodels come back across a grid of thresholds.

One search serves the whole grid. A model's *tokens* are the pairs of thresholds that return it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cnasql import limits, progress
from cnasql.errors import TooLarge
from cnasql.measures import TOLERANCE
from cnasql.methods.robust.relations import related_pairs
from cnasql.search.asf import find_asf, standard_order
from cnasql.search.csf import Combination
from cnasql.search.grid import Grid, grid_of, unpack
from cnasql.search.models import Catalogue, Columns, take
from cnasql.search.msc import find_msc
from cnasql.search.problem import Problem
from cnasql.spelling import option
from cnasql.tally.base import Indices
from cnasql.tally.budget import spend

MODEL_COST, PAIR_COST, CHAIN_PAIR_COST = 1e4, 0.2, 200
"""Nanoseconds of comparing: for each model, each pair of models, and each pair that has a chain."""


@dataclass
class Ranking:
    """Models, most robust first."""

    catalogue: Catalogue
    models: list[Combination]
    columns: Columns
    top: int
    """How many of them form the top set."""
    per_pair: Indices
    """How many models each pair of thresholds returned."""
    partial: str | None


def rank_by_robustness(
    problem: Problem,
    thresholds: Sequence[float],
    max_models: int | None = None,
    max_per_pair: int | None = None,
    least_fit: tuple[float, float] = (0, 0),
) -> Ranking:
    """`thresholds` rise. `least_fit` removes models after scoring, so that they still lend support."""
    grid = grid_of(tuple(thresholds), tuple(thresholds))
    catalogue = Catalogue(problem, [find_asf(problem, msc, grid) for msc in find_msc(problem, thresholds)])
    models, tokens, per_pair = _returned(catalogue, grid, max_per_pair)
    columns = catalogue.describe(models)
    partial = catalogue.partial
    if max_per_pair and per_pair.max() > max_per_pair:
        partial = f"Only the {max_per_pair:,} simplest models of each pair of thresholds were scored."
    if max_models and len(kept := _thinned(columns, tokens, max_models)) < len(models):
        partial = f"Only {len(kept):,} of {len(models):,} models were scored."
        models, tokens, columns = [models[i] for i in kept], tokens[kept], take(columns, kept)

    chains = sum(len(model) > 1 for model in models)
    if len(models) > limits.SCORED_MODELS or chains > limits.SCORED_CHAINS:
        raise TooLarge(
            f"The grid returns {len(models):,} {'chains and models' if chains else 'models'}, too many to compare in "
            f"pairs. Name one {option('outcome')}, lower {option('maxstep')}, start the {option('range')} higher, or "
            f"score a selection with {option('max_models', 1000)}."
        )
    spend(len(models) * (MODEL_COST + PAIR_COST * len(models) + CHAIN_PAIR_COST * chains))
    below, above = np.zeros((2, len(models)))
    with progress.track("Comparing models") as report:
        for done, small, large in related_pairs(catalogue, models, columns["complexity"]):
            np.add.at(below, large, tokens[small])
            np.add.at(above, small, tokens[large])
            report(done)
    score = (2 * (tokens - 1) + below + above).astype(np.int64)
    columns |= {
        "score": score,
        "tokens": tokens,
        "from_submodels": below.astype(np.int64),
        "from_supermodels": above.astype(np.int64),
    }

    con, cov = columns["con"], columns["cov"]
    order = standard_order(columns["complexity"], con, cov, columns["condition"])
    order = order[np.argsort(-score[order], kind="stable")]
    order = order[((con >= least_fit[0] - TOLERANCE) & (cov >= least_fit[1] - TOLERANCE))[order]]
    # The models at or above the 0.95 quantile of the scores.
    top = int((score[order] >= score[order[(len(order) - 1) // 20]]).sum()) if len(order) else 0
    return Ranking(catalogue, [models[i] for i in order.tolist()], take(columns, order), top, per_pair, partial)


def _returned(catalogue: Catalogue, grid: Grid, most: int | None) -> tuple[list[Combination], Indices, Indices]:
    """The distinct models, how many pairs return each, and how many models each pair returns."""
    flags = [unpack(solutions.cells, len(grid.pairs)) for solutions in catalogue.solutions]
    returned = np.concatenate([np.zeros((0, len(grid.pairs)), bool), *flags])
    if sum(map(bool, catalogue.numbers)) < 2:
        per_pair = returned.sum(axis=0)
        if most and per_pair.max() > most:
            returned &= returned.cumsum(axis=0) <= most
        tokens = returned.sum(axis=1)
        return [(i,) for i in tokens.nonzero()[0].tolist()], tokens[tokens > 0], per_pair

    alike: dict[bytes, list[int]] = {}
    for pair, column in enumerate(returned.T):
        alike.setdefault(column.tobytes(), []).append(pair)
    counted: dict[Combination, int] = {}
    per_pair = np.zeros(len(grid.pairs), np.int64)
    with progress.track("Chains") as report:
        for done, pairs in enumerate(alike.values()):
            choices = [
                (returned_at[:, pairs[0]].nonzero()[0] + numbers.start).tolist()
                for returned_at, numbers in zip(flags, catalogue.numbers, strict=True)
            ]
            models = catalogue.combine(choices)
            per_pair[pairs] = len(models)
            if most:
                models = sorted(models, key=lambda model: catalogue.complexity[list(model)].sum())[:most]
            for model in models:
                counted[model] = counted.get(model, 0) + len(pairs)
            report(done / len(alike))
    return list(counted), np.array(list(counted.values()), np.int64), per_pair


def _thinned(columns: Columns, tokens: Indices, most: int) -> Indices:
    """The published studies' cap: an equal quota for each complexity, filled with the most frequent models."""
    complexity = columns["complexity"]
    classes = sorted(set(complexity.tolist()))
    if len(tokens) <= most or len(classes) == 1:
        return np.arange(len(tokens))
    kept: list[int] = []
    for i, size in enumerate(classes, 1):
        rows = np.flatnonzero(complexity == size).tolist()
        rows.sort(key=lambda row: (-tokens[row], columns["condition"][row].replace(" ", "")))
        kept += rows[: i * (most // len(classes) + 1) - len(kept)]
    return np.sort(kept[:most])
