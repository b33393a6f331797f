"""The options that turn the values of columns into factors."""

from cnasql.settings.kinds import PROPER_SHARE, choice, texts
from cnasql.settings.option import Settings, declare, group


@group
class FactorSettings(Settings):
    panel = "Values"

    calibrate: tuple[str, ...] = declare(
        (), texts("RULE"), 'Turn raw columns into factors, as in "AGE > 65" or "Q* >= Agree".'
    )
    missing: str | None = declare(
        None,
        choice("refuse", "drop", "absent"),
        "What a blank does: refuse the data, drop its case, or make no literal of its factor true (absent). "
        "Default: absent for discover and screen, and otherwise refuse.",
    )
    cutoff: float = declare(0.5, PROPER_SHARE, "The fuzzy score from which a factor counts as present.")
    border: str = declare(
        "up", choice("up", "down"), "Whether a score at the cutoff counts as present (up) or absent (down)."
    )
