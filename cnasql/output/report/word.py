"""A manuscript as a Word document. Its looks come from named styles, so a journal's template can replace them."""

import io
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import qn
from docx.shared import Inches, Pt, RGBColor

from cnasql.output.markup import legible
from cnasql.output.report.blocks import Block, Bullets, Figure, Heading, Listing, Manuscript, Paragraph, Table
from cnasql.output.report.word_tables import TABLE_STYLE, table_xml

MARGIN, TEXT_WIDTH, TALLEST_FIGURE = 1.1, 6.3, 7.5
"""In inches. The text fits A4 as well as Letter."""
FONT, FIXED_FONT = "Arial", "Courier New"

STYLES: dict[str, dict[str, Any]] = {
    "Normal": {"size": 10.5, "after": 0},
    "Body Text": {"size": 10.5, "after": 8, "line_spacing": 1.15},
    "Title": {"size": 20, "after": 12, "bold": True},
    "Heading 1": {"size": 14, "before": 18, "after": 6},
    "Heading 2": {"size": 11.5, "before": 14, "after": 4},
    "List Bullet": {"size": 10.5, "after": 8, "line_spacing": 1.15},
    "Caption": {"size": 9.5, "before": 8, "after": 4, "bold": False},
    "Formula": {"size": 10, "after": 10, "font": FIXED_FONT, "bold": True, "alignment": WD_ALIGN_PARAGRAPH.CENTER},
    "Figure": {"size": 10.5, "before": 8, "alignment": WD_ALIGN_PARAGRAPH.CENTER, "keep_with_next": True},
    "Table Text": {"size": 8.5, "before": 1, "after": 1},
    "Table Note": {"size": 8, "before": 3, "after": 10},
    "Bibliography": {"size": 10, "after": 4, "left_indent": Inches(0.3), "first_line_indent": Inches(-0.3)},
    "Code": {"size": 8.5, "after": 8, "font": FIXED_FONT},
}
PARAGRAPH_STYLES = {"body": "Body Text", "formula": "Formula", "reference": "Bibliography"}


def as_word(paper: Manuscript) -> bytes:
    document = docx.Document()
    _set_up(document, legible(paper.title))
    document.add_paragraph(legible(paper.title), "Title")
    for block, following in pairwise([*paper.blocks, None]):
        if isinstance(block, Paragraph) and isinstance(following, Table | Bullets):
            _add_paragraph(document, block).paragraph_format.keep_with_next = True
        elif block is not None:
            _add(document, block)
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()


def _set_up(document: Any, title: str) -> None:
    properties = document.core_properties
    properties.title, properties.author, properties.comments = title[:255], "", ""
    properties.created = properties.modified = datetime.now(UTC)
    for name, look in STYLES.items():
        _define_style(document, name, **look)
    document.styles.element.append(parse_xml(TABLE_STYLE))
    for setting in document.settings.element.xpath("w:compat/w:compatSetting[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")  # or Word opens it in compatibility mode
    section = document.sections[0]
    section.left_margin = section.right_margin = Inches(MARGIN)
    footer = section.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    _add_field(footer, "PAGE", "1")


def _define_style(
    document: Any,
    name: str,
    size: float,
    before: float = 0,
    after: float = 0,
    font: str = FONT,
    bold: bool | None = None,
    **layout: Any,
) -> None:
    styles = document.styles
    if name not in styles:
        styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
    style = styles[name]
    for theme_font in style.element.xpath("w:rPr/w:rFonts"):
        theme_font.getparent().remove(theme_font)
    style.font.name, style.font.size, style.font.color.rgb = font, Pt(size), RGBColor(0, 0, 0)
    if bold is not None:
        style.font.bold = bold
    for key, value in ({"space_before": Pt(before), "space_after": Pt(after), "line_spacing": 1.0} | layout).items():
        setattr(style.paragraph_format, key, value)


def _add(document: Any, block: Block) -> None:
    match block:
        case Heading(text, level, new_page):
            document.add_heading(legible(text), level).paragraph_format.page_break_before = new_page or None
        case Paragraph():
            _add_paragraph(document, block)
        case Bullets(items):
            for item in items:
                document.add_paragraph(legible(item), "List Bullet")
        case Table(number, _, caption, grid, note):
            heading = _add_caption(document, "Table", number, caption)
            heading.paragraph_format.keep_with_next = True
            heading._p.addnext(parse_xml(table_xml(grid, TEXT_WIDTH)))
            document.add_paragraph(legible(note), "Table Note")
        case Figure(number, caption, drawing):
            width, height = drawing.inches
            scale = min(1, TEXT_WIDTH / width, TALLEST_FIGURE / height)
            run = document.add_paragraph(style="Figure").add_run()
            picture = run.add_picture(io.BytesIO(drawing.image("png")), Inches(scale * width))
            picture._inline.docPr.set("descr", legible(caption))
            _add_caption(document, "Figure", number, caption)
        case Listing(text, folded_as) if not folded_as:
            document.add_paragraph(legible(text), "Code")


def _add_paragraph(document: Any, paragraph: Paragraph) -> Any:
    return document.add_paragraph(legible(paragraph.text), PARAGRAPH_STYLES[paragraph.style])


def _add_caption(document: Any, kind: str, number: int, text: str) -> Any:
    """The number is a field, so Word can renumber it and refer to it."""
    caption = document.add_paragraph(style="Caption")
    caption.add_run(f"{kind} ", "Strong")
    _add_field(caption, rf"SEQ {kind} \* ARABIC", str(number), "Strong")
    caption.add_run(". ", "Strong")
    caption.add_run(legible(text))
    return caption


def _add_field(paragraph: Any, instruction: str, shown: str, style: str | None = None) -> None:
    def mark(kind: str) -> None:
        paragraph.add_run(style=style)._r.append(OxmlElement("w:fldChar", {qn("w:fldCharType"): kind}))

    code = OxmlElement("w:instrText")
    code.text = instruction
    mark("begin")
    paragraph.add_run(style=style)._r.append(code)
    mark("separate")
    paragraph.add_run(shown, style)
    mark("end")
