"""Results that are one table. The public functions give the table itself, with the rest in its metadata."""

from collections.abc import Mapping

import pyarrow as pa

from cnasql.results.analysis import Question
from cnasql.results.result import Result, value
from cnasql.settings.inspecting import DiagnoseSettings


@value
class Listing(Result):
    tables = ("rows",)

    rows: pa.Table
    question: Question | None = None
    facts: tuple[tuple[str, str], ...] = ()
    """Named values for the header, such as the model that the rows are about."""


@value
class Diagnosis(Listing):
    settings: DiagnoseSettings
    configurations_seen: int
    configurations_possible: int
    of_causes: bool
    """Whether those leave the outcomes out."""
    contradictions: Mapping[str, tuple[int, int]]
    """For each named outcome, the configurations that occur both with and without it, and all that occur."""
    crisp: bool
