"""How models fare on cases that the search did not see: one hold-out, or each of several folds."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from cnasql import progress
from cnasql.dataset.cases import Cases
from cnasql.dataset.parts import Split, parts
from cnasql.errors import CnaError, Unsuitable
from cnasql.formulas.notation import Notation
from cnasql.formulas.values import Asf, Csf, Literal, complexity
from cnasql.methods.fit.attributes import Fit
from cnasql.methods.fit.intervals import intervals
from cnasql.results.analysis import CrossValidation
from cnasql.results.tables import table
from cnasql.search.problem import Problem
from cnasql.spelling import option
from cnasql.tally.base import Tally
from cnasql.tally.choosing import tally_over

CHECKED = 200
"""The most models that are checked on held-out cases or compared across groups."""


class Sides(NamedTuple):
    cases: Cases
    training: Tally
    held_out: Tally


def hold_out(cases: Cases, share: float, seed: int) -> Sides:
    too_few = f"to hold out {share:.0%} of them. Change {option('holdout')}, or leave it out"
    return _sides(cases, lambda splitter: splitter.holdout(share), seed, too_few)


def _sides(cases: Cases, split: Split, seed: int, too_few: str) -> Sides:
    trained, *weighted = parts(cases, split, seed)
    training, held_out = (tally_over(trained, part) for part in weighted)
    if not (training.total and held_out.total):
        raise CnaError(f"There are too few cases {too_few}.")
    return Sides(trained, training, held_out)


def held_out_fit(problem: Problem, held_out: Tally, formulas: Sequence[Csf]) -> pa.Table:
    """The first models' fit in training and on the held-out cases, with 95% intervals."""
    models = formulas[:CHECKED]
    training, fit = Fit(problem.tally, models), Fit(held_out, models)
    bounds = intervals(fit, problem.pair)
    columns: dict[str, Any] = {"condition": list(map(problem.vocabulary.notation.model, models))}
    for name, measure in problem.pair._asdict().items():
        columns |= {f"training_{name}": training.measure(measure), name: fit.measure(measure)}
        columns[f"{name}_low"], columns[f"{name}_high"] = bounds[measure]
    return table(columns | fit.lone_counts())


Search = Callable[[Tally], tuple[Problem, Sequence[Csf]]]
"""A method on some cases, which gives its models, best first."""


def cross_validate(cases: Cases, folds: int, seed: int, search: Search, best: Csf) -> CrossValidation:
    """Run a method on all folds but one, in turn. `best` is its first model on all cases, or empty."""
    too_few = f"for {folds} folds. Lower {option('folds')}"
    rows, found = [], []
    with progress.track("Folds") as report:
        for fold in range(folds):
            sides = _sides(cases, lambda splitter: splitter.fold(fold, folds), seed, too_few)  # noqa: B023
            try:
                problem, formulas = search(sides.training)
            except Unsuitable as error:
                raise CnaError(f"Without fold {fold + 1}: {error} Or lower {option('folds')}.") from None
            rows.append(_fold_row(fold + 1, problem, sides.held_out, formulas[0] if formulas else ()))
            found.append(formulas[0] if formulas else ())
            report((fold + 1) / folds)
    return CrossValidation(pa.concat_tables(rows), _recurrence(found, best, cases.vocabulary.notation))


def _fold_row(fold: int, problem: Problem, held_out: Tally, formula: Csf) -> pa.Table:
    """A fold without a model predicts the outcome for no case."""
    vocabulary = problem.vocabulary
    model = formula or tuple(Asf((), vocabulary.literals[outcome]) for outcome in problem.outcomes)
    training, fit = Fit(problem.tally, [model]), Fit(held_out, [model])
    columns: dict[str, Any] = {
        "fold": np.array([fold]),
        "condition": [vocabulary.notation.model(formula) if formula else None],
        "complexity": np.array([complexity(formula)]),
        "cases": np.array([held_out.total]),
    }
    for name, measure in problem.pair._asdict().items():
        columns |= {f"training_{name}": training.measure(measure), name: fit.measure(measure)}
    counts = fit.lone_counts()
    with np.errstate(divide="ignore", invalid="ignore"):
        rates = counts["tp"] / (counts["tp"] + counts["fn"]), counts["tn"] / (counts["tn"] + counts["fp"])
    return table(columns | {"balanced_accuracy": (rates[0] + rates[1]) / 2} | counts)


def _shape(path: Asf) -> object:
    """A path without its cut points, which move a little from fold to fold."""

    def without_cut(literal: Literal) -> object:
        return (literal.factor, literal.present) if literal.compares else literal

    return frozenset(map(without_cut, path.condition[0])), path.outcome


def _recurrence(found: Sequence[Csf], best: Csf, notation: Notation) -> pa.Table:
    """A row for each path of the best model, and for each other path of a fold's first model."""

    def paths(model: Csf) -> list[Asf]:
        return [Asf((path,), asf.outcome) for asf in model for path in asf.condition]

    exactly = Counter(path for model in found for path in paths(model))
    in_shape = Counter(shape for model in found for shape in set(map(_shape, paths(model))))
    stated = paths(best)
    others: dict[object, Asf] = {}
    for path, _ in exactly.most_common():
        if _shape(path) not in map(_shape, stated):
            others.setdefault(_shape(path), path)
    listed = sorted([*stated, *others.values()], key=lambda path: -in_shape[_shape(path)])
    folds = np.array([in_shape[_shape(path)] for path in listed], np.int64)
    return table(
        {
            "path": [notation.disjunction(path.condition) for path in listed],
            "outcome": [notation.literal(path.outcome) for path in listed],
            "folds": folds,
            "share": folds / len(found),
            "with_same_cuts": np.array([exactly[path] for path in listed], np.int64),
            "in_best": np.array([path in stated for path in listed], bool),
        }
    )
