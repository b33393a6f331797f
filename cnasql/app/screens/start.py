"""Where the data come from: a dropped file, an example, a path or a database."""

from typing import Any

from cnasql.app.folders import UPLOAD_BYTES
from cnasql.app.screens.page import Page

EXAMPLES = {
    "clinics": ("Clinics", "80 clinics with yes-or-no factors. Which adopted a new practice?"),
    "districts": ("Districts", "60 districts with raw numbers, made into fuzzy factors."),
    "schools": ("Schools", "90 schools with text answers such as small, medium and large."),
    "chain": ("A causal chain", "Ideal data in which one outcome causes another."),
}
DATABASES = {
    "postgresql": "PostgreSQL",
    "mysql": "MySQL or MariaDB",
    "redshift": "Redshift",
    "clickhouse": "ClickHouse",
}


def values(page: Page) -> dict[str, Any]:
    keeps_settings = "keep" in page.view and page.draft.source is not None
    return {"examples": EXAMPLES, "databases": DATABASES, "megabytes": UPLOAD_BYTES // 10**6, "keep": keeps_settings}
