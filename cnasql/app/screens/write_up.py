"""The downloads, and the analysis file, the command and the Python that give the same result."""

from pathlib import Path
from typing import Any

from cnasql.app import downloads, questions
from cnasql.app.draft import Draft
from cnasql.app.fields import as_typed, options_on
from cnasql.app.screens.page import Page, chosen_model
from cnasql.publishing import PUBLIC
from cnasql.spelling import Spelling, literal

LINE = 70


def values(page: Page) -> dict[str, Any]:
    draft, bench = page.draft, page.bench
    search, formula = chosen_model(page)
    offers = {kind: offer for kind, offer in downloads.OFFERS.items() if formula or not offer.needs_model}
    options = {name: as_typed(draft, name) for name in questions.options_for(draft, draft.method)}
    usual = ["title", "unit", "name_cases" if draft.is_database else "anonymous"]
    destination = bench.files.destination(draft)
    return {
        "search": search,
        "formula": formula,
        "offers": offers,
        "usual_options": usual,
        "rare_options": [name for name in options_on("write-up") if name not in usual],
        "made": {kind: page.offer(downloads.question(draft, kind, formula)) for kind in offers},
        "destination": destination,
        "analysis_text": draft.text(Path(destination).parent),
        "file_command": bench.spell_command(draft.method, str(destination), {}),
        "command": bench.spell_command(draft.method, draft.source or "", options),
        "python": python_for(draft, options),
    }


def python_for(draft: Draft, options: dict[str, Any]) -> str:
    arguments = [literal(draft.source), *(_keyword(name, value) for name, value in options.items())]
    lines = "".join(f"    {argument},\n" for argument in arguments)
    return f"import cnasql\n\nresult = cnasql.{PUBLIC[draft.method].body.__name__}(\n{lines})\nprint(result)"


def _keyword(name: str, value: Any) -> str:
    """A long list has an item on each line."""
    spelt = Spelling().option(name, value)
    if len(spelt) <= LINE or not isinstance(value, list):
        return spelt
    items = "".join(f"        {literal(item)},\n" for item in value)
    return f"{name}=[\n{items}    ]"
