"""A model that the user chose, and settings that say all that it brings, so that they alone reproduce the report."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from cnasql.dataset.cases import Cases
from cnasql.dataset.dataset import Dataset
from cnasql.errors import CnaError
from cnasql.formulas.values import model_literals
from cnasql.methods.choosing import METHODS
from cnasql.methods.given import given_cases
from cnasql.methods.solution.method import as_read
from cnasql.results.model import Model, one_formula
from cnasql.settings.data import DataSettings
from cnasql.settings.report import ReportSettings
from cnasql.spelling import option


class Chosen(NamedTuple):
    cases: Cases
    model: Model
    settings: ReportSettings


@contextmanager
def chosen_model(dataset: Dataset, settings: ReportSettings) -> Iterator[Chosen]:
    given = one_formula(settings.model)
    brought = given.definitions if isinstance(given, Model) else None
    reading = settings
    if settings.missing is None and settings.chosen_method == "discover" and not brought:
        reading = settings.to(ReportSettings, missing="absent")  # as that method would have read the data
    with given_cases(dataset, [given], reading) as (cases, (formula,)):
        model = as_read(given, formula.model, cases)
        _refuse_other_outcome(model, settings)
        changes: dict[str, Any] = {"model": str(model), "outcome": settings.outcome or model.outcomes}
        if brought:
            changes |= _brought_options(dataset, cases, model, settings.to(ReportSettings, **changes))
        settings = settings.to(ReportSettings, **changes)
        with ExitStack() as stack:
            if settings.missing == "drop":
                cases = _cases_of_the_search(stack, dataset, settings, model) or cases
            yield Chosen(cases, model, settings)


def _cases_of_the_search(stack: ExitStack, dataset: Dataset, settings: ReportSettings, model: Model) -> Cases | None:
    """A search drops a case that lacks any factor, not just the model's. A paper describes that one sample."""
    method = METHODS[settings.chosen_method]
    try:
        cases = stack.enter_context(method.cases(dataset, settings.to(method.settings)))
    except CnaError:
        return None
    return cases if cases.vocabulary.index.keys() >= set(model_literals(model.formula)) else None


def _refuse_other_outcome(model: Model, settings: ReportSettings) -> None:
    explained = {asf.outcome.factor for asf in model.formula}
    named = {word.casefold() for word in settings.outcome}
    if named and not any(factor.casefold() in word for factor in explained for word in named):
        raise CnaError(
            f"The model explains {', '.join(model.outcomes)}, but the outcome is {', '.join(settings.outcome)}. "
            f"Pass {option('outcome', model.outcomes)}, or another model."
        )


def _brought_options(dataset: Dataset, cases: Cases, model: Model, settings: ReportSettings) -> dict[str, Any]:
    """The ways of reading the data in which the model departs from the settings."""
    read = {name: getattr(cases.settings, name) for name in DataSettings.options()}
    options = {name: value for name, value in read.items() if value != getattr(settings, name)}
    method = METHODS[settings.chosen_method]
    if options.get("missing") == ("absent" if settings.chosen_method == "discover" else "refuse"):
        del options["missing"]
    known = cases.vocabulary.factors
    if labels := [(name, words) for name, words in model.labels.items() if words not in (name, known[name].label)]:
        options["labels"] = (*settings.labels, *labels)
    try:
        with method.cases(dataset, settings.to(method.settings)) as as_set:
            is_as_set = set(model.calibration) <= set(replace(model, definitions=as_set.definitions).calibration)
    except CnaError:
        is_as_set = not model.calibration
    if not is_as_set:
        options["calibrate"] = tuple(applied.fixed.spelt() for applied in cases.calibrations)
    return options
