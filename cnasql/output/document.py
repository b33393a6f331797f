"""What a result shows, apart from the format that it is shown in."""

from collections.abc import Callable, Sequence
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from cnasql import spelling
from cnasql.results.result import Result
from cnasql.results.tables import table
from cnasql.wording import amount

Header = list[tuple[str, str]]

CaseCounts = Callable[[str], Sequence[Any] | None]
"""Gives tp, fp, fn and tn in whole cases for the text of an asf, and None for that of a chain."""

UNKNOWN = "–"
"""What stands in a cell that has no value."""


class Section(NamedTuple):
    title: str
    table: pa.Table | None = None
    text: str = ""
    """Follows the table, or stands in for it."""


class Document(NamedTuple):
    header: Header
    sections: list[Section]


@singledispatch
def view(result: Result, limit: int | None) -> Document:
    """A result for reading, with at most `limit` rows a table. Each module of `views` registers its own types."""
    return Document([], [cut(name.capitalize(), result.table(name), limit) for name in result.names])


def cut(title: str, whole: pa.Table, limit: int | None, text: str = "", total: int | None = None) -> Section:
    """The first rows of a table, saying how to see the rest."""
    total = len(whole) if total is None else total
    if limit is not None and total > limit:
        text = f"… and {total - limit:,} more, which {spelling.current().all_rows()} shows.\n{text}".strip()
    return Section(title, whole[:limit], text)


def filled(whole: pa.Table) -> pa.Table:
    """A table without the columns that hold nothing."""
    return whole.select([i for i, column in enumerate(whole.columns) if column.null_count < len(whole)])


def cell_texts(column: pa.ChunkedArray, digits: int = 3) -> list[str]:
    """Values for reading. Scores get the same number of decimals, and whole counts none.

    Integers keep their plain digits, since one may be a level such as a year or a postcode.
    """
    values = column.to_pylist()
    if pa.types.is_floating(column.type):
        known = [value for value in values if value is not None]
        are_counts = all(value.is_integer() for value in known) and any(abs(value) > 1 for value in known)
        decimals = 0 if are_counts else digits
        return [UNKNOWN if value is None else f"{value:,.{decimals}f}" for value in values]
    if pa.types.is_boolean(column.type):
        return [{None: UNKNOWN, True: "yes", False: "no"}[value] for value in values]
    return [UNKNOWN if value is None else str(value) for value in values]


def is_numeric(column: pa.ChunkedArray) -> bool:
    return pa.types.is_floating(column.type) or pa.types.is_integer(column.type)


def model_section(
    title: str,
    models: pa.Table,
    measures: Sequence[str],
    limit: int | None,
    text: str = "",
    start: int = 1,
    case_counts: CaseCounts = lambda text: None,
) -> Section:
    """A table of models for reading: measures by name, and the counts in words."""
    shown = models[:limit]
    columns: dict[str, Any] = {"#": start + np.arange(len(shown)), "model": shown["condition"]}
    columns |= {measures[0]: shown["con"], measures[1]: shown["cov"], "complexity": shown["complexity"]}
    counts = [_counts_in_words(case_counts(model)) for model in shown["condition"].to_pylist()]
    if any(counts):
        columns["counts"] = counts
    hidden = {"condition", "outcome", "con", "cov", "complexity", "tp", "fp", "fn", "tn", "partial"}
    columns |= {name: shown[name] for name in shown.column_names if name not in hidden}
    return cut(title, table(columns), limit, text, len(models))


def _counts_in_words(counts: Sequence[Any] | None) -> str:
    if counts is None:
        return ""
    tp, fp, fn, _ = map(float, counts)
    covers = f"covers {amount(tp)} of {amount(tp + fn)} cases"
    return f"{covers}, {amount(fp)} against" if fp else covers
