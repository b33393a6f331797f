"""The result of a simulation study."""

import os

import pyarrow as pa

from cnasql.results.result import Result, render, value
from cnasql.settings.simulation import StudySettings


@value
class StudyResult(Result):
    """A study's scores: overall, for each level beside the published values, and for each trial."""

    tables = ("summary", "cells", "trials")

    settings: StudySettings
    design: str
    kind: str
    resumed: int
    """How many truths were in the store already."""
    recomputed: int
    """How many were tried again, since other code had computed the trials in the store."""
    summary: pa.Table
    cells: pa.Table
    trials: pa.Table

    def draw(self, path: str | os.PathLike[str]) -> None:
        """Write the study's figure as SVG, PNG or PDF, with the published values as open marks."""
        render().study_figure(self, path)
