"""The literals that the lists of outcomes and of causes offer."""

from cnasql.factors.rules import NO_VALUE
from cnasql.formulas.notation import quote
from cnasql.formulas.values import as_number
from cnasql.methods.profile import Profile, Use


def is_raw_number(use: Use, profile: Profile) -> bool:
    fault = None if use.rule else profile.columns[use.name].fault
    return fault is not None and fault.kind == "numbers"


def can_be_a_factor(use: Use, profile: Profile) -> bool:
    return use.rule is not None or is_raw_number(use, profile) or profile.columns[use.name].kind not in (None, "empty")


def outcomes_of(use: Use, profile: Profile) -> dict[str, str]:
    """Each literal of a factor that could be explained, and its words."""
    name = quote(use.name)
    if levels := _levels(use, profile):
        return {f"{name}={quote(level)}": level for level in reversed(levels)}
    return {name: "present or high", f"!{name}": "absent or low"}


def all_literals(use: Use, profile: Profile) -> str:
    """A factor as an exclusion lists it. The bare name stands for every level or cut point, but not for absence."""
    name = quote(use.name)
    return name if _levels(use, profile) or is_raw_number(use, profile) else f"{name}, !{name}"


def _levels(use: Use, profile: Profile) -> list[str]:
    """Those of a multi-value factor."""
    raw = profile.columns.get(use.raw or "")
    if raw is None:
        return []
    if use.rule is None or use.rule.function in ("levels", "order"):
        return list(raw.levels) if raw.kind == "multi-value" else []
    if use.rule.function == "bins" and len(use.anchors) > 1:
        return [str(level) for level in range(len(use.anchors) + 1)]
    codes = sorted(set(use.codes.values()) - {NO_VALUE})
    return [] if all(map(_is_score, codes)) else codes


def _is_score(code: str) -> bool:
    number = as_number(code)
    return number is not None and 0 <= number <= 1
