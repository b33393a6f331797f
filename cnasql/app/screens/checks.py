"""One model against the cases, other calibrations, and cases that the search has not seen."""

from typing import Any

from cnasql.app import questions
from cnasql.app.screens.page import Page, chosen_model
from cnasql.results.model import Model
from cnasql.results.sensitivity import SensitivityResult


def values(page: Page) -> dict[str, Any]:
    draft = page.draft
    search, formula = chosen_model(page)
    if formula is None:
        return {"search": search, "formula": None}
    solved = page.ask(questions.solution(draft, formula))
    is_fuzzy = solved.ok and any(part.explanation.memberships for part in solved.value.parts)
    sensitivity = page.offer(questions.sensitivity(draft))
    return {
        "search": search,
        "formula": formula,
        "solved": solved,
        "held_out": page.ask(questions.held_out_fit(draft, formula)) if draft["holdout"] and solved.ok else None,
        "plots": page.ask(questions.plots(draft, formula)) if is_fuzzy else None,
        "sensitivity": sensitivity,
        "survivals": _survivals(sensitivity.value, solved.value.solution.model) if sensitivity.ok and solved.ok else 0,
    }


def _survivals(result: SensitivityResult, model: Model) -> float:
    """The share of the variants that return a model."""
    return next((row["survival"] for row in result.models.to_pylist() if row["condition"] == str(model)), 0)
