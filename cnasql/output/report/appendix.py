"""The appendix: the checks, and all the factors."""

import math
from itertools import groupby, islice
from typing import Any

import pyarrow as pa

from cnasql.errors import listing
from cnasql.measures import LONG_NAMES, Pair, choose_pair
from cnasql.output.document import UNKNOWN
from cnasql.output.grids import Cell, Grid, count_cell, measure_cell, path_fill
from cnasql.output.report.blocks import Bullets
from cnasql.output.report.telling import METHOD_NAMES, Teller, capitalised, measure_key, short_name
from cnasql.results.analysis import Analysis
from cnasql.results.listing import Diagnosis
from cnasql.results.report import LeftOut
from cnasql.results.robust import RobustResult
from cnasql.results.sensitivity import SensitivityResult
from cnasql.spelling import command
from cnasql.wording import plural

MODELS, LADDER_ROWS, SENSITIVITY_ROWS, FACTORS, MAP_SIZE = 5, 2, 12, 100, 11
"""The most rows of each table."""

BALANCED = "No factor is constant, repeats another, or is so imbalanced that it puts the result at risk."

TITLES = {"run": "Standard CNA", "robust": "Robustness", "discover": "Comparison with the discover method"}


def write_appendix(teller: Teller) -> None:
    report = teller.report
    teller.paper.heading("Appendix", new_page=True)
    for name in ("run", "robust", "discover"):
        if name in report.analyses:
            _search(teller, name, report.analyses[name])
    if report.sensitivity is not None:
        _sensitivity(teller, report.sensitivity)
    if report.holdout is not None and len(report.holdout):
        _holdout(teller, report.holdout)
    if report.ladder is not None:
        _ladder(teller, report.ladder)
    _data(teller, report.diagnosis)


def _search(teller: Teller, name: str, found: Analysis | LeftOut) -> None:
    paper, is_chosen = teller.paper, name == teller.settings.chosen_method
    if is_chosen and name != "robust" and (isinstance(found, Analysis) or teller.settings.model is None):
        return
    paper.heading(TITLES[name], 2)
    if isinstance(found, LeftOut):
        paper.say(teller.left_out(found, name))
        return
    method = capitalised(teller.method(name))
    caveat = "It is cnasql's own, needs no thresholds, and is not standard CNA." if name == "discover" else ""
    if not len(found.table()):
        paper.say(f"{method} returned no model.", caveat)
        return
    paper.say(
        f"{method} returned {plural(len(found.table()), 'model')} ({paper.next_table}).", caveat, _place(teller, found)
    )
    teller.models_table(name, found, f"The first models of {METHOD_NAMES[name]}.", MODELS)
    if isinstance(found, RobustResult) and len(found.settings.grid) <= MAP_SIZE:
        _threshold_map(teller, found)


def _place(teller: Teller, found: Analysis) -> str:
    if teller.report.solution is None:
        return ""
    is_among, answer = teller.report.solution.model in found.answer, len(found.answer)
    if isinstance(found, RobustResult):
        return f"The model of this report is {'' if is_among else 'not '}in the top set, which has {answer:,}."
    return f"The model of this report is {'' if is_among else 'not '}{'among them' if answer > 1 else 'that one'}."


def _threshold_map(teller: Teller, found: RobustResult) -> None:
    def cell(models: int) -> Cell:
        return count_cell(models)._replace(fill=path_fill(0), bold=True) if models == 1 else count_cell(models)

    grid, counts = found.settings.grid, found.grid["models"].to_pylist()
    rows = [[Cell(f"{con:g}"), *map(cell, counts[i * len(grid) : (i + 1) * len(grid)])] for i, con in enumerate(grid)]
    con, cov = found.question.measures
    teller.paper.table(
        "thresholds",
        "The number of models at each pair of thresholds.",
        Grid([short_name(con), *(f"{threshold:g}" for threshold in grid)], rows[::-1], "l" + "c" * len(grid)),
        f"Rows are thresholds for {LONG_NAMES[con]}, and columns for {LONG_NAMES[cov]}.",
        "Coloured cells have just one model.",
    )


