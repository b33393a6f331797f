"""The options of `discover` and `screen`."""

from cnasql.settings.analyses import AnalysisSettings
from cnasql.settings.data import DataSettings
from cnasql.settings.kinds import SWITCH, number, texts, whole
from cnasql.settings.option import Settings, declare, group
from cnasql.settings.search import MAXSTEP, CauseSettings, Maxstep

MIN_DIFFERENCE = 0.2
"""Half of what a true cause makes when three outcomes in ten are wrong, the most noise in the published studies."""
UNLIMITED = Maxstep(10, 20, 200)
"""The largest model that `discover` states, far beyond what anyone can read."""


@group
class PresenceOption(Settings):
    panel = "Question"

    presence_only: tuple[str, ...] = declare(
        (), texts("NAMES"), "Factors whose presence, or high values, may be causes but not their absence. Q* works."
    )


@group
class DiscoverOptions(PresenceOption):
    """Those that `sensitivity` and `report` pass on."""

    panel = "Discovery"

    top: int = declare(3, whole(1, 100), "The most models to return.")
    min_difference: float = declare(
        MIN_DIFFERENCE,
        number(lambda share: 0 <= share < 1, "a number from 0 to below 1, such as 0.1"),
        "The least that a path, or a literal within its path, must add to the outcome's rate.",
    )
    max_cases: int | None = declare(
        None, whole(10), "Count evidence as if there were at most this many cases, such as the number of clusters."
    )


@group
class DiscoverSettings(DiscoverOptions, AnalysisSettings):
    """The settings of `discover`."""

    maxstep: Maxstep = declare(
        UNLIMITED, MAXSTEP, "The most literals in a path, paths in a model, and literals in a model."
    )


@group
class ScreenSettings(PresenceOption, CauseSettings, DataSettings):
    """The settings of `screen`."""

    panel = "Screening"

    keep: int = declare(8, whole(), "The most factors to propose.")
    ladder: bool = declare(False, SWITCH, "List the minimally sufficient conditions at consistencies from 1 to 0.75.")
