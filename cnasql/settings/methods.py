"""The options of the functions that run one of the three methods, chosen by name or by the options given."""

from cnasql.settings.analyses import GridOptions, ThresholdOptions
from cnasql.settings.data import DataSettings
from cnasql.settings.discover import DiscoverOptions
from cnasql.settings.kinds import choice, number, whole
from cnasql.settings.option import Settings, declare, group
from cnasql.settings.search import SearchSettings

METHOD = choice("run", "robust", "discover", aliases={"cna": "run"})

OWN_OPTIONS: dict[str, type[Settings]] = {"run": ThresholdOptions, "robust": GridOptions, "discover": DiscoverOptions}
"""The options that only one method takes."""


@group
class AnyMethodSettings(SearchSettings, ThresholdOptions, GridOptions, DiscoverOptions, DataSettings):
    """The options of all three methods. `.to(CnaSettings)` and the like give one method's."""

    def implied_method(self) -> str | None:
        """The first method whose own options were given."""
        return next((name for name, options in OWN_OPTIONS.items() if self.given & options.options().keys()), None)


@group
class SensitivitySettings(AnyMethodSettings):
    """The settings of `sensitivity`."""

    panel = "Sensitivity"

    method: str | None = declare(
        None, METHOD, "run, robust or discover. Default: run if a threshold is given, and otherwise robust."
    )
    vary: float | None = declare(
        None,
        number(lambda deviations: 0 < deviations <= 10, "a number of standard deviations above 0, such as 0.25"),
        "Move anchors without a range of their own by this many standard deviations. Default: 0.25 if none has one.",
    )
    points: int = declare(5, whole(2, 101), "How many values to try across each range.")

    @property
    def chosen_method(self) -> str:
        return self.method or ("run" if self.implied_method() == "run" else "robust")

    def idle(self) -> dict[str, str]:
        others = [options for name, options in OWN_OPTIONS.items() if name != self.chosen_method]
        reason = f"to the method {self.chosen_method}"
        return super().idle() | {name: reason for options in others for name in options.options()}