def _sensitivity(teller: Teller, found: SensitivityResult | LeftOut) -> None:
    paper = teller.paper
    paper.heading("Sensitivity to the calibration", 2)
    if isinstance(found, LeftOut):
        paper.say(teller.left_out(found, "sensitivity"))
        return
    variants = found.variants.to_pylist()
    tried = {anchor: [row["value"] for row in rows] for anchor, rows in groupby(variants, lambda row: row["anchor"])}
    ranges = listing((f"{anchor} from {min(values):.4g} to {max(values):.4g}" for anchor, values in tried.items()), 15)
    analysed = [row for row in variants if not row["skipped"]]
    paper.say(
        f"The search was repeated for {plural(len(analysed), 'variant')} of the calibration: {ranges}.",
        f"The result stayed the same in {sum(row['same_as_stated'] for row in analysed) or 'none'} of them.",
        _survival(teller, found),
    )
    if not len(found.paths):
        return
    rows = [
        [
            Cell(row["condition"], bold=row["as_stated"]),
            count_cell(row["variants"]),
            measure_cell(row["survival"]),
            Cell(row["lost_with"]),
        ]
        for row in found.paths[:SENSITIVITY_ROWS].to_pylist()
    ]
    paper.table(
        "sensitivity",
        "The paths that the variants return.",
        Grid(["Path", "Variants", "Share", "Lost with"], rows, "lrrl"),
        "Bold paths are returned with the calibration as stated.",
        f"{len(found.paths) - len(rows):,} rarer paths are not shown." if len(found.paths) > len(rows) else "",
    )


def _survival(teller: Teller, found: SensitivityResult) -> str:
    if teller.report.solution is None:
        return ""
    times = dict(zip(found.models["condition"].to_pylist(), found.models["variants"].to_pylist(), strict=True))
    model = teller.report.solution.model
    spelt = next((str(stated) for stated in found.stated.answer if stated == model), str(model))
    return f"The model of this report was among the results in {times.get(spelt) or 'none'}."


def _holdout(teller: Teller, fits: pa.Table) -> None:
    def withheld(row: dict[str, float], name: str) -> Cell:
        if row[name] is None:
            return Cell(UNKNOWN)
        return Cell(f"{row[name]:.3f} ({row[name + '_low']:.3f} to {row[name + '_high']:.3f})")

    paper, is_fuzzy = teller.paper, any(factor.kind == "fuzzy" for factor in teller.report.data.factors)
    pair: Pair = choose_pair(teller.settings.measures, is_fuzzy)
    paper.heading(f"Fit on the withheld {teller.unit}", 2)
    caveat = f"This tests the model only if it was chosen without seeing those {teller.unit}."
    paper.say(
        f"{paper.next_table} compares the fit on the {teller.unit} that the search saw with that on the others.",
        caveat if teller.settings.model is not None else "",
    )
    header, rows = ["Model"], [[Cell(text)] for text in fits["condition"].to_pylist()[:MODELS]]
    for name, measure in pair._asdict().items():
        header += [f"{short_name(measure)}, seen", f"{short_name(measure)}, withheld"]
        for cells, row in zip(rows, fits.to_pylist(), strict=False):
            cells += [measure_cell(row[f"training_{name}"]), withheld(row, name)]
    caption = f"Fit on the withheld {teller.unit}, with 95% intervals."
    paper.table("holdout", caption, Grid(header, rows, "lrrrr"), measure_key(pair))


