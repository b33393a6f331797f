"""A grid as a Word table.

It is written as XML, because python-docx has no calls for shading, a cell's borders or a header row that repeats.
"""

from html import escape

import numpy as np
from docx.oxml.ns import nsdecls

from cnasql.output.grids import ABSENT, PRESENT, Cell, Grid
from cnasql.output.markup import legible
from cnasql.terminal import width

TWIPS_AN_INCH = 1440
CHARACTER, CAPITAL, PADDING = 98, 128, 150
"""Widths in twips, at the size of the style Table Text."""
LONGEST_WORD, SHORT_TITLE = 22, 7
"""In characters. A longer word may be broken, and a short title is not."""
KEPT_TOGETHER = 20
"""A table of up to so many rows is not split across pages."""

SIDES = {"l": "left", "c": "center", "r": "right"}
_LINE = 'w:val="single" w:sz="6" w:space="0" w:color="000000"'

TABLE_STYLE = f"""<w:style {nsdecls("w")} w:type="table" w:customStyle="1" w:styleId="ReportTable">
<w:name w:val="Report Table"/><w:basedOn w:val="TableNormal"/>
<w:tblPr><w:tblBorders><w:top {_LINE}/><w:bottom {_LINE}/></w:tblBorders>
<w:tblCellMar><w:left w:w="60" w:type="dxa"/><w:right w:w="60" w:type="dxa"/></w:tblCellMar></w:tblPr>
</w:style>"""


def table_xml(grid: Grid, inches: float) -> str:
    widths, turned = _layout(grid, inches * TWIPS_AN_INCH)
    titles = [
        _cell(Cell(title, bold=True), size, "left" if turn else SIDES[side], "bottom", keep=True, turned=turn)
        for title, size, side, turn in zip(grid.header, widths, grid.aligned, turned, strict=True)
    ]
    tallest = max((_twips(title) for title, turn in zip(grid.header, turned, strict=True) if turn), default=0)
    height = f'<w:trHeight w:val="{min(tallest, 2 * TWIPS_AN_INCH)}"/>' if tallest else ""
    rows = [f"<w:tr><w:trPr><w:cantSplit/>{height}<w:tblHeader/></w:trPr>{''.join(titles)}</w:tr>"]
    for i, row in enumerate(grid.rows):
        keep, rule = len(grid.rows) <= KEPT_TOGETHER or i == 0, "top" if i in grid.rules else None
        cells = (
            _cell(cell, size, SIDES[side], rule, keep)
            for cell, size, side in zip(row, widths, grid.aligned, strict=True)
        )
        rows.append(f"<w:tr><w:trPr><w:cantSplit/></w:trPr>{''.join(cells)}</w:tr>")
    columns = "".join(f'<w:gridCol w:w="{size}"/>' for size in widths)
    return (
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblStyle w:val="ReportTable"/><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f'<w:tblLayout w:type="fixed"/></w:tblPr><w:tblGrid>{columns}</w:tblGrid>{"".join(rows)}</w:tbl>'
    )


def _cell(cell: Cell, size: int, side: str, rule: str | None, keep: bool, turned: bool = False) -> str:
    """The elements stand in the order that the format prescribes."""
    frame = [f'<w:tcW w:w="{size}" w:type="dxa"/>']
    if rule:
        frame.append(f"<w:tcBorders><w:{rule} {_LINE}/></w:tcBorders>")
    if cell.fill:
        frame.append(f'<w:shd w:val="clear" w:color="auto" w:fill="{cell.fill}"/>')
    if turned:
        frame.append('<w:textDirection w:val="btLr"/>')
    frame.append(f'<w:vAlign w:val="{_height(rule, turned, side)}"/>')
    layout = f'<w:pStyle w:val="TableText"/>{"<w:keepNext/>" if keep else ""}<w:jc w:val="{side}"/>'
    look = ("<w:b/>" if cell.bold else "") + (f'<w:color w:val="{cell.ink}"/>' if cell.fill else "")
    if cell.text in (PRESENT, ABSENT):
        look += '<w:sz w:val="26"/>'
    text = f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{escape(legible(cell.text))}</w:t></w:r>'
    return f"<w:tc><w:tcPr>{''.join(frame)}</w:tcPr><w:p><w:pPr>{layout}</w:pPr>{text}</w:p></w:tc>"


def _height(rule: str | None, turned: bool, side: str) -> str:
    """Titles sit on their line, and prose starts at the top of its row."""
    if rule == "bottom" and not turned:
        return "bottom"
    return "top" if side == "left" and not turned else "center"


def _twips(text: str) -> int:
    capitals = sum(map(str.isupper, text))
    return CHARACTER * (width(text) - capitals) + CAPITAL * capitals + PADDING


def _longest_word(texts: list[str]) -> int:
    return max((_twips(word[:LONGEST_WORD]) for text in texts for word in text.split(" ")), default=PADDING)


def _layout(grid: Grid, room: float) -> tuple[list[int], list[bool]]:
    """Each column's width, and whether its title is turned on its side.

    A column needs room for its longest word, and would like room for its longest text. Where even the words do not fit,
    the titles of narrow columns are turned.
    """
    columns = [list({row[i].text for row in grid.rows}) for i in range(len(grid.header))]
    cells_need = np.array([max(_longest_word(texts), 2 * PADDING) for texts in columns])
    titles_need = np.array(
        [_twips(title) if len(title) <= SHORT_TITLE else _longest_word([title]) for title in grid.header]
    )
    is_crowded = np.maximum(cells_need, titles_need).sum() > room
    turned = is_crowded & (titles_need > cells_need)
    needed = np.where(turned, cells_need, np.maximum(cells_need, titles_need))
    wanted = np.maximum(needed, [max(map(_twips, texts), default=0) for texts in columns])
    if needed.sum() >= room:
        widths = needed * room / needed.sum()
    elif wanted.sum() <= room:
        widths = wanted * min(room / wanted.sum(), 1.4)
    else:
        appetite = np.sqrt(wanted - needed)  # so that a very long text does not starve the others
        widths = needed + np.minimum(wanted - needed, (room - needed.sum()) * appetite / appetite.sum())
        widths[np.argmax(wanted - widths)] += room - widths.sum()
    return widths.astype(int).tolist(), turned.tolist()
