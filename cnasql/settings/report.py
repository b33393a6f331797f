"""The options of `solution` and `report`."""

import os

from cnasql.errors import CnaError
from cnasql.settings.analyses import HoldoutSettings
from cnasql.settings.analysis_file import KeySpelling
from cnasql.settings.data import DataSettings
from cnasql.settings.kinds import SWITCH, TARGET, number, text
from cnasql.settings.methods import METHOD, OWN_OPTIONS, SensitivitySettings
from cnasql.settings.option import Expected, Kind, declare, group
from cnasql.spelling import Spelling, option

MAIN_SEARCH_BUDGETS = 20
"""How many times a check's budget the search for the report's model may take."""


class _CommandsOnTheFile(Spelling):
    def command(self, name: str) -> str:
        return f"“cnasql {name} analysis.toml”"


IN_REPORTS = KeySpelling(_CommandsOnTheFile(), passed=())
"""Others read a report, so whatever made it, it spells options as the analysis file in its appendix does."""


def _model(given: object) -> object:
    is_model = hasattr(given, "formula")  # the class belongs to a later layer
    if not (is_model or isinstance(given, str | os.PathLike)):
        raise Expected('a formula such as "A*b + C <-> Y", a Model, or the file of a saved one')
    return os.fspath(given) if isinstance(given, os.PathLike) else given


@group
class SolutionSettings(DataSettings):
    """The settings of `solution`."""

    panel = "Write-up"

    unit: str = declare("cases", text("PLURAL"), "What the cases are, such as sites or patients.")
    name_cases: bool = declare(False, SWITCH, "Name the cases although they come from a database.")
    anonymous: bool = declare(False, SWITCH, "Name no case, and show only configurations with their counts.")

    def check(self) -> None:
        super().check()
        if self.name_cases and self.anonymous:
            raise CnaError(f"Give {option('name_cases', True)} or {option('anonymous', True)}, not both.")


@group
class ReportSettings(SensitivitySettings, HoldoutSettings, SolutionSettings):
    """The settings of `report`."""

    panel = "Write-up"

    output: str = declare(
        "report.html",
        TARGET,
        "The file to write: .docx, .html, .xlsx (the tables), .R (a script that checks the result), or .zip (all of "
        "these, and the figures).",
    )
    model: object = declare(
        None,
        Kind("Model | str | os.PathLike[str]", "MODEL", _model),
        "The model to write up: a formula or a saved model. Default: the method's first.",
    )
    method: str | None = declare(
        None, METHOD, "run, robust or discover. Default: the one whose options are given, and otherwise discover."
    )
    title: str | None = declare(None, text("TEXT"), "The document's title. Default: one that names the outcome.")
    budget: float = declare(
        1.0,
        number(lambda seconds: 0 < seconds <= 3600, "a number of seconds up to 3600"),
        "Leave out a check that would take longer than about this many seconds. "
        f"The search for the model may take {MAIN_SEARCH_BUDGETS} times as long.",
    )

    @property
    def chosen_method(self) -> str:
        return self.method or self.implied_method() or "discover"

    @property
    def other_methods(self) -> list[str]:
        """Those that the appendix compares with."""
        methods = ["run", "robust", "discover"] if self.implied_method() == "run" else ["robust", "discover"]
        return [name for name in methods if name != self.chosen_method]

    @property
    def has_script(self) -> bool:
        return self.output.lower().endswith((".r", ".zip"))

    def idle(self) -> dict[str, str]:
        """Every method's options apply, as the appendix runs the others too."""
        of_methods = {name for options in OWN_OPTIONS.values() for name in options.options()}
        return {name: reason for name, reason in super().idle().items() if name not in of_methods}