def _ladder(teller: Teller, ladder: pa.Table | LeftOut) -> None:
    paper = teller.paper
    paper.heading("Minimally sufficient conditions", 2)
    if isinstance(ladder, LeftOut):
        paper.say(teller.left_out(ladder, "screen", " with its ladder option"))
        return
    paper.say(
        "As an aid to selecting factors, conditions of one to three factors were listed at consistency thresholds from "
        "1 down to 0.75, and ranked by coverage within each length. Among so many, some pass by chance.",
        f"{paper.next_table} has the widest." if len(ladder) else "None reached 0.75.",
    )
    has_counts = all(factor.kind != "fuzzy" for factor in teller.report.data.factors)
    rows: list[list[Cell]] = []
    rules = []
    for threshold, rung in groupby(ladder.to_pylist(), lambda row: row["threshold"]):
        rules.append(len(rows))
        for _, same_length in groupby(rung, lambda row: row["complexity"]):
            for row in islice(same_length, LADDER_ROWS):
                counts = [count_cell(row["cases"]), count_cell(row["against"])] if has_counts else []
                fit = [measure_cell(row["con"]), measure_cell(row["cov"])]
                rows.append([Cell(f"{threshold:g}"), Cell(row["condition"]), *fit, *counts])
    if rows:
        header = ["Threshold", "Condition", "Consistency", "Coverage", "Covered", "Against"][: len(rows[0])]
        caption = f"The {LADDER_ROWS} widest minimally sufficient conditions of each length, at each threshold."
        paper.table("ladder", caption, Grid(header, rows, "ll" + "r" * (len(header) - 2), rules[1:]))


def _data(teller: Teller, diagnosis: Diagnosis | LeftOut) -> None:
    paper, factors, solution = (
        teller.paper,
        [factor.name for factor in teller.report.data.factors],
        teller.report.solution,
    )
    paper.heading("Balance and diversity of the data", 2)
    if isinstance(diagnosis, LeftOut):
        paper.say(teller.left_out(diagnosis, "diagnose"))
    else:
        remarks = _imbalance(diagnosis)
        advice = f"Percentages say how often a factor is present, and {command('diagnose')} gives advice."
        paper.say(_diversity(teller, diagnosis), f"Some factors need care. {advice}" if remarks else BALANCED)
        if remarks:
            paper.blocks.append(Bullets(remarks))
    if solution is None or len(solution.model.factors) < len(factors):
        cut = f"The first {FACTORS} of {len(factors):,}." if len(factors) > FACTORS else ""
        paper.table("all factors", "All factors of the analysis.", teller.factor_grid(factors[:FACTORS]), cut)


def _diversity(teller: Teller, diagnosis: Diagnosis) -> str:
    possible = diagnosis.configurations_possible
    size = f"{possible:,}" if possible < 10**9 else f"about 10^{math.log10(possible):.0f}"
    who = f"The {teller.unit} with no missing value" if teller.report.data.blanks else "The data"
    whose = "candidate conditions" if diagnosis.of_causes else "factors"
    text = f"{who} show {diagnosis.configurations_seen:,} of the {size} possible configurations of the {whose}."
    if len(diagnosis.contradictions) != 1:
        return text
    ((outcome, (both, _)),) = diagnosis.contradictions.items()
    return f"{text} The outcome {outcome} is both present and absent in {f'{both:,}' if both else 'none'} of them."


def _imbalance(diagnosis: Diagnosis) -> list[str]:
    rows = diagnosis.rows.to_pylist()

    def with_share(row: dict[str, Any]) -> str:
        return row["factor"] if row["membership_ratio"] is None else f"{row['factor']} ({row['membership_ratio']:.0%})"

    remarks = {
        "So imbalanced that a model may be wrong": [with_share(row) for row in rows if row["correctness_risk"]],
        "So imbalanced that a model may be incomplete": [
            with_share(row) for row in rows if row["completeness_risk"] and not row["correctness_risk"]
        ],
        "Constant": [row["factor"] for row in rows if row["constant"]],
        "Repeating another factor": [f"{row['factor']} ({row['duplicate_of']})" for row in rows if row["duplicate_of"]],
    }
    return [f"{remark}: {listing(names, 20)}." for remark, names in remarks.items() if names]
