"""From a dataset to a `Report`: one model, the search that it came from or is compared with, and the checks.

The model is the one that the user gave, or else the first of the chosen method. No other method ever stands in.
"""

from contextlib import ExitStack
from dataclasses import replace

import pyarrow as pa

from cnasql.dataset.cases import Cases
from cnasql.dataset.dataset import Dataset
from cnasql.formulas.core import shared_core
from cnasql.formulas.values import Csf
from cnasql.methods.about import about
from cnasql.methods.choosing import METHODS
from cnasql.methods.given import given_cases
from cnasql.methods.report.chosen import chosen_model
from cnasql.methods.report.parts import Parts
from cnasql.methods.report.replication import replication
from cnasql.methods.solution.method import solve
from cnasql.methods.validation import held_out_fit, hold_out
from cnasql.results.analysis import Analysis
from cnasql.results.model import Model
from cnasql.results.report import LeftOut, Report, Rivals
from cnasql.search.problem import pose
from cnasql.settings.report import ReportSettings
from cnasql.settings.search import MeasureSettings
from cnasql.tally.choosing import tally_of

COMPARED = 1000
"""The most rivals whose common ground is worked out."""


def report(dataset: Dataset, settings: ReportSettings) -> Report:
    with ExitStack() as stack:
        if settings.model is None:
            method = METHODS[settings.chosen_method]
            cases = stack.enter_context(method.cases(dataset, settings.to(method.settings)))
            pose(tally_of(cases), settings)  # so that a slip is refused in the caller's own spelling
            parts = Parts(dataset, settings)
            analysis = parts.main_search(cases)
            model = analysis.best if isinstance(analysis, Analysis) else None
            holdout = analysis.holdout if isinstance(analysis, Analysis) else None
            if model and settings.holdout:  # its anchors are those of the training cases
                cases, _ = stack.enter_context(given_cases(dataset, [model], settings))
        else:
            cases, model, settings = stack.enter_context(chosen_model(dataset, settings))
            parts = Parts(dataset, settings)
            analysis = parts.search(settings.chosen_method, cases)
            holdout = _held_out_fit(cases, model, settings)
        return _assembled(parts, cases, analysis, model, holdout)


def _assembled(
    parts: Parts, cases: Cases, analysis: Analysis | LeftOut, model: Model | None, holdout: pa.Table | None
) -> Report:
    settings, summary, source = parts.settings, about(cases), cases.population.source
    assert summary.data is not None
    analyses = {settings.chosen_method: analysis} | {name: parts.search(name, cases) for name in settings.other_methods}
    return Report(
        settings=settings,
        files=summary.files,
        data=summary.data,
        spread=dict(zip(cases.vocabulary.literals, tally_of(cases).sides.masses.tolist(), strict=True)),
        rules={rule.target: rule for rule in cases.definitions.rules if rule.target in cases.vocabulary.factors},
        analyses=analyses,
        solution=solve(cases, model, settings) if model else None,
        rivals=_rivals(model.formula, analysis) if model and isinstance(analysis, Analysis) else None,
        holdout=holdout,
        diagnosis=parts.diagnosis(cases),
        ladder=parts.ladder(cases),
        sensitivity=parts.sensitivity(cases, analysis),
        replication=replication(parts, analyses) if settings.has_script else None,
        sql=cases.population.cases().sql(source.engine.traits.dialect, pretty=True),
    )


def _held_out_fit(cases: Cases, model: Model, settings: ReportSettings) -> pa.Table | None:
    if not settings.holdout:
        return None
    _, training, held_out = hold_out(cases, settings.holdout, settings.seed)
    return held_out_fit(pose(training, settings.to(MeasureSettings)), held_out, [model.formula])


def _rivals(formula: Csf, analysis: Analysis) -> Rivals:
    formulas, model = analysis.findings.formulas, analysis.question.model(formula)
    compared = formulas[:COMPARED]
    paths_of = [{(asf.outcome, frozenset(path)) for asf in rival for path in asf.condition} for rival in compared]
    wanted = [(asf.outcome, frozenset(path)) for asf in formula for path in asf.condition]
    return Rivals(
        returned=len(formulas),
        place=next((i for i, rival in enumerate(formulas) if replace(model, formula=rival) == model), None),
        compared=len(compared),
        core=shared_core(compared),
        with_path=[sum(path in paths for paths in paths_of) for path in wanted],
    )
