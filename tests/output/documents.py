"""Reports read back, and the analyses that tests write up."""

from html.parser import HTMLParser
from typing import NamedTuple

import docx
from awkward import AWKWARD, awkward_table
from docx.table import Table
from support import CLINICS, DATA

import cnasql

ANALYSES = {
    "crisp": (lambda: CLINICS, {"outcome": "ADOPTED", "con": 0.85, "cov": 0.85}),
    "fuzzy": (awkward_table, {"outcome": AWKWARD[3], "con": 0.85, "cov": 0.85}),
    "multi-value": (lambda: DATA / "schools.csv", {"outcome": "improved=1", "thresholds": [0.85, 0.95]}),
    "chain": (lambda: DATA / "chain.csv", {"outcome": ["D", "F"], "ordering": "D < F", "con": 1}),
    "empty": (lambda: CLINICS, {"outcome": "RURAL", "cov": 1}),
    "large": (lambda: cnasql.simulate("A*b + C <-> Y", kind="fuzzy", rows=6000, noise=0.1), {"outcome": "Y"}),
}


class Read(NamedTuple):
    paragraphs: list[str]
    tables: dict[str, list[list[str]]]
    """By caption."""

    @property
    def text(self):
        return "\n".join([*self.paragraphs, *(cell for rows in self.tables.values() for row in rows for cell in row)])

    def table(self, words):
        """The rows of the one table whose caption has these words, as records."""
        ((header, *rows),) = (rows for caption, rows in self.tables.items() if words in caption)
        return [dict(zip(header, row, strict=True)) for row in rows]

    @property
    def analysis_file(self):
        return next(text for text in self.paragraphs if text.startswith("source = "))


def read_word(path):
    found = Read([], {})
    for block in docx.Document(path).iter_inner_content():
        if isinstance(block, Table):
            found.tables[found.paragraphs[-1]] = [[cell.text for cell in row.cells] for row in block.rows]
        elif block.text:
            found.paragraphs.append(block.text)
    return found


class _Page(HTMLParser):
    BLOCKS = ("h1", "h2", "h3", "p", "li", "figcaption", "pre")

    def __init__(self):
        super().__init__()
        self.found, self.text, self.folded = Read([], {}), "", False

    def handle_starttag(self, tag, attributes):
        self.folded |= tag == "details"
        if tag in (*self.BLOCKS, "td", "th"):
            self.text = ""
        elif tag == "table":
            self.rows = self.found.tables[self.found.paragraphs[-1]] = []
        elif tag == "tr":
            self.rows.append([])

    def handle_data(self, data):
        self.text += data

    def handle_endtag(self, tag):
        if tag in self.BLOCKS and not self.folded:
            self.found.paragraphs.append(self.text)
        elif tag in ("td", "th"):
            self.rows[-1].append(self.text)


def read_page(path):
    page = _Page()
    page.feed(path.read_text(encoding="utf-8"))
    return page.found
