"""The result of moving the calibration anchors."""

import pyarrow as pa

from cnasql.results.analysis import Analysis
from cnasql.results.result import Result, value
from cnasql.settings.methods import SensitivitySettings


@value
class SensitivityResult(Result):
    """Which models and paths survive other calibrations."""

    tables = ("models", "paths", "variants")

    settings: SensitivitySettings
    stated: Analysis
    """The analysis with the anchors as they were given."""
    models: pa.Table
    """Each model, with the share of variants that return it."""
    paths: pa.Table
    """Each path, with the share of variants that return it."""
    variants: pa.Table
    cut_short: str | None

    @property
    def partial(self) -> str | None:
        return self.cut_short
