"""The fit and the attributes of given models."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cnasql import progress
from cnasql.arrays import from_numbers
from cnasql.errors import TooLarge
from cnasql.formulas.structure import Structure, cyclic, empirically_minimal, linked_groups, structure
from cnasql.formulas.values import Asf, Csf, Domain, factors_of
from cnasql.measures import MEASURES, Floats, score
from cnasql.tally.base import Tally, padded
from cnasql.tally.budget import spend

STRUCTURE_COST = 2e5
"""Nanoseconds for the logic of one model."""


class Fit:
    """The 2 × 2 table of each asf of some models, from one batch for each outcome."""

    def __init__(self, tally: Tally, models: Sequence[Csf]) -> None:
        vocabulary = tally.vocabulary
        self.asf = list(dict.fromkeys(asf for model in models for asf in model))
        number = {asf: i for i, asf in enumerate(self.asf)}
        self.members = padded([[number[asf] for asf in model] for model in models])
        by_outcome: dict[int, list[Asf]] = {}
        for asf in self.asf:
            by_outcome.setdefault(vocabulary.index[asf.outcome], []).append(asf)

        mass, tp = np.zeros((2, len(self.asf)))
        for outcome, group in by_outcome.items():
            parts: dict[tuple[int, ...], int] = {}
            group = [asf for asf in group if asf.condition]
            sets = [[parts.setdefault(c, len(parts)) for c in vocabulary.numbers(asf.condition)] for asf in group]
            rows = [number[asf] for asf in group]
            mass[rows], tp_column = tally.sums(list(parts), padded(sets), True, [outcome])
            tp[rows] = tp_column[:, 0]
        self.counts = tally.counts(mass, tp, np.array([vocabulary.index[asf.outcome] for asf in self.asf], np.intp))

    def measure(self, name: str) -> Floats:
        """For each model, the least among its asf; NaN if one is undefined."""
        return score(name, self.counts)[self.members].min(axis=1)

    def measures(self) -> dict[str, Floats]:
        return {name: self.measure(name) for name in MEASURES}

    def lone_counts(self) -> dict[str, Floats]:
        """The counts of the models that are one asf, and NaN for chains."""
        first = self.members[:, 0]
        lone = (self.members == first[:, None]).all(axis=1)
        return {name: np.where(lone, cell[first], np.nan) for name, cell in self.counts._asdict().items()}


def attributes(tally: Tally, domain: Domain, models: Sequence[Csf], cycles_by_value: bool = False) -> dict[str, Any]:
    """A column for each attribute. `fm_empirical` compares the models with each other.

    Those that need a truth table are null for a model with too many factors.
    """
    spend(STRUCTURE_COST * len(models))
    structures: list[Structure | None] = []
    with progress.track("Attributes") as report:
        for model in models:
            try:
                structures.append(structure(model, domain))
            except TooLarge:
                structures.append(None)
            report(len(structures) / len(models))
    seen, matching = np.array(tally.diversity([(factors_of(model), model) for model in models]), float).reshape(-1, 2).T
    groups = [[group for group in linked_groups(model) if len(group) > 1] for model in models]
    distinct = list(dict.fromkeys(group for linked in groups for group in linked))
    with np.errstate(divide="ignore", invalid="ignore"):
        coherence = dict(zip(distinct, np.divide(*np.reshape(tally.fits(distinct), (-1, 2)).T), strict=True))
        exhaustiveness = matching / [logic.possible if logic else np.nan for logic in structures]
        faithfulness = matching / seen
    known = np.array([logic is not None for logic in structures], bool)
    return {
        "exhaustiveness": exhaustiveness,
        "faithfulness": faithfulness,
        "coherence": np.array([np.min([coherence[group] for group in linked], initial=1) for linked in groups], float),
        "cyclic": np.array([cyclic(model, cycles_by_value) for model in models], bool),
        **{
            name: from_numbers(np.array([bool(logic and getattr(logic, name)) for logic in structures], bool), known)
            for name in ("redundant", "inus", "fm_structural")
        },
        "fm_empirical": np.array(empirically_minimal(models), bool),
    }
