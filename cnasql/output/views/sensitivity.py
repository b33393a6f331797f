"""The result of `sensitivity`, for reading."""

from cnasql import spelling
from cnasql.errors import listing
from cnasql.output.document import Document, Section, cut, view
from cnasql.results.sensitivity import SensitivityResult


@view.register
def _(result: SensitivityResult, limit: int | None) -> Document:
    header = [*view(result.stated, 0).header, ("Varied", varied(result))]
    if not len(result.models):
        why = "Neither the stated calibration nor any variant gives one."
        return Document(header, [Section("No model", text=why)])
    key = f"survival is the share of variants that return it. For each, see {spelling.current().table('variants')}."
    return Document(header, [cut("Models", result.models, limit), cut("Paths", result.paths, limit, key)])


def varied(result: SensitivityResult) -> str:
    """Which anchors moved, and how far."""
    values: dict[str, list[float]] = {}
    for variant in result.variants.to_pylist():
        values.setdefault(variant["anchor"], []).append(variant["value"])
    ranges = listing((f"{anchor} {min(tried):.4g} to {max(tried):.4g}" for anchor, tried in values.items()), 30)
    analysed = result.variants["skipped"].null_count
    return f"{ranges}: {analysed} variants, each by {result.settings.chosen_method}"
