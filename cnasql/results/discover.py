"""The results of `discover` and `screen`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pyarrow as pa

from cnasql.formulas.values import Asf, Csf
from cnasql.results.analysis import Analysis, Findings, Question
from cnasql.results.listing import Listing
from cnasql.results.result import value
from cnasql.settings.discover import DiscoverSettings


class Rates(NamedTuple):
    """How often the outcome occurs under one of its models. A fuzzy case counts where its score reaches the cutoff."""

    paths: tuple[float, ...]
    """For each path in the formula's order, among the cases that it alone covers."""
    outside: float
    """Among the cases that no path covers; 0 if there are none."""
    cases: tuple[float, ...]
    """How many cases each path alone covers."""
    table: tuple[float, float, float, float]
    """The whole model's tp, fp, fn and tn, in cases."""


@value
class DiscoverFindings(Findings):
    models: pa.Table
    asf: pa.Table
    paths: pa.Table
    literals: pa.Table
    ranked: Sequence[Csf]
    log_odds: Mapping[str, float]
    """For each outcome, that there is a cause to find, allowing for all the models tried."""
    rates: Mapping[Asf, Rates]
    """For each outcome's part of each model."""

    @property
    def formulas(self) -> Sequence[Csf]:
        return self.ranked


@value
class DiscoverResult(Analysis[DiscoverFindings]):
    """The best-supported models."""

    tables = ("models", "asf", "paths", "literals")

    settings: DiscoverSettings

    @property
    def models(self) -> pa.Table:
        """Best first, with no rows if nothing beats chance."""
        return self._found_table("models")

    @property
    def asf(self) -> pa.Table:
        """The models of each outcome alone."""
        return self._found_table("asf")

    @property
    def paths(self) -> pa.Table:
        """The likely paths, with the rate of those in the first model."""
        return self._found_table("paths")

    @property
    def literals(self) -> pa.Table:
        """The support for each literal."""
        return self._found_table("literals")


@value
class Screening(Listing):
    question: Question
    proposed: tuple[str, ...]
    log_odds: float
    """That the outcome has a cause among the factors."""
