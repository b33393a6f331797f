"""A `Report` as the file that its suffix asks for."""

import io
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from cnasql.errors import CnaError
from cnasql.output.drawing import IMAGE_FORMATS
from cnasql.output.files import all_or_none, replacing
from cnasql.output.report.appendix import write_appendix
from cnasql.output.report.blocks import Manuscript
from cnasql.output.report.findings import write_results
from cnasql.output.report.methods import write_methods
from cnasql.output.report.r_check import RCheck
from cnasql.output.report.references import write_references
from cnasql.output.report.reproducing import analysis_file, write_reproduction
from cnasql.output.report.summary import write_summary
from cnasql.output.report.telling import Teller
from cnasql.output.workbooks import Sheet, workbook
from cnasql.results.report import LeftOut, Replication, Report
from cnasql.settings.report import IN_REPORTS
from cnasql.spelling import option, spelt_by

SUFFIXES = (".docx", ".html", ".htm", ".xlsx", ".r", ".zip")


def report_path(output: str) -> Path:
    target = Path(output).expanduser()
    if target.suffix.lower() not in SUFFIXES:
        raise CnaError(
            f"A report is a Word or an HTML file. Name it {target.stem or 'report'}.docx or {target.stem or 'report'}"
            ".html; or end it in .xlsx for its tables, .R for a check in R, or .zip for all of these and the figures."
        )
    return target


def write_report(report: Report, target: Path) -> None:
    with all_or_none():
        for name, content in report_files(report, target).items():
            with replacing(target.with_name(name), report.files) as draft:
                draft.write_bytes(content)


def manuscript(report: Report, folder: Path) -> Manuscript:
    with spelt_by(IN_REPORTS):
        teller = Teller(report)
        write_summary(teller)
        write_methods(teller)
        if report.solution:
            write_results(teller, report.solution)
        write_references(teller.paper)
        write_appendix(teller)
        write_reproduction(teller.paper, report, folder)
    return teller.paper


def report_files(report: Report, target: Path) -> dict[str, bytes]:
    """The content of each file, by its name. All but an R script, which has its data beside it, are one file."""
    suffix = target.suffix.lower()
    if suffix == ".r":
        if not isinstance(report.replication, Replication):
            raise CnaError(f"There is no script for R. {_why_no_script(report.replication)}")
        return _r_files(report.replication, target.name, f"{target.stem}-data.csv")
    paper = manuscript(report, target.parent)
    if suffix != ".zip":
        return {target.name: _rendered(paper, suffix)}
    content = io.BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED) as archive:
        for name, member in _bundle(report, paper, target.parent):
            archive.writestr(name, member)
    return {target.name: content.getvalue()}


def _rendered(paper: Manuscript, suffix: str) -> bytes:
    """Each format loads only its own library."""
    if suffix == ".docx":
        from cnasql.output.report.word import as_word

        return as_word(paper)
    if suffix == ".xlsx":
        return workbook(_sheets(paper))
    from cnasql.output.report.page import as_page

    return as_page(paper)


def _sheets(paper: Manuscript) -> dict[str, Sheet]:
    """The solution table comes first. In a chain, each outcome's tables are numbered."""
    sheets, seen = {}, Counter[str]()
    for table in sorted(paper.tables, key=lambda table: table.name != "solution"):
        seen[table.name] += 1
        name = table.name if seen[table.name] == 1 else f"{table.name} {seen[table.name]}"
        sheets[name] = Sheet(f"Table {table.number}. {table.caption}", table.grid, table.note)
    return sheets


def _r_files(replication: Replication, script: str, data: str) -> dict[str, bytes]:
    check = RCheck(replication)
    return {script: check.script(data).encode(), data: check.data()}


def _why_no_script(part: LeftOut | None) -> str:
    too_long = (
        f"The standard analysis would take too long. Name fewer {option('factors')}, or raise {option('budget')}."
    )
    return part.refusal if part and part.refusal else too_long


def _bundle(report: Report, paper: Manuscript, folder: Path) -> Iterator[tuple[str, bytes]]:
    for name in ("report.docx", "report.html", "tables.xlsx"):
        yield name, _rendered(paper, Path(name).suffix)
    yield "analysis.toml", analysis_file(report, folder).encode()
    for name, figure in report.solution.figures.items() if report.solution else ():
        for form in IMAGE_FORMATS:
            yield f"figures/{name}.{form}", figure.image(form)
    if isinstance(report.replication, Replication):
        yield from _r_files(report.replication, "check.R", "check-data.csv").items()
    else:
        yield (
            "no-check-in-R.txt",
            b"R cannot repeat this analysis. Write the report to a file that ends in .R to see why.\n",
        )
