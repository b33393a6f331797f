"""The files of the write-up. They are made in memory, and handed to the browser."""

from pathlib import Path
from typing import NamedTuple

from cnasql import api
from cnasql.app import questions
from cnasql.app.draft import Draft
from cnasql.app.folders import plain_name
from cnasql.app.questions import Question
from cnasql.dataset.dataset import Dataset
from cnasql.methods.report.method import report
from cnasql.output.report.writing import report_files
from cnasql.settings.report import ReportSettings


class Download(NamedTuple):
    name: str
    content: bytes


class Offer(NamedTuple):
    title: str
    about: str
    suffix: str
    needs_model: bool = False


OFFERS = {
    "docx": Offer("Word report", "The model in words, tables, figures and a methods section, to edit.", ".docx"),
    "html": Offer("Web page", "The same report as one file, to read or send.", ".html"),
    "xlsx": Offer("Tables", "The report's tables as a workbook, with their colours.", "-tables.xlsx"),
    "zip": Offer("Figures and all else", "PNG, PDF and SVG figures, and a script to check the result in R.", ".zip"),
    "model": Offer("Model", "With its calibration, to predict new cases.", "-model.json", True),
    "sql": Offer("SQL", "A query that scores each case where the data live.", ".sql", True),
}


def file_name(draft: Draft, suffix: str) -> str:
    return Path(plain_name(Path(draft.file).name if draft.file else draft.title)).stem + suffix


def question(draft: Draft, kind: str, formula: str | None) -> Question:
    offer = OFFERS[kind]
    name, label = file_name(draft, offer.suffix), f"Writing {offer.title}"
    if offer.needs_model:
        assert formula is not None
        solution = questions.about_model(draft, "solution", label, "extra", formula)

        def model_file(dataset: Dataset) -> Download:
            model = solution.answer(dataset).model
            text = model.as_json() if kind == "model" else api.to_sql(model, dataset) + "\n"
            return Download(name, text.encode())

        return Question(kind, label, "extra", [solution.depends_on, name], model_file)

    options = questions.options_for(draft, "report", method=draft.method)
    # As if it lay beside the data, a report names them without the path, which may hold the user's name.
    target = Path(name) if draft.is_remote else Path(draft.source or "").with_name(name)

    def report_file(dataset: Dataset) -> Download:
        return Download(name, report_files(report(dataset, ReportSettings.read(options)), target)[name])

    return Question(kind, label, "extra", [options, name], report_file)
