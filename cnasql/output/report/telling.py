"""Phrases and tables that several chapters of a report use."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from cnasql.errors import listing
from cnasql.factors.factor import Factor
from cnasql.formulas.notation import Notation
from cnasql.formulas.values import Literal
from cnasql.measures import LONG_NAMES
from cnasql.output.grids import NO_BREAK, Cell, Grid, count_cell, measure_cell
from cnasql.output.report.blocks import Manuscript
from cnasql.output.report.calibrations import calibration_in_words
from cnasql.output.words import Words, series
from cnasql.results.analysis import Analysis
from cnasql.results.report import LeftOut, Report
from cnasql.settings.report import IN_REPORTS
from cnasql.wording import amount

METHOD_NAMES = {"run": "standard CNA", "robust": "the robustness analysis", "discover": "the discover method"}
NEEDS_OF_STANDARD_CNA = "Standard CNA takes neither raw numbers nor free text, and by default no missing values."
KINDS = {"ordered": "raw number"}

SCORES = {"robust": {"score": "Robustness", "tokens": "Pairs"}, "discover": {"support": "Support"}, "run": {}}
"""The further columns of each method's table of models."""
SCORE_KEYS = {
    "run": "Complexity is the number of conditions. The simplest models come first, and among them the best fitting.",
    "robust": (
        "Pairs is the number of threshold pairs that return the model. Robustness adds up its agreement with the "
        "models of all pairs."
    ),
    "discover": "Support is the estimated probability that the model claims nothing false.",
}


class Teller:
    """A report, and the manuscript that is being written from it."""

    def __init__(self, report: Report) -> None:
        self.report, self.settings, self.unit = report, report.settings, report.settings.unit
        self.paper = Manuscript(report.settings.title or self._title())

    def _title(self) -> str:
        if not 0 < len(self.outcomes) <= 3:
            return "Coincidence Analysis"
        names = dict.fromkeys(self.words.heading(outcome.factor) for outcome in self.outcomes)
        return f"Coincidence Analysis of {series(list(names))}"

    @cached_property
    def words(self) -> Words:
        report = self.report
        if report.solution:
            return Words(report.solution.model.notation, report.solution.factors, self.unit)
        notation = self.analysis.question.vocabulary.notation if self.analysis else Notation(None, by_case=False)
        return Words(notation, {factor.name: factor for factor in report.data.factors}, self.unit)

    @property
    def analysis(self) -> Analysis | None:
        """That of the chosen method."""
        return self.report.analysis if isinstance(self.report.analysis, Analysis) else None

    @cached_property
    def outcomes(self) -> list[Literal]:
        """Those of the model, or else those that were asked about."""
        if self.report.solution:
            return [asf.outcome for asf in self.report.solution.model.formula]
        if self.analysis and self.analysis.question.named:
            return [self.analysis.question.vocabulary.literals[i] for i in self.analysis.question.outcomes]
        return []

    def method(self, name: str) -> str:
        """A method's name, with its thresholds where it has one pair."""
        found, settings = self.report.analyses[name], self.settings
        if name != "run" or isinstance(found, LeftOut):
            return METHOD_NAMES[name]
        con, cov = (LONG_NAMES[measure] for measure in found.question.measures)
        return f"standard CNA with {con} ≥ {settings.con:g} and {cov} ≥ {settings.cov:g}"

    def left_out(self, part: LeftOut, command: str, flag: str = "") -> str:
        if part.refusal:
            why = f" {NEEDS_OF_STANDARD_CNA}" if command in ("run", "robust") else ""
            return (
                f"This could not be computed from the data as they are.{why} The command "
                f"{IN_REPORTS.command(command)} says what to change."
            )
        return (
            "This was left out, as it would take longer than the report allows. To compute it, save the analysis file "
            f"below and run {IN_REPORTS.command(command)}{flag}, or raise budget in that file."
        )

    def models_table(self, name: str, analysis: Analysis, caption: str, most: int) -> None:
        """A method's first models, with the report's own in bold."""
        models, further = analysis.table(), SCORES[name]
        own = self.report.solution.model if self.report.solution else None
        places = [
            i for i, formula in enumerate(analysis.findings.formulas[:most]) if analysis.question.model(formula) == own
        ]
        rows = []
        for i, row in enumerate(models[:most].to_pylist()):
            scores = [(measure_cell if key == "support" else count_cell)(row[key]) for key in further]
            fit = [measure_cell(row["con"]), measure_cell(row["cov"]), count_cell(row["complexity"])]
            rows.append([Cell(str(i + 1)), Cell(row["condition"], bold=i in places), *fit, *scores])
        measures = [short_name(measure) for measure in analysis.question.measures]
        header = ["No.", "Model", *measures, "Complexity", *further.values()]
        self.paper.table(
            f"models of {name}",
            caption,
            Grid(header, rows, "cl" + "r" * (len(header) - 2)),
            f"The first {most} of {len(models):,}." if len(models) > most else "",
            "The model of this report is in bold." if places else "",
            measure_key(analysis.question.measures),
            SCORE_KEYS[name],
            analysis.partial or "",
        )

    def factor_grid(self, names: Iterable[str]) -> Grid:
        """Without the columns that would be empty."""
        rows = [
            [f.name, self.words.label(f.name), KINDS.get(f.kind, f.kind), self.calibration(f), self._spread(f)]
            for f in map(self.words.factors.__getitem__, names)
        ]
        header = ["Factor", "Meaning", "Kind", "Calibration", self.unit.capitalize()]
        filled = [i for i in range(len(header)) if any(row[i] for row in rows)]
        return Grid([header[i] for i in filled], [[Cell(row[i]) for i in filled] for row in rows], "l" * len(filled))

    def calibration(self, factor: Factor) -> str:
        """Empty for a factor that was taken as it is."""
        if factor.name not in self.report.rules:
            return ""
        note = dict(self.report.data.calibrated).get(factor.name, "")
        return calibration_in_words(self.report.rules[factor.name], factor, note)

    def _spread(self, factor: Factor) -> str:
        """How the cases fall on a factor. A fuzzy score at the cutoff is counted once."""
        data, spread = self.report.data, self.report.spread
        missing = 0 if data.weight else data.blanks.get(factor.name, 0)
        if factor.kind == "fuzzy":
            high, low = spread[Literal(factor.name)], spread[Literal(factor.name, None, False)]
            counts = {"high": high, "low": min(low, data.cases - missing - high)}
        else:
            states = [Literal(factor.name), Literal(factor.name, None, False)]
            states += [Literal(factor.name, level) for level in factor.levels[:: -1 if factor.kind == "crisp" else 1]]
            counts = {self.words.state(literal): spread[literal] for literal in states if literal in spread}
        parts = [f"{state}:{NO_BREAK}{amount(count)}" for state, count in counts.items()]
        return listing([*parts, f"missing:{NO_BREAK}{missing:,}"] if missing else parts, 8)


def short_name(measure: str) -> str:
    return LONG_NAMES[measure].capitalize() if measure in ("scon", "scov") else measure


def measure_key(measures: Sequence[str]) -> str:
    return " ".join(f"{name}: {LONG_NAMES[name]}." for name in measures if name not in ("scon", "scov"))


def capitalised(sentence: str) -> str:
    return sentence[:1].upper() + sentence[1:]
