"""The outcome, and how raw columns become factors."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from cnasql.app import questions
from cnasql.app.draft import Draft
from cnasql.app.screens.editor import Editor, starting_codes
from cnasql.app.screens.literals import can_be_a_factor, is_raw_number, outcomes_of
from cnasql.app.screens.page import Page, columns
from cnasql.dataset.request import mentioned_words
from cnasql.factors.compiling import SIGNS
from cnasql.formulas.notation import quote
from cnasql.formulas.scales import in_scale_order, rank
from cnasql.methods.profile import ColumnProfile, Profile, Use, Uses

STATES = {
    "crisp": "yes or no",
    "fuzzy": "fuzzy",
    "linear": "fuzzy",
    "numbers": "raw numbers",
    "bins": "bands",
    "recode": "recoded",
    "formula": "derived",
}


class Battery(NamedTuple):
    """Questions that have the same answers."""

    columns: dict[str, str]
    """The raw column of each factor."""
    levels: list[str]
    is_ordered: bool
    answer: str | None
    """From which they all count as present. Empty if they are as they came, and None if they differ."""
    codes: Mapping[str, str]


def values(page: Page) -> dict[str, Any]:
    draft, view = page.draft, page.view
    search = page.ask(questions.models(draft)) if draft["outcome"] else None
    found = columns(page)
    if found.profile is None or found.uses is None:
        return {"columns": found, "search": search}
    profile, uses = found.profile, found.uses
    replaced = {use.raw for use in uses.columns.values() if use.raw != use.name}
    listed = [
        use
        for use in uses.columns.values()
        if use.role == "factor" or (use.role == "unused" and use.name not in replaced)
    ]
    outcome = _outcome_name(draft, uses)
    tab = "rules" if found.job.error else view.get("tab", "")  # only there can refused rules be seen and mended
    addresses = _addresses(listed)
    wanted = [use for use in listed if addresses[use.name] == view.get("factor")]
    selected = next(iter(wanted), None) or uses.columns.get(outcome or "") or next(iter(listed), None)
    return {
        "columns": found,
        "search": search,
        "listed": listed,
        "addresses": addresses,
        "state_of": state_of,
        "outcome": outcome,
        "outcomes": {use.name: outcomes_of(use, profile) for use in listed if can_be_a_factor(use, profile)},
        "raw_numbers": {quote(use.name): use.name for use in listed if is_raw_number(use, profile)},
        "tab": tab,
        "editor": Editor(page, selected, profile, uses) if selected and not tab else None,
        "batteries": _batteries(listed, profile, outcome),
        "short_list": page.offer(questions.short_list(draft)) if tab == "screen" else None,
        "diagnosis": page.ask(questions.diagnosis(draft)) if tab == "check" else None,
    }


def _addresses(listed: list[Use]) -> dict[str, str]:
    """A factor goes by its raw column where it can, so that it stays selected when it is renamed."""
    made_of = Counter(use.raw for use in listed)
    return {use.name: use.raw if use.raw and made_of[use.raw] == 1 else use.name for use in listed}


def state_of(use: Use, raw: ColumnProfile | None) -> str:
    """How a factor is made, in a word or two."""
    if use.rule is None:
        assert raw is not None
        if raw.kind == "multi-value":
            return f"{len(raw.levels)} levels"
        return STATES.get(raw.kind or (raw.fault.kind if raw.fault else ""), "no factor")
    if use.rule.answer:
        return f"from {use.rule.answer}"
    if use.rule.function in SIGNS:
        return f"{use.rule.function.replace('>=', '≥').replace('<=', '≤')} {use.anchors[0]:,.6g}"
    return STATES.get(use.rule.function, use.rule.function)


def _outcome_name(draft: Draft, uses: Uses) -> str | None:
    names = {word.name.casefold() for word in mentioned_words(draft["outcome"][:1])}
    return next((name for name in uses.columns if name.casefold() in names), None)


def _batteries(listed: list[Use], profile: Profile, outcome: str | None) -> list[Battery]:
    groups: dict[object, list[tuple[Use, ColumnProfile]]] = defaultdict(list)
    for use in listed:
        raw = profile.columns.get(use.raw or "")
        if raw and raw.kind == "multi-value" and use.name != outcome:
            groups[raw.scale or raw.levels].append((use, raw))
    return [_battery(members) for members in groups.values() if len(members) > 1]


def _battery(members: list[tuple[Use, ColumnProfile]]) -> Battery:
    first_use, first = members[0]
    levels = in_scale_order(dict.fromkeys(level for _, raw in members for level in raw.levels), first.scale)
    if first.scale:
        levels = [level for level in levels if rank(level, first.scale) is not None]
    answers = {_answer_of(use) for use, _ in members}
    return Battery(
        columns={use.name: raw.name for use, raw in members},
        levels=levels,
        is_ordered=bool(first.scale) or first.numeric,
        answer=answers.pop() if len(answers) == 1 else None,
        codes=first_use.codes or starting_codes(first, present=()),
    )


def _answer_of(use: Use) -> str | None:
    if use.rule is None:
        return ""
    return use.rule.answer or (f"{use.anchors[0]:g}" if use.rule.function == ">=" else None)
