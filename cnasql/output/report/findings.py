"""The results section: the model's factors, paths, cases and rivals."""

import math

from cnasql import limits
from cnasql.measures import LONG_NAMES, STANDARD, score
from cnasql.output import solution_tables as tables
from cnasql.output.document import UNKNOWN
from cnasql.output.grids import Grid
from cnasql.output.hypergraph import Hypergraph
from cnasql.output.report.telling import METHOD_NAMES, Teller, capitalised
from cnasql.output.solution_figures import xy_plot
from cnasql.output.words import series
from cnasql.results.analysis import Analysis
from cnasql.results.report import Rivals
from cnasql.results.solution import Explanation, Solution
from cnasql.wording import amount, plural

RIVALS = 10
DEVIANT_CASES = 200

KEYS = {
    UNKNOWN: "A dash is a missing value.",
    "": "An empty cell may have any value.",
    "…": "Rows with … pool rarer ones.",
}
"""What a solution table's note says of the marks that it has."""


def write_results(teller: Teller, solution: Solution) -> None:
    paper, model = teller.paper, solution.model
    paper.heading("Results")
    _factors(teller, solution)
    if model.complexity <= limits.DRAWN_LITERALS:
        paper.figure(
            "The model as a graph. A dot joins conditions that are needed together, a diamond marks absence, and the "
            "arrows into one box are alternatives.",
            Hypergraph(model.formula, teller.words),
        )
    for outcome, explanation in zip(model.outcomes, solution.explanations, strict=True):
        _paths(teller, outcome, explanation)
        _cases(teller, solution, outcome, explanation)
    if teller.analysis and (rivals := teller.report.rivals) and rivals.returned > (0 if rivals.place is None else 1):
        _rivals(teller, solution, teller.analysis, rivals)
    paper.heading("How to read these results", 2)
    paper.say(
        "The model describes regularities in these data. Reading it causally assumes that no unmeasured cause varies "
        "together with its conditions. A factor that is not in the model has not been shown to be irrelevant, and a "
        "path may need further conditions that were not measured."
    )
    if teller.analysis:
        paper.say(*teller.analysis.notes, teller.analysis.partial or "")


def _factors(teller: Teller, solution: Solution) -> None:
    outcomes = [explanation.asf.outcome.factor for explanation in solution.explanations]
    order = dict.fromkeys([*(name for part in solution.explanations for name in part.conditions), *outcomes])
    teller.paper.say(f"{teller.paper.next_table} describes the model's {len(order)} factors.")
    teller.paper.table("factors", "The factors in the model.", teller.factor_grid(order))


def _paths(teller: Teller, outcome: str, explanation: Explanation) -> None:
    paper, words, unit = teller.paper, teller.words, teller.unit
    paper.heading(f"Paths to {outcome}", 2)
    measures = dict.fromkeys([*STANDARD, *(teller.analysis.question.measures if teller.analysis else ())])
    fit = series([f"{LONG_NAMES[name]} {_three_places(float(score(name, explanation.sums)))}" for name in measures])
    paper.say(f"The model for {outcome} has {fit}. {paper.next_table} gives each path's part in that.")
    paper.table(
        "paths",
        f"The fit of each path to {outcome}.",
        tables.path_table(explanation, words),
        "Raw coverage is what a path covers, and unique coverage what no other path covers.",
        f"Covered: {unit} with the path and the outcome. Alone: those of them that have no other path.",
        f"Against: {unit} with the path but without the outcome.",
    )
    paper.table(
        "chart",
        f"The conditions of each path to {outcome}.",
        tables.path_chart(explanation, words),
        "● present or high. ○ absent or low. An empty cell means that the path does not depend on the factor.",
    )


def _three_places(value: float) -> str:
    return "undefined" if math.isnan(value) else f"{value:.3f}"


def _cases(teller: Teller, solution: Solution, outcome: str, explanation: Explanation) -> None:
    paper, words, unit = teller.paper, teller.words, teller.unit
    _, against, uncovered, _ = map(float, explanation.cases)
    paper.heading(f"The {unit} behind {outcome}", 2)
    paper.say(
        f"{paper.next_table} sets out the {unit} by path.",
        f"Of all {amount(float(sum(explanation.cases)))}, {amount(against)} had a path without the outcome, and "
        f"{amount(uncovered)} had the outcome without any path."
        if against or uncovered
        else "None deviates from the model.",
    )
    colours = "Coloured, bold cells make a path hold."
    grid = tables.solution_table(explanation, words)
    if tables.lists_cases(explanation):
        key = f"The {unit} above the line have the outcome. Dark cells mark those that deviate from the model."
        paper.table(
            "solution",
            f"Solution table for {outcome}.",
            grid,
            colours,
            key,
            KEYS[UNKNOWN] if _has(grid, UNKNOWN) else "",
        )
    else:
        key = f"The model covers the rows above the line. Dark cells count the {unit} that deviate from it."
        pool = "configuration" if tables.lists_configurations(explanation) else "combination of paths"
        caption = f"Solution table for {outcome}: the number of {unit} with each {pool}."
        paper.table("solution", caption, grid, colours, key, *(note for text, note in KEYS.items() if _has(grid, text)))
        if deviant := [row for row in explanation.listed if row.deviant]:
            grid = tables.case_table(explanation, deviant[:DEVIANT_CASES], words)
            cut = f"The first {DEVIANT_CASES} of {len(deviant):,}." if len(deviant) > DEVIANT_CASES else ""
            paper.table("deviant", f"The {unit} that deviate from the model for {outcome}.", grid, cut, colours)
    if plot := xy_plot(solution, explanation):
        pooled = "" if explanation.listed else f" A mark's area shows the number of {unit} near it."
        paper.figure(
            f"Membership in the model against membership in {outcome}. Points on or above the diagonal agree with "
            f"sufficiency, and triangles deviate from the model.{pooled}",
            plot,
        )


def _has(grid: Grid, text: str) -> bool:
    return any(cell.text == text for row in grid.rows for cell in row)


def _rivals(teller: Teller, solution: Solution, analysis: Analysis, rivals: Rivals) -> None:
    paper, name = teller.paper, teller.settings.chosen_method
    paper.heading("Rival models", 2)
    among = f"the first {rivals.compared:,}" if rivals.compared < rivals.returned else "them"
    found_in = [f"{path} is in {count:,}" for path, count in zip(solution.model.paths, rivals.with_path, strict=True)]
    paper.say(
        f"{capitalised(METHOD_NAMES[name])} returned {plural(rivals.returned, 'model')} ({paper.next_table}).",
        f"Of the paths reported above, {series(found_in)} of {among}.",
    )
    if rivals.compared > 1 and rivals.core:
        paper.say(f"All of {among} claim at least the following, which is therefore the safest conclusion:")
        paper.formula(str(analysis.question.model(rivals.core)))
    elif rivals.compared > 1:
        paper.say("They have no claim in common, so the data do not settle which is right.")
    teller.models_table(name, analysis, f"The models of {METHOD_NAMES[name]}.", min(RIVALS, rivals.returned))
