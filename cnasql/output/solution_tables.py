"""The tables that applied papers print for a model: its solution table, its paths, and their chart."""

from collections.abc import Sequence

from cnasql.formulas.notation import terms_of
from cnasql.formulas.values import Conjunction, as_number
from cnasql.measures import score
from cnasql.output.document import UNKNOWN
from cnasql.output.grids import ABSENT, PRESENT, Cell, Grid, count_cell, deviant, measure_cell, path_fill
from cnasql.output.words import Words
from cnasql.results.solution import Explanation, Row, Solution

LISTED_CASES = 150
"""The solution table of more cases has a row for each configuration."""
LISTED_CONFIGURATIONS = 40
"""That of more configurations has a row for each combination of paths."""

MARKS = {"counterexample": "contradicts", "uncovered": "not covered"}


def words_of(solution: Solution) -> Words:
    return Words(solution.model.notation, solution.factors, solution.settings.unit)


def lists_cases(explanation: Explanation) -> bool:
    return 0 < len(explanation.listed) <= LISTED_CASES


def lists_configurations(explanation: Explanation) -> bool:
    return len(explanation.configurations) <= LISTED_CONFIGURATIONS


def solution_table(explanation: Explanation, words: Words) -> Grid:
    if lists_cases(explanation):
        return case_table(explanation, explanation.listed, words)
    pools = explanation.configurations if lists_configurations(explanation) else explanation.combinations
    return counted_table(explanation, pools, words, LISTED_CONFIGURATIONS)


def case_table(explanation: Explanation, cases: Sequence[Row], words: Words) -> Grid:
    """A line parts the cases with the outcome from those without."""
    outcome = explanation.asf.outcome.factor
    header = ["Case", *map(words.heading, (*explanation.conditions, outcome)), "Path"]
    rows = [[Cell(row.name), *_conditions(explanation, row), _state(row.states[outcome]), _paths(row)] for row in cases]
    further = {}
    if any(row.cases != 1 for row in cases):
        further["Weight"] = [count_cell(row.cases) for row in cases]
    if any(row.deviant for row in cases):
        further["Deviant"] = [deviant(Cell(MARKS[row.verdict])) if row.deviant else Cell("") for row in cases]
    rows = [[*cells, *(column[i] for column in further.values())] for i, cells in enumerate(rows)]
    first_without = [i for i, row in enumerate(cases) if not row.with_outcome][:1]
    return Grid([*header, *further], rows, "l" + "c" * (len(header) + len(further) - 1), first_without)


def counted_table(explanation: Explanation, pools: Sequence[Row], words: Words, most: int) -> Grid:
    """A line parts the pools of cases that the model covers from the others. Each side's rarest share a row."""
    total = explanation.cases
    commonest = set(sorted(range(len(pools)), key=lambda i: -pools[i].cases)[:most])
    shown = [row for i, row in enumerate(pools) if i in commonest]
    rows: list[list[Cell]] = []
    rules = []
    for covered, with_outcome, without in ((True, total.tp, total.fp), (False, total.fn, total.tn)):
        rules.append(len(rows))
        side = [row for row in shown if bool(row.paths) == covered]
        for row in side:
            counts = _counts(row.with_outcome, row.without_outcome, covered)
            rows.append([_paths(row), *_conditions(explanation, row), *counts])
        rest = float(with_outcome) - sum(row.with_outcome for row in side)
        rest_without = float(without) - sum(row.without_outcome for row in side)
        if rest + rest_without > 1e-9 * float(sum(total)):
            name = Cell("any" if covered else "none")
            rows.append([name, *(Cell("…") for _ in explanation.conditions), *_counts(rest, rest_without, covered)])
    header = ["Path", *map(words.heading, explanation.conditions), "With the outcome", "Without it"]
    return Grid(header, rows, "c" * (len(header) - 2) + "rr", rules[1:])


def _counts(with_outcome: float, without_outcome: float, covered: bool) -> list[Cell]:
    cells, wrong = [count_cell(with_outcome), count_cell(without_outcome)], 1 if covered else 0
    if cells[wrong].number:
        cells[wrong] = deviant(cells[wrong])
    return cells


def _state(state: str | None) -> Cell:
    return Cell(UNKNOWN) if state is None else Cell(state, as_number(state))


def _conditions(explanation: Explanation, row: Row) -> list[Cell]:
    """The values that make a path hold have its colour."""
    paths, cells = explanation.asf.condition, []
    for name in explanation.conditions:
        using = [i for i in row.paths if any(literal.factor == name for literal in paths[i])]
        cell = _state(row.states[name])
        cells.append(cell._replace(fill=path_fill(using[0]), bold=True) if using else cell)
    return cells


def _paths(row: Row) -> Cell:
    return Cell(", ".join(str(i + 1) for i in row.paths) or "none")


def path_table(explanation: Explanation, words: Words) -> Grid:
    """Each path's fit, and in the last row the whole model's."""
    rows = []
    for i, (path, fit) in enumerate(zip(explanation.asf.condition, explanation.paths, strict=True)):
        name = [Cell(str(i + 1), fill=path_fill(i), bold=True), Cell(words.notation.conjunction(path))]
        measures = map(measure_cell, (fit.consistency, fit.raw_coverage, fit.unique_coverage))
        rows.append([*name, *measures, *map(count_cell, (fit.covered, fit.covered_alone, fit.against))])
    consistency, coverage = (measure_cell(float(score(name, explanation.sums))) for name in ("scon", "scov"))
    covered, against = count_cell(float(explanation.cases.tp)), count_cell(float(explanation.cases.fp))
    rows.append([Cell(""), Cell("Whole model", bold=True), consistency, coverage, Cell(""), covered, Cell(""), against])
    header = [
        "Path",
        "Conditions",
        "Consistency",
        "Raw coverage",
        "Unique coverage",
        "Covered",
        "Alone",
        "Against",
    ]
    return Grid(header, rows, "clrrrrrr", [len(rows) - 1])


def path_chart(explanation: Explanation, words: Words, full_labels: bool = True) -> Grid:
    """A row for each condition and a column for each path: ● present, ○ absent, or the level that it needs."""
    paths, rows = explanation.asf.condition, []
    for name in explanation.conditions:
        label = words.label(name)
        title = f"{name}: {label}" if label and full_labels else words.heading(name)
        rows.append([Cell(title), *(_requirement(path, name, i, words) for i, path in enumerate(paths))])
    rows.append([Cell(f"{words.unit.capitalize()} covered"), *(count_cell(fit.covered) for fit in explanation.paths)])
    header = ["Condition", *(f"Path {i + 1}" for i in range(len(paths)))]
    return Grid(header, rows, "l" + "c" * len(paths), [len(rows) - 1])


def _requirement(path: Conjunction, name: str, position: int, words: Words) -> Cell:
    needed = [literal for term in terms_of(path) for literal in term if literal.factor == name]
    if not needed:
        return Cell("")
    if words.factors[name].kind in ("crisp", "fuzzy"):
        text = PRESENT if (needed[0].level != "0") == needed[0].present else ABSENT
    else:
        text = ", ".join(map(words.state, needed))
    return Cell(text, fill=path_fill(position), bold=True)
