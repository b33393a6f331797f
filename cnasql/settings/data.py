"""The options of everything that reads data."""

from cnasql.settings.factors import FactorSettings
from cnasql.settings.kinds import SIZE, choice
from cnasql.settings.option import Settings, declare, group
from cnasql.settings.sources import ColumnSettings, SourceSettings


@group
class CountingSettings(Settings):
    panel = "Engine"

    counting: str = declare(
        "auto", choice("auto", "sql", "memory"), "Where sums are taken: sql (in the engine), memory, or auto."
    )
    memory_limit: int = declare(2 * 10**9, SIZE, "The memory that counting may use, such as 500MB or 8GB.")


@group
class DataSettings(ColumnSettings, FactorSettings, SourceSettings, CountingSettings):
    """How a source becomes cases and factors."""
