"""The result of `study`, for reading."""

from cnasql import spelling
from cnasql.output.document import Document, Section, view
from cnasql.results.study import StudyResult


@view.register
def _(result: StudyResult, limit: int | None) -> Document:
    settings = result.settings
    study = f"{result.design}: {settings.truths:,} truths, seed {settings.seed}, {result.kind} data"
    header = [("Study", study if settings.errors == "outcome" else f"{study}, errors: {settings.errors}")]
    if settings.store is not None:
        header.append(("Trials", f"{settings.store} ({result.resumed:,} truths were there already)"))
    if result.recomputed:
        kept = f"Their old trials are kept, and {spelling.option('old_trials', True)} would have used them"
        header.append(("Recomputed", f"{result.recomputed:,} truths that other code had tried. {kept}"))
    if settings.figure is not None:
        header.append(("Figure", settings.figure))
    key = []
    if "gap_correct" in result.summary.column_names:
        key.append("A gap is the mean absolute difference from the published cells.")
    if result.design != "noise":
        key.append(f"For each level, see {spelling.current().table('cells')}.")
    return Document(header, [Section("Scores", result.summary, " ".join(key))])
