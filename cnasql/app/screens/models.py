"""The three ways to find models, their settings, and what they find."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from cnasql.app import questions
from cnasql.app.draft import known_options
from cnasql.app.fields import screen_of
from cnasql.app.found import Entry
from cnasql.app.screens.literals import all_literals, can_be_a_factor
from cnasql.app.screens.page import Columns, Page, chosen_model, columns
from cnasql.publishing import PUBLIC
from cnasql.results.model import Model

SIDE_BY_SIDE = 8
MAPPED_FACTORS = 12
"""With more, the threshold map is drawn only on request, since low thresholds may pass millions of models."""

USUAL_OPTIONS = {"discover": ["top"], "run": [], "robust": ["range", "step"]}
HAVE_THEIR_OWN_PLACE = {"con", "cov", "ordering", "strict", "exclude"}


class PathRow(NamedTuple):
    outcome: str
    path: str
    models: list[bool]


def values(page: Page) -> dict[str, Any]:
    draft = page.draft
    search, formula = chosen_model(page)
    factors = _causes(columns(page))
    entries = search.value.entries if search.ok else []
    chosen = next((entry for entry in entries if str(entry.model) == formula), None)
    threshold_map = None
    if draft.method == "run":
        is_quick = search.ok and 0 < len(factors) <= MAPPED_FACTORS
        threshold_map = (page.ask if is_quick else page.offer)(questions.thresholds(draft))
    hidden = HAVE_THEIR_OWN_PLACE | set(USUAL_OPTIONS[draft.method])
    options = [name for name in PUBLIC[draft.method].settings.options() if name in known_options()]
    return {
        "search": search,
        "formula": formula,
        "is_found": chosen is not None,
        "solved": page.ask(questions.solution(draft, formula)) if formula and chosen else None,
        "threshold_map": threshold_map,
        "thresholds": questions.MAP_THRESHOLDS,
        "causes": factors,
        "standardised": _for_standard_cna(chosen.model) if chosen and draft.method == "discover" else None,
        "rivals": _side_by_side(entries[:SIDE_BY_SIDE]),
        "usual_options": USUAL_OPTIONS[draft.method],
        "rare_options": [name for name in options if name not in hidden and screen_of(name) == "models"],
    }


def _causes(found: Columns) -> dict[str, str]:
    if found.profile is None or found.uses is None:
        return {}
    factors = [use for use in found.uses.columns.values() if use.role == "factor"]
    return {use.name: all_literals(use, found.profile) for use in factors if can_be_a_factor(use, found.profile)}


def _for_standard_cna(model: Model) -> dict[str, Any]:
    standard = model.standardised()
    return {"calibrate": standard.calibrate, "factors": standard.factors, "outcomes": standard.outcomes}


def _side_by_side(entries: Sequence[Entry]) -> list[PathRow]:
    """Each path, with the models that have it. The commonest come first."""
    paths_of = [
        [
            (entry.model.notation.literal(asf.outcome), entry.model.notation.conjunction(path))
            for asf in entry.model.formula
            for path in asf.condition
        ]
        for entry in entries
    ]
    distinct = dict.fromkeys(path for paths in paths_of for path in paths)
    rows = [PathRow(*path, [path in paths for paths in paths_of]) for path in distinct]
    return sorted(rows, key=lambda row: -sum(row.models))
