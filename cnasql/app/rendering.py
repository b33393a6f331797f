"""A screen as HTML. Templates escape all that they are given, so users' text stays text."""

import base64
import json
from functools import partial
from typing import Any
from urllib.parse import urlencode

import pyarrow as pa
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from cnasql.app import words
from cnasql.app.fields import field_for, screen_of
from cnasql.app.folders import UPLOAD_BYTES
from cnasql.app.jobs import explained
from cnasql.app.screens import SCREENS, STEPS
from cnasql.app.screens.page import Page, role_arguments
from cnasql.measures import LONG_NAMES
from cnasql.output.document import UNKNOWN
from cnasql.output.grids import path_fill
from cnasql.output.markup import html_grid, html_table
from cnasql.wording import amount


def _image(svg: str) -> str:
    """A picture's address. As an image, an SVG can run nothing and load nothing."""
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def _score(value: float | None) -> str:
    return UNKNOWN if value is None or value != value else f"{value:.2f}"


def _table(table: pa.Table, most: int = 200) -> Markup:
    titles = [name.replace("_", " ") for name in table.column_names]
    return Markup(html_table(table[:most].rename_columns(titles)))


def _act(action: str, /, **arguments: Any) -> Markup:
    """The attributes that make a control send an action. A field adds its `value`, and a form its fields."""
    return Markup('data-act="{}" data-arguments="{}"').format(action, json.dumps(arguments))


_templates = Environment(
    loader=PackageLoader("cnasql.app"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {
    "image": _image,
    "score": _score,
    "amount": amount,
    "number": lambda value: f"{value:.10g}",
    "table": _table,
    "grid": lambda grid: Markup(html_grid(grid)),
}
_templates.globals |= {
    "act": _act,
    "words": words,
    "screen_of": screen_of,
    "role_arguments": role_arguments,
    "path_fill": path_fill,
    "upload_limit": UPLOAD_BYTES,
    "steps": STEPS,
    "measure_names": LONG_NAMES,
    "link": lambda screen, **view: f"{screen}?{urlencode(view)}" if view else screen,
}


class Rendering:
    """A screen with its questions asked. Its HTML is made only once it is clear which answers are in.

    A screen that fails still has its frame, since a restart would only come back to the same draft.
    """

    def __init__(self, page: Page, name: str) -> None:
        self.page = page
        if page.draft.source is None:
            name = "start"
        elif page.bench.unseen_risks and name != "start":
            name = "review"
        self._name, self._title = name, SCREENS[name].title if name in SCREENS else "Review"
        try:
            self._values = SCREENS[name].values(page) if name in SCREENS else {}
        except Exception as failure:
            self._fail(failure)

    def html(self, template: str) -> str:
        try:
            return self._filled(template)
        except Exception as failure:
            self._fail(failure)
            return self._filled(template)

    def _fail(self, failure: Exception) -> None:
        self._name, self._values = "failure", {"reason": explained(failure)}

    def _filled(self, template: str) -> str:
        page = self.page
        common: dict[str, Any] = {
            "page": page,
            "bench": page.bench,
            "draft": page.draft,
            "screen": self._name,
            "title": self._title,
            "field_for": partial(field_for, page.draft),
        }
        return _templates.get_template(template).render(common | self._values)
