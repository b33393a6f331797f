"""The result of `robust`, for reading."""

from cnasql.errors import listing
from cnasql.output.document import Document, Section, model_section, view
from cnasql.output.views.about import measures_line
from cnasql.output.views.analysis import analysis_document, fewer
from cnasql.output.views.words import words_section
from cnasql.results.robust import RobustResult
from cnasql.spelling import command, option
from cnasql.wording import plural

KEY = "score = 2 × (tokens − 1) + sub + super: the pairs that return the model, its submodels and its supermodels."


@view.register
def _(result: RobustResult, limit: int | None) -> Document:
    grid = result.settings.grid
    thresholds = f"{listing((f'{threshold:g}' for threshold in grid), 8)}: {len(grid) ** 2:,} pairs"
    lines = [
        measures_line(result.question.measures),
        ("Thresholds", thresholds),
        ("Maxstep", str(result.question.maxstep)),
    ]
    return analysis_document(result, limit, lines, _findings)


def _findings(result: RobustResult, limit: int | None) -> list[Section]:
    if not len(result.models):
        return [Section("No model", text=_why_none(result))]
    measures, top = result.question.measures, len(result.top)
    shown = result.models.rename_columns({"from_submodels": "sub", "from_supermodels": "super"})
    counts, title = result.found.catalogue.case_counts, f"Top set: {top:,} of {plural(len(shown), 'model')}"
    sections = [model_section(title, shown[:top], measures, limit, KEY, case_counts=counts)]
    if top:
        sections.append(words_section(result, counts))
    if top > 1:
        shared = result.core or "Nothing: they disagree on every cause."
        sections.append(Section("Shared by all top models", text=shared))
    if len(shown) > top:
        rows = fewer(limit, 5)
        sections.append(model_section("Next in rank", shown[top:], measures, rows, start=top + 1, case_counts=counts))
    return sections


def _why_none(result: RobustResult) -> str:
    if any(result.grid["models"].to_pylist()):
        return f"Models were found, but none has the fit that {option('min_con')} and {option('min_cov')} ask for."
    return (
        f"No pair of thresholds from {result.settings.grid[0]:g} up returns one. Try a lower {option('range')}, "
        f"a larger {option('maxstep')}, or {command('run')} at the lowest pair, which says what is lacking."
    )
