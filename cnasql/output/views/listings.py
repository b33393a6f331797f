"""Results that are one table, for reading."""

from math import log10

from cnasql.errors import listing
from cnasql.output.document import Document, Header, cut, filled, view
from cnasql.output.views.about import data_lines, measures_line, outcome_line
from cnasql.results.listing import Diagnosis, Listing
from cnasql.spelling import option


@view.register
def listing_document(result: Listing, limit: int | None, lines: Header | None = None) -> Document:
    """A lone table has the screen to itself, so it shows three times the rows."""
    header = data_lines(result.about)
    if result.question:
        threshold = getattr(result.settings, "con", None)
        header += [outcome_line(result.question), measures_line(result.question.measures, threshold)]
    rows = cut("", filled(result.rows), None if limit is None else 3 * limit, "" if len(result.rows) else "No rows.")
    return Document([*header, *result.facts, *(lines or [])], [rows])


@view.register
def _(result: Diagnosis, limit: int | None) -> Document:
    return listing_document(result, limit, diagnosis_lines(result))


def diagnosis_lines(result: Diagnosis) -> Header:
    rows, seen, possible = result.rows.to_pylist(), result.configurations_seen, result.configurations_possible
    size = f"{possible:,}" if possible < 10**12 else f"about 10^{log10(possible):.0f}"
    whose = "causes" if result.of_causes else "factors"
    lines = [("Diversity", f"{seen:,} of {size} configurations of the {whose} seen ({seen / possible:.1%})")]
    for outcome, (both, total) in result.contradictions.items():
        lines.append(("Contradictions", f"{both:,} of {total:,} configurations occur both with and without {outcome}"))
    if constant := [row["factor"] for row in rows if row["constant"]]:
        lines.append(("Constant", listing(constant)))
    if twins := [f"{row['factor']} repeats {row['duplicate_of']}" for row in rows if row["duplicate_of"]]:
        lines.append(("Duplicates", listing(twins)))
    if result.settings.noise_free:
        lines.append(("Noise", "none, so imbalance does no harm"))
    else:
        lines.append(("Noise", f"assumed; {option('noise_free', True)} rules it out"))
    if result.crisp and any(row["completeness_risk"] and row["role"] != "cause" for row in rows):
        caveat = "these risks are the standard measures'; the default pair depends far less on the outcome's ratio"
        lines.append(("Measures", caveat))
    return lines
