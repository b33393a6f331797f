"""The options of standard CNA, and those that every method for finding models shares."""

from typing import Any

from cnasql import limits
from cnasql.errors import CnaError
from cnasql.settings.data import DataSettings
from cnasql.settings.kinds import PROPER_SHARE, SHARE, SWITCH, TARGET, as_number, comma_separated, number, text, whole
from cnasql.settings.option import Expected, Kind, Settings, declare, group
from cnasql.settings.search import CauseSettings, SearchSettings
from cnasql.spelling import option

DEFAULT_THRESHOLDS = (0.65, 0.75, 0.85, 0.95, 1.0)
DEFAULT_STEP = 0.05
MOST_FOLDS = 50


def _shares(value: Any) -> tuple[float, ...]:
    shares = [as_number(item) for item in comma_separated(value)]
    if not shares or not all(0 <= share <= 1 for share in shares):
        raise Expected("numbers from 0 to 1, such as 0.8,0.9,1")
    return tuple(sorted(round(share, 12) for share in shares))


def _ends(value: Any) -> tuple[float, ...]:
    if len(comma_separated(value)) != 2:
        raise Expected("the two ends of the grid, such as 0.75,1")
    return _shares(value)


@group
class HoldoutSettings(Settings):
    panel = "Checks"

    holdout: float | None = declare(None, PROPER_SHARE, "The share of cases to set aside, and check the models on.")
    seed: int = declare(0, whole(0), "The seed of the split.")

    def idle(self) -> dict[str, str]:
        if not self.splits:
            return super().idle() | {"seed": f"without {option('holdout')}"}
        return super().idle()

    @property
    def splits(self) -> bool:
        return self.holdout is not None


@group
class AnalysisSettings(SearchSettings, HoldoutSettings, DataSettings):
    """What `cna`, `robust` and `discover` share."""

    panel = "Checks"

    by: str | None = declare(
        None, text("NAME"), "Analyse each value of this column (a site, a year) apart, and compare."
    )
    details: bool = declare(False, SWITCH, "Add the attributes: exhaustiveness, coherence, and so on.")
    folds: int | None = declare(
        None, whole(2, MOST_FOLDS), "Cross-validate on this many folds, and count how often each path recurs."
    )
    save_model: str | None = declare(None, TARGET, "Save the first model, with its calibration, to this JSON file.")
    save_rules: str | None = declare(
        None, TARGET, "Write the first model's factors and cut points as this TOML file, for standard CNA to run."
    )

    @property
    def splits(self) -> bool:
        return super().splits or self.folds is not None

    def check(self) -> None:
        super().check()
        for other in ("holdout", "by"):
            if self.folds is not None and getattr(self, other) is not None:
                raise CnaError(f"Give {option('folds')} or {option(other)}, not both.")


@group
class SufficiencyOption(Settings):
    panel = "Thresholds"

    con: float = declare(1.0, SHARE, "The sufficiency threshold: how reliably a condition must bring the outcome.")


@group
class ThresholdOptions(SufficiencyOption):
    cov: float = declare(1.0, SHARE, "The necessity threshold: how much of the outcome a model must explain.")
    con_msc: float | None = declare(None, SHARE, "Another sufficiency threshold for single paths.")

    @property
    def path_threshold(self) -> float:
        return self.con if self.con_msc is None else self.con_msc


@group
class CnaSettings(ThresholdOptions, AnalysisSettings):
    """The settings of `cna`."""


@group
class MscSettings(SufficiencyOption, CauseSettings, DataSettings):
    """The settings of `msc`."""


@group
class GridOptions(Settings):
    panel = "Grid of thresholds"

    thresholds: tuple[float, ...] | None = declare(
        None, Kind("str | Sequence[float]", "LIST", _shares), "The grid as a list. Default: 0.65,0.75,0.85,0.95,1."
    )
    range: tuple[float, ...] | None = declare(
        None, Kind("str | Sequence[float]", "LOW,HIGH", _ends), "The ends of the grid, in place of a list."
    )
    step: float | None = declare(
        None,
        number(lambda step: 1e-9 <= step <= 1, "a number above 0, such as 0.05"),
        "The step of a range. Default: 0.05.",
    )
    min_con: float = declare(0.0, SHARE, "Keep only models with at least this sufficiency, once all are scored.")
    min_cov: float = declare(0.0, SHARE, "Keep only models with at least this necessity, once all are scored.")
    max_models: int | None = declare(None, whole(), "Score at most this many models, as the published studies do.")
    max_per_pair: int | None = declare(None, whole(), "Take at most this many models from each pair of thresholds.")

    @property
    def grid(self) -> tuple[float, ...]:
        """The thresholds, rising. Each is tried for sufficiency with each for necessity."""
        if self.range is None and self.step is None:
            return tuple(sorted(set(self.thresholds or DEFAULT_THRESHOLDS)))
        low, high = self.range or (DEFAULT_THRESHOLDS[0], DEFAULT_THRESHOLDS[-1])
        step = self.step or DEFAULT_STEP
        count = min(int((high - low) / step + 1e-9) + 1, limits.THRESHOLDS + 1)
        return tuple(round(low + i * step, 12) for i in range(count))

    def check(self) -> None:
        super().check()
        if self.thresholds is not None and (self.range or self.step):
            raise CnaError(f"Give {option('thresholds')}, or {option('range')} with {option('step')}, not both.")
        if len(self.grid) > limits.THRESHOLDS:
            raise CnaError(
                f"A grid takes 1 to {limits.THRESHOLDS} thresholds. "
                f"Use a larger {option('step')} or a narrower {option('range')}."
            )


@group
class RobustSettings(GridOptions, AnalysisSettings):
    """The settings of `robust`."""
