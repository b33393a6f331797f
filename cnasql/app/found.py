"""A result made ready for the page. This runs in the background too, since tables are built when first asked for."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
from markupsafe import Markup

from cnasql.errors import CnaError
from cnasql.formulas.core import shared_core
from cnasql.measures import Pair
from cnasql.output.drawing import Drawing
from cnasql.output.grids import Grid
from cnasql.output.lone_tables import as_listing
from cnasql.output.markup import as_html
from cnasql.output.showing import document
from cnasql.output.solution_tables import lists_cases, path_table, solution_table, words_of
from cnasql.output.words import Statement, Words
from cnasql.results.analysis import Analysis
from cnasql.results.model import Model
from cnasql.results.result import Result
from cnasql.results.solution import Explanation, Solution

LISTED_MODELS = 12
LISTED_ROWS = 50


class Entry(NamedTuple):
    model: Model
    scores: Mapping[str, Any]
    """Its row in the result's first table."""
    statements: Sequence[Statement]
    graph: str | None


class Found(NamedTuple):
    cases: float
    measures: Pair
    words: Words
    entries: Sequence[Entry]
    total: int
    shared: Model | None
    """What all the models of the answer have in common."""
    remarks: Sequence[str]
    reasons: Mapping[str, str]
    html: Markup


class Part(NamedTuple):
    """One outcome of a model, against the cases."""

    outcome: str
    statement: Statement
    explanation: Explanation
    paths: Grid
    table: Grid
    lists_cases: bool


class Solved(NamedTuple):
    solution: Solution
    words: Words
    parts: Sequence[Part]


def found_in(result: Analysis) -> Found:
    vocabulary, formulas = result.question.vocabulary, result.findings.formulas
    words = Words(vocabulary.notation, vocabulary.factors)
    scores = {} if result.groups else _by_condition(result.table())
    entries = [
        Entry(model, scores.get(str(model), {}), list(map(words.statement, model.formula)), _graph(model))
        for model in map(result.question.model, formulas[:LISTED_MODELS])
    ]
    shared = shared_core(formulas) if len(formulas) > 1 else None
    return Found(
        cases=result.cases,
        measures=result.question.measures,
        words=words,
        entries=entries,
        total=len(formulas),
        shared=result.question.model(shared) if shared else None,
        remarks=[*filter(None, [result.partial]), *result.notes],
        reasons=getattr(result, "reasons", {}),
        html=printed(result),
    )


def printed(result: Result | pa.Table) -> Markup:
    """All that a command prints, which `as_html` has escaped."""
    whole = as_listing(result) if isinstance(result, pa.Table) else result
    return Markup(as_html(document(whole, LISTED_ROWS, with_notes=isinstance(result, pa.Table))))


def _by_condition(models: pa.Table) -> dict[str, dict[str, Any]]:
    return {row["condition"]: row for row in models[:LISTED_MODELS].to_pylist()}


def _graph(model: Model) -> str | None:
    try:
        return model.graph().svg
    except CnaError:  # too large to draw
        return None


def solved(solution: Solution) -> Solved:
    words = words_of(solution)
    parts = [
        Part(
            outcome,
            words.statement(explanation.asf, explanation.cases),
            explanation,
            path_table(explanation, words),
            solution_table(explanation, words),
            lists_cases(explanation),
        )
        for outcome, explanation in zip(solution.model.outcomes, solution.explanations, strict=True)
    ]
    return Solved(solution, words, parts)


def xy_plots(solution: Solution) -> list[str]:
    figures: Mapping[str, Drawing] = solution.figures
    return [figure.svg for name, figure in figures.items() if name.startswith("xy")]
