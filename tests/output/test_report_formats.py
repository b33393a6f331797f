"""One manuscript as Word, HTML, xlsx and zip. Users' text stays text in each."""

import io
from zipfile import ZipFile

import docx
import openpyxl
import pyarrow as pa
import pytest
from awkward import AWKWARD, awkward_table
from documents import ANALYSES, read_page, read_word
from PIL import Image
from support import CLINICS

import cnasql
from cnasql.output.grids import DEVIANT_FILL, PATH_FILLS


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    path = cnasql.report(awkward_table(), AWKWARD[3], folder / "all.zip", con=0.85, cov=0.85, title="<i>&</i>")
    ZipFile(path).extractall(folder)
    return folder


def test_word_and_html_say_the_same(bundle):
    read = read_word(bundle / "report.docx")
    assert read == read_page(bundle / "report.html")
    assert all(text in read.text for text in [*AWKWARD, "=cmd|<i>3</i>", "<i>&</i>"])


def test_word_gets_styles_numbered_captions_and_figures_for_print(bundle):
    document = docx.Document(bundle / "report.docx")
    styles = [paragraph.style.name for paragraph in document.paragraphs]
    assert {"Title", "Heading 1", "Heading 2", "Body Text", "Bibliography"} <= set(styles) and "Normal" not in styles
    fields = [code.text.split()[1] for code in document.element.xpath("//w:instrText")]
    assert (fields.count("Table"), fields.count("Figure")) == (len(document.tables), len(document.inline_shapes))
    assert styles.count("Caption") == len(fields)
    assert all(table.style.name == "Report Table" and table._tbl.xpath(".//w:tblHeader") for table in document.tables)
    assert PATH_FILLS[0] in document.element.xpath("//w:shd/@w:fill")
    for shape in document.inline_shapes:
        image = document.part.related_parts[shape._inline.graphic.graphicData.pic.blipFill.blip.embed].blob
        assert Image.open(io.BytesIO(image)).width / shape.width.inches > 299


def test_the_workbook_holds_the_tables_as_text_and_numbers(bundle):
    book, read = openpyxl.load_workbook(bundle / "tables.xlsx"), read_word(bundle / "report.docx")
    assert len(book.sheetnames) == len(read.tables) and book.sheetnames[0] == "solution"
    assert {cell.data_type for sheet in book for row in sheet.iter_rows() for cell in row} == {"s", "n"}
    assert [cell.value for cell in book["solution"]["A"][1:41]] == [row["Case"] for row in read.table("Solution table")]
    assert f"{book['paths']['C2'].value:.3f}" == read.table("fit of each path")[0]["Consistency"]


def test_the_bundle_has_each_figure_in_each_format(bundle):
    expected = {f"{name}.{form}" for name in ("solution", "paths", "xy", "graph") for form in ("svg", "png", "pdf")}
    assert {path.name for path in (bundle / "figures").iterdir()} == expected
    assert all((bundle / name).exists() for name in ("analysis.toml", "check.R", "check-data.csv"))


def test_colours_survive_grey_printing():
    def grey(colour):
        return Image.new("RGB", (1, 1), f"#{colour}").convert("L").getpixel((0, 0))

    assert all(170 < grey(fill) < 240 for fill in PATH_FILLS) and grey(DEVIANT_FILL) < 100


def test_characters_that_xml_forbids_do_not_break_a_document(tmp_path):
    table = pa.table({"case": ["a\x01", "b\uffff", "c", "d"], "A\x0b": [0, 1, 0, 1], "Y": [0, 1, 0, 1]})
    path = cnasql.report(table, "Y", tmp_path / "paper.docx", con=1, title="\x02")
    assert "a\\x01" in read_word(path).text


def test_an_unknown_suffix_is_refused_with_the_choices(tmp_path):
    with pytest.raises(cnasql.CnaError, match=r"paper\.docx"):
        cnasql.report(CLINICS, "ADOPTED", tmp_path / "paper.pdf")


@pytest.mark.parametrize("name", ANALYSES)
def test_the_report_in_a_browser(name, browser, tmp_path):
    source, options = ANALYSES[name]
    path = cnasql.report(source(), output=tmp_path / "report.html", **options)
    page, requests, errors = browser.new_page(viewport={"width": 1100, "height": 800}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(path.as_uri())

    assert (requests, errors) == ([path.as_uri()], [])
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.locator("script, b, i").count() == 0
    assert ("No model was found" in page.inner_text("body")) == (name == "empty")
    boxes = [svg.bounding_box() for svg in page.locator("figure > svg").all()]
    assert bool(boxes) == (name != "empty") and all(box["width"] > 100 and box["height"] > 40 for box in boxes)
    assert ("membership in the model" in page.text_content("body")) == (name in ("fuzzy", "large"))
    overflowing = (
        "[...document.querySelectorAll('rect[rx] + text')].filter(t => t.getBBox().width > "
        "t.previousSibling.getBBox().width).length"
    )
    assert page.evaluate(overflowing) == 0
