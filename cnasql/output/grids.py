"""A table as it is printed: texts, with the colours and emphasis that HTML, Word, xlsx and figures all show."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from cnasql.output.document import UNKNOWN
from cnasql.wording import amount

PATH_FILLS = ("A6CEE8", "F5D28E", "97D8C4", "E8C0D6", "F7F2A8", "EDB594", "CDE8F8", "C9C9C9")
"""Tints of Okabe and Ito's colours. No table relies on them: a path also has its number, and its cells are bold."""
DEVIANT_FILL = "4B5563"
"""Dark, with white text, so that it stands out in grey."""

NO_BREAK = "\N{NO-BREAK SPACE}"
PRESENT, ABSENT = "●", "○"


class Cell(NamedTuple):
    text: str
    number: float | None = None
    """What a worksheet holds in place of the text."""
    fill: str | None = None
    bold: bool = False

    @property
    def ink(self) -> str:
        return "FFFFFF" if self.fill == DEVIANT_FILL else "000000"


class Grid(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    aligned: str
    """l, c or r for each column."""
    rules: Sequence[int] = ()
    """The rows that have a line above them."""


def path_fill(position: int) -> str:
    return PATH_FILLS[position % len(PATH_FILLS)]


def measure_cell(value: float | None) -> Cell:
    if value is None or math.isnan(value):
        return Cell(UNKNOWN)
    return Cell(f"{value:.3f}", float(value))


def count_cell(cases: float) -> Cell:
    return Cell(amount(cases), float(cases))


def deviant(cell: Cell) -> Cell:
    return cell._replace(fill=DEVIANT_FILL, bold=True)
