"""An option as a field of a form. Its kind, default and help are those that the settings declare."""

import re
from typing import Any, Literal, NamedTuple

from cnasql.app.draft import Draft, known_options
from cnasql.app.words import title_of
from cnasql.formulas.notation import quote
from cnasql.publishing import PUBLIC
from cnasql.settings.kinds import SWITCH

_PLACES = {
    **dict.fromkeys(["calibrate", "outcome", "factors", "labels"], "factors?tab=rules"),
    **dict.fromkeys(["model", "holdout", "seed", "vary", "points"], "checks"),
    "method": "models",
    "keep": "factors?tab=screen",
}


class Field(NamedTuple):
    name: str
    title: str
    help: str
    control: Literal["switch", "choice", "lines", "text"]
    value: Any
    default: str
    choices: list[str]


def field_for(draft: Draft, name: str) -> Field:
    option = PUBLIC[draft.method].settings.options().get(name) or known_options()[name]
    choices = re.findall(r"'([^']*)'", option.kind.annotation) if option.kind.annotation.startswith("Literal") else []
    field = Field(name, title_of(name), option.help, "text", "", option.shown_default or "", choices)
    if option.kind is SWITCH:
        return field._replace(control="switch", value=draft[name])
    if option.kind.repeatable:
        return field._replace(control="lines", value="\n".join(as_typed(draft, name) or ()))
    if choices:
        return field._replace(control="choice", value=draft[name] if name in draft.options else "")
    value = as_typed(draft, name)
    return field._replace(
        value=",".join(map(str, value)) if isinstance(value, list) else "" if value is None else value
    )


def as_typed(draft: Draft, name: str) -> Any:
    """An option as a form or a command line gives it, whichever of its other shapes a file had."""
    if name not in draft.options:
        return None
    value = draft[name]
    if name == "labels":
        return [f"{key}: {words}" for key, words in value]
    if name == "ordering" and not isinstance(value, str):
        return " < ".join(", ".join(map(quote, rung)) for rung in value)
    if name == "separator":
        return {"\t": "tab", " ": "space"}.get(value, value)
    stored = draft.options[name]
    if known_options()[name].kind.repeatable:
        return list(map(str, stored)) if isinstance(stored, list) else [str(stored)]
    return stored


def screen_of(name: str) -> str:
    """The address of the screen that has an option's field."""
    if name in _PLACES:
        return _PLACES[name]
    return {"Source": "data", "Columns": "data", "Write-up": "write-up"}.get(known_options()[name].panel, "models")


def options_on(screen: str) -> list[str]:
    """Those of a report, which takes what all three methods do, that belong on a screen."""
    options = PUBLIC["report"].settings.options()
    return [name for name in options if name in known_options() and screen_of(name) == screen]
