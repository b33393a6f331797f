"""The options of the command line that say how a result is shown. In Python, `save` and the result do this."""

from cnasql.errors import CnaError
from cnasql.settings.kinds import SWITCH, TARGET, choice, text
from cnasql.settings.option import Settings, declare, group
from cnasql.spelling import option

SUFFIXES = {
    "text": ".txt",
    "json": ".json",
    "csv": ".csv",
    "markdown": ".md",
    "latex": ".tex",
    "xlsx": ".xlsx",
    "parquet": ".parquet",
}
"""Each format, with the suffix that asks for it."""

BINARY = ("xlsx", "parquet")


@group
class OutputSettings(Settings):
    panel = "Output"

    format: str | None = declare(None, choice(*SUFFIXES), f"{', '.join(SUFFIXES)}. Default: text, or the suffix's.")
    output: str | None = declare(None, TARGET, "Write to this file. Its suffix sets the format.")
    show: str | None = declare(None, text("TABLE"), "Show just this table of the result, such as msc or asf.")
    all: bool = declare(False, SWITCH, "Show every row.")

    def check(self) -> None:
        if self.format in BINARY and self.output is None:
            raise CnaError(f"The format {self.format} needs a file: add {option('output', f'result.{self.format}')}.")


@group
class LogSettings(Settings):
    panel = "Engine"

    show_sql: bool = declare(False, SWITCH, "Log each statement to stderr.")
    stats: bool = declare(False, SWITCH, "Report the scans, statements and rows fetched.")
