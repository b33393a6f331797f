"""Where the header and the first case are, among the first rows of a sheet or a text file."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from cnasql.errors import CnaError, listing
from cnasql.settings.sources import SourceSettings
from cnasql.sources.cells import Conventions, folded, is_number
from cnasql.spelling import option

LOOKED_AT = 60
"""The header must be among this many rows, unless the user names it."""
MOST_HEADER_ROWS = 6

Rows = Sequence[Sequence[str]]


class Layout(NamedTuple):
    first_case: int
    """The index of the first row of data."""
    headers: list[str]
    """Empty for a column without a name."""


def conventions_of(settings: SourceSettings, separator: str | None = None) -> Conventions:
    return Conventions(settings.na, settings.as_written, settings.decimal, separator)


def rows_needed(settings: SourceSettings) -> int:
    return max(settings.header_row or 0, settings.first_row or 0) + 2 * LOOKED_AT


def find_layout(rows: Rows, settings: SourceSettings, where: str) -> Layout:
    """Skip titles and empty rows, and read the column names."""
    conventions = conventions_of(settings)
    rows = rows[: rows_needed(settings)]
    if not any(map(_filled, rows)):
        raise CnaError(f"{where} is empty. It needs a header row and a row for each case.")
    if settings.header_row is None:
        at = _header_row(rows, settings.first_row, conventions)
    elif settings.header_row <= len(rows) and _filled(rows[settings.header_row - 1]):
        at = settings.header_row - 1
    else:
        raise CnaError(
            f"Row {settings.header_row} of {where} is empty, so it is no header. Check {option('header_row')}."
        )
    headers = [" ".join(cell.split()) for cell in rows[at]]
    if _lacks_first_name(rows, at):
        headers.insert(0, "")

    if settings.first_row is not None:
        if settings.first_row <= at + 1:
            raise CnaError(f"The header of {where} is in row {at + 1}, so {option('first_row')} must be larger.")
        return Layout(settings.first_row - 1, headers)
    first_case = _after_headers(rows, at, conventions)
    if settings.header_row is None and _holds_data(headers):
        raise CnaError(
            f"{where} has no header that names every column: row {at + 1} holds data ({listing(headers, 3)}). "
            f"Put a name above each column, or pass {option('header_row', at + 1)} if those are the names."
        )
    if settings.header_row is None and first_case > at + 1:
        raise CnaError(
            f"Rows {at + 1} to {first_case} of {where} all look like headers. Say which one names the columns, as in "
            f"{option('header_row', at + 1)}. If row {at + 2} is a case, pass {option('first_row', at + 2)}."
        )
    return Layout(first_case, headers)


def _filled(row: Sequence[str]) -> set[int]:
    return {i for i, cell in enumerate(row) if cell.strip()}


def _header_row(rows: Rows, first_row: int | None, conventions: Conventions) -> int:
    """The first row that fills most columns. If it has gaps, it may be a title above a fuller header."""
    if len(rows[0]) == max(map(len, rows)) and all(map(str.strip, rows[0])) and rows[0]:
        return 0
    filled = [_filled(row) for row in rows[: max(LOOKED_AT, (first_row or 0) + 10)]]
    widest = max(map(len, filled))
    if not widest:
        return next(i for i, row in enumerate(rows) if _filled(row))
    first = next(i for i, cells in enumerate(filled) if 2 * len(cells) > widest or _names_all_but_first(cells, widest))
    if filled[first] >= set(range(1, widest)):
        return first
    above_data = range(first + 1, min(len(filled), first_row - 1 if first_row else len(filled)))
    fuller = next((i for i in above_data if filled[first] < filled[i]), None)
    if fuller is None or any(map(_is_value, rows[fuller])):
        return first
    row, below = rows[fuller], rows[fuller + 1 :]
    recurs = any(cell == other for data in below for cell, other in zip(row, data, strict=False) if cell.strip())
    is_set_apart = not all(filled[first:fuller]) and not recurs
    return fuller if is_set_apart or _is_header(row, below, conventions) else first


def _names_all_but_first(cells: set[int], widest: int) -> bool:
    return widest == 2 and cells == {1}


def _holds_data(headers: list[str]) -> bool:
    named = [header for header in headers if header]
    values = [header for header in named if _is_value(header)]
    has_scores = any(re.fullmatch(r"[01]([.,]\d*)?|yes|no|true|false", folded(value)) for value in values)
    return 2 * len(values) > len(named) and has_scores


def _lacks_first_name(rows: Rows, at: int) -> bool:
    """R's write.table leaves out the cell above the row names, so its header is one short."""
    header, below = rows[at], [row for row in rows[at + 1 : at + 30] if row]
    return (
        len(header) > 1
        and all(cell.strip() and not is_number(cell) for cell in header)
        and all(len(row) == len(header) + 1 for row in below)
        and any(row[-1].strip() for row in below)
        and len({row[0] for row in below}) == len(below) > 2
    )


def _after_headers(rows: Rows, header: int, conventions: Conventions) -> int:
    """The row after the last one that is unlike the data below it."""
    block = []
    for i in range(header + 1, min(len(rows), header + MOST_HEADER_ROWS)):
        if any(map(_is_value, rows[i])):
            break
        block.append(i)
    for i in reversed(block):
        if _is_header(rows[i], rows[i + 1 :], conventions):
            above = (j for j in block if j < i and _filled(rows[j]))
            if all(_is_header(rows[j], rows[i + 1 :], conventions) for j in above):
                return i + 1
    return header + 1


def _is_header(row: Sequence[str], below: Rows, conventions: Conventions) -> bool:
    """Whether a row has words above numbers, or words that no column of a few repeated answers has again."""
    above_values = foreign = familiar = 0
    words = [folded(cell) for cell in row if not conventions.is_blank(cell)]
    for i, cell in enumerate(row):
        if conventions.is_blank(cell):
            continue
        column = Counter(folded(other[i]) for other in below if len(other) > i and not conventions.is_blank(other[i]))
        if folded(cell) in column:
            familiar += len(column) > 1  # a tick box repeats the answer that heads it
        elif 2 * sum(count for text, count in column.items() if _is_value(text)) > column.total():
            above_values += 1
        elif column.total() >= max(6, 2 * len(column)):
            foreign += 1
    if above_values:
        return above_values + foreign > familiar
    repeats_a_word = len(set(words)) < len(words)
    return not familiar and foreign >= (2 if repeats_a_word else 4)


def _is_value(cell: str) -> bool:
    return is_number(cell) or folded(cell) in ("yes", "no", "true", "false")
