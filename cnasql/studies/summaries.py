"""A study's cells and headline scores, beside the published ones."""

from collections.abc import Sequence
from math import sqrt
from statistics import fmean
from typing import Any

from cnasql.studies import published
from cnasql.studies.trials import DESIGNS, WITH_FIT, Plan

Row = dict[str, Any]

_DATA = ("trials", "noise", "fragmentation", "rows")


def _overall(correct: float | None, complete: float | None, empty: float) -> float:
    return (correct or 0) * (complete or 0) * sqrt(1 - empty)


def _at(values: Sequence[int] | None, level: float) -> float | None:
    return values[round(level * 10) - 1] / 1000 if values else None


def cell_rows(plan: Plan, cells: list[Row]) -> list[Row]:
    """Each cell with the scores that its study defines. Published values appear only for the published design."""
    design = DESIGNS[plan.design]
    as_published = plan.kind == design.kind and plan.errors == "outcome"
    rows = []
    for cell in cells:
        level, known = cell["level"], as_published and cell["analysis"].removesuffix(WITH_FIT) in design.pairs
        if plan.design == "noise":
            row = {
                "factors": cell["setting"],
                "outcome": cell["leg"],
                "rows": int(level),
                "model_returned": 1 - cell["empty"],
            }
            rows.append({"analysis": cell["analysis"], **row, "trials": cell["trials"]})
            continue
        if plan.design == "measures":
            row = {"prevalence": level, "overall": _overall(cell["correct"], cell["complete"], cell["empty"])}
            row |= {name: cell[name] for name in ("correct", "complete", "empty", "ambiguity", "exact")}
            row["first_alone"] = _overall(cell["first_correct"], cell["first_complete"], cell["empty"])
            figures = {
                name: published.MEASURES.get((cell["analysis"], name))
                for name in ("overall", "correct", "complete", "empty")
            }
        else:
            row = {"experiment": cell["setting"], "leg": cell["leg"], "ratio": level}
            row |= {
                "correct": cell["correct_of_all"],
                "complete": cell["complete_of_all"],
                "error_free": cell["error_free"],
            }
            row |= {
                "overall": _overall(cell["correct"], cell["complete"], cell["empty"]),
                "ambiguity": cell["ambiguity"],
            }
            figures = {
                name: published.IMBALANCE[cell["setting"], cell["leg"], name]
                for name in ("correct", "complete", "error_free")
            }
        row |= {f"published_{name}": _at(values if known else None, level) for name, values in figures.items()}
        rows.append({"analysis": cell["analysis"], **row, **{name: cell[name] for name in _DATA}})
    return rows


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def summary_rows(plan: Plan, rows: list[Row]) -> list[Row]:
    """The plain mean over the levels, for each analysis (and each experiment)."""
    if plan.design == "noise":
        return rows
    keys = ("analysis",) if plan.design == "measures" else ("analysis", "experiment")
    groups: dict[tuple[str, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    summary = []
    for group, members in groups.items():
        row = dict(zip(keys, group, strict=True))
        if plan.design == "measures":
            pair = dict(plan.analyses)[group[0]]
            row["measures"] = ",".join(pair) if pair else ""
            names = [
                "overall",
                "published_overall",
                "correct",
                "complete",
                "empty",
                "ambiguity",
                "exact",
                "first_alone",
            ]
            row |= {name: _mean([cell[name] for cell in members]) for name in names}
            row["least_correct"] = min(
                (cell["correct"] for cell in members if cell["correct"] is not None), default=None
            )
        else:
            scores = ("correct", "complete", "error_free")
            row |= {name: _mean([cell[name] for cell in members]) for name in (*scores, "overall", "ambiguity")}
            for name in scores:
                gaps = [
                    abs(cell[name] - cell[f"published_{name}"])
                    for cell in members
                    if cell[f"published_{name}"] is not None
                ]
                row[f"gap_{name}"] = _mean([*gaps])
        summary.append(row)
    return summary
