"""A manuscript as one HTML page. Jinja escapes everything but the tables and drawings, which escape their own text."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from cnasql.output.markup import html_grid, legible
from cnasql.output.report.blocks import Manuscript


def as_page(paper: Manuscript) -> bytes:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(files("cnasql.output.report").joinpath("page.html").read_text(encoding="utf-8"))
    blocks = [(type(block).__name__, block) for block in paper.blocks]
    return legible(template.render(title=paper.title, blocks=blocks, html_grid=html_grid)).encode()
