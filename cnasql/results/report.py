"""Everything that a report states."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cnasql.factors.rules import Rule
from cnasql.formulas.values import Csf, Literal
from cnasql.measures import Floats
from cnasql.results.about import Reading
from cnasql.results.analysis import Analysis
from cnasql.results.listing import Diagnosis
from cnasql.results.result import value
from cnasql.results.sensitivity import SensitivityResult
from cnasql.results.solution import Solution
from cnasql.settings.report import ReportSettings


class LeftOut(NamedTuple):
    """A part that was not computed."""

    refusal: str | None = None
    """Why it cannot be; None if it would only have taken too long. It may quote values, so no document shows it."""


class Rivals(NamedTuple):
    """How the report's model stands among those that the method returns."""

    returned: int
    place: int | None
    """The model's own, from 0; None if it is not among them."""
    compared: int
    """How many of them the rest is about."""
    core: Csf
    """What they all claim."""
    with_path: Sequence[int]
    """For each of the model's paths, how many of them have it."""


class Replication(NamedTuple):
    """A standard analysis and its calibrated data, for another program to repeat."""

    analysis: Analysis
    values: Mapping[str, np.ndarray]
    """Each factor's scores, or the indices of its levels."""
    weights: Floats
    names: Sequence[str]
    """Empty where a row is a configuration."""
    ruled_out: Mapping[int, Sequence[int]]
    """For each outcome, the literals that the ordering and the exclusions keep from causing it."""


@value
class Report:
    settings: ReportSettings
    """They name the model by its formula, and hold its calibration."""
    data: Reading
    files: tuple[str, ...]
    """The inputs, which no output may replace."""
    spread: Mapping[Literal, float]
    """How many cases have each literal."""
    rules: Mapping[str, Rule]
    """For each calibrated factor, with numbers for the anchors."""
    analyses: Mapping[str, Analysis | LeftOut]
    """By method, the chosen one first."""
    solution: Solution | None
    rivals: Rivals | None
    holdout: pa.Table | None
    diagnosis: Diagnosis | LeftOut
    ladder: pa.Table | LeftOut | None
    """None where there is no one outcome, or there are few factors to select from."""
    sensitivity: SensitivityResult | LeftOut | None
    """None where there is no anchor to move."""
    replication: Replication | LeftOut | None
    """None unless the output has an R script."""
    sql: str
    """The query that gives the cases."""

    @property
    def analysis(self) -> Analysis | LeftOut:
        return self.analyses[self.settings.chosen_method]
