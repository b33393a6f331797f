"""The last part of a report: the analysis file that gives it again."""

import os
import re
from pathlib import Path

from cnasql.output.analysis_text import analysis_text
from cnasql.output.report.blocks import Listing, Manuscript
from cnasql.results.report import Report
from cnasql.settings.report import IN_REPORTS, ReportSettings

LONGEST_SQL = 50_000

_PASSWORD = re.compile(r"""(?i)\b((?:password|passwd|pwd)=)[^\s;&'"]+|(://[^\s/:@'"]*:)[^\s'"]*(?=@)""")


def without_passwords(sql: str) -> str:
    """A user's SQL may hold a connection string.

    >>> without_passwords("postgres_scan('host=db password=pw', 'postgresql://ann:pw@db')")
    "postgres_scan('host=db password=***', 'postgresql://ann:***@db')"
    """
    return _PASSWORD.sub(lambda match: f"{match[1] or match[2]}***", sql)


def has_source(report: Report) -> bool:
    """Whether a file can name the data, as it cannot name a table in memory or an open connection."""
    origin = report.data.origin
    return "://" in origin or (bool(report.files) and not origin.startswith("a DuckDB"))


def analysis_file(report: Report, folder: Path) -> str:
    """Files within `folder`, where the report goes, are named from there."""
    settings = report.settings
    sql = {name: without_passwords(text) for name in ("query", "where") if (text := getattr(settings, name))}
    source = report.data.origin if has_source(report) else str(folder / "data.csv")
    return analysis_text(source, settings.to(ReportSettings, **sql), folder)


def write_reproduction(paper: Manuscript, report: Report, folder: Path) -> None:
    paper.heading("Reproducing this report", 2)
    paper.say(
        f"Save these settings as analysis.toml beside this report, and run {IN_REPORTS.command('report')}.",
        "" if has_source(report) else f"The data were {report.data.origin}, so first let source name a copy of them.",
        "An output file that ends in .R gets the calibrated data and a script that repeats the standard analysis with "
        "the R packages cna and frscore.",
    )
    paper.blocks.append(Listing(analysis_file(report, folder).strip()))
    sql = without_passwords(report.sql)
    for file in report.files:
        sql = sql.replace(file, os.path.basename(file))
    paper.blocks.append(Listing(sql if len(sql) <= LONGEST_SQL else sql[:LONGEST_SQL] + " …", "The SQL for the cases"))
