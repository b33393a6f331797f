"""The report as a list of blocks, which HTML and Word both render. No text holds markup, so users' text stays text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from cnasql.output.drawing import Drawing
from cnasql.output.grids import Grid


class Heading(NamedTuple):
    text: str
    level: int = 1
    new_page: bool = False


class Paragraph(NamedTuple):
    text: str
    style: Literal["body", "formula", "reference"] = "body"


class Bullets(NamedTuple):
    items: Sequence[str]


class Table(NamedTuple):
    number: int
    name: str
    """A word for it, as the name of a worksheet."""
    caption: str
    grid: Grid
    note: str


class Figure(NamedTuple):
    number: int
    caption: str
    drawing: Drawing


class Listing(NamedTuple):
    text: str
    folded_as: str = ""
    """The title of one that is too long for print. A page shows it on request, and Word not at all."""


Block = Heading | Paragraph | Bullets | Table | Figure | Listing


@dataclass
class Manuscript:
    """It numbers its tables and figures, and keeps track of what is cited."""

    title: str
    blocks: list[Block] = field(default_factory=list)
    cited: set[str] = field(default_factory=set)

    def heading(self, text: str, level: int = 1, new_page: bool = False) -> None:
        self.blocks.append(Heading(text, level, new_page))

    def say(self, *sentences: str) -> None:
        """One paragraph. Empty sentences are skipped."""
        if any(sentences):
            self.blocks.append(Paragraph(" ".join(filter(None, sentences))))

    def formula(self, text: str) -> None:
        self.blocks.append(Paragraph(text, "formula"))

    def table(self, name: str, caption: str, grid: Grid, *note: str) -> None:
        self.blocks.append(Table(len(self.tables) + 1, name, caption, grid, " ".join(filter(None, note))))

    def figure(self, caption: str, drawing: Drawing) -> None:
        self.blocks.append(Figure(1 + sum(isinstance(block, Figure) for block in self.blocks), caption, drawing))

    @property
    def tables(self) -> list[Table]:
        return [block for block in self.blocks if isinstance(block, Table)]

    @property
    def next_table(self) -> str:
        return f"Table {len(self.tables) + 1}"
