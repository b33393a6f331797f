"""A document as aligned plain text.

Rich's tables are not used here: they take about 50 µs a cell against 0.5 µs, and importing them adds a fifth to a
command's time.
"""

import pyarrow as pa

from cnasql import terminal
from cnasql.output.document import Document, cell_texts, is_numeric

LONG = 72
"""A text column wider than this goes last, so that wrapping in a terminal does not scatter the numbers."""


def aligned(table: pa.Table) -> str:
    columns = [_padded(name, values) for name, values in zip(table.column_names, table.columns, strict=True)]
    columns.sort(key=lambda cells: terminal.width(cells[0]) > LONG)
    return "\n".join("  " + "  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _padded(name: str, values: pa.ChunkedArray) -> list[str]:
    """A column's cells at one width, with numbers to the right."""
    cells = [cell.replace("\n", " ") for cell in (name, *cell_texts(values))]
    widths = list(map(terminal.width, cells))
    widest = max(widths)
    gaps = (" " * (widest - width) for width in widths)
    if is_numeric(values):
        return [gap + cell for cell, gap in zip(cells, gaps, strict=True)]
    return [cell + gap for cell, gap in zip(cells, gaps, strict=True)]


def as_text(document: Document) -> str:
    width = max((len(label) for label, _ in document.header), default=0)
    blocks = ["\n".join(f"{label:<{width}}  {text}" for label, text in document.header)]
    for title, table, text in document.sections:
        lines = [
            title,
            aligned(table) if table is not None and len(table) else "",
            *(f"  {line}" for line in text.splitlines()),
        ]
        blocks.append("\n".join(filter(None, lines)))
    return terminal.printable("\n\n".join(filter(None, blocks)))
