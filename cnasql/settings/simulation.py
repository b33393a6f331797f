"""The options of `simulate` and `study`."""

from typing import Any

from cnasql import limits
from cnasql.settings.kinds import PROPER_SHARE, SHARE, SWITCH, TARGET, choice, number, read_texts, text, whole
from cnasql.settings.option import Kind, Settings, declare, group
from cnasql.settings.search import MEASURES

KIND = choice("crisp", "fuzzy", "multi-value", aliases={"cs": "crisp", "fs": "fuzzy", "mv": "multi-value"})


def _count_or_names(value: Any) -> int | tuple[str, ...]:
    if str(value).strip().isdecimal():
        return whole(2, limits.FACTORS).read(value)
    return tuple(name.strip() for listed in read_texts(value) for name in listed.split(",") if name.strip())


def _pairs(value: Any) -> tuple[str, ...]:
    given = read_texts(value)
    is_one_pair = len(given) == 2 and given[0].endswith("con") and "," not in given[1]
    return (MEASURES.read(given),) if is_one_pair else tuple(map(MEASURES.read, given))


@group
class SimulateSettings(Settings):
    """The settings of `simulate`."""

    panel = "Simulation"

    factors: int | tuple[str, ...] | None = declare(
        None,
        Kind("int | str | Sequence[str]", "N|NAMES", _count_or_names),
        "The number of factors, or their names. Default: the truth's, or 6.",
    )
    kind: str | None = declare(None, KIND, "crisp, fuzzy or multi-value. Default: crisp, unless the truth has levels.")
    levels: int = declare(3, whole(2, limits.NUMBER_LEVELS), "The levels of a multi-value factor.")
    outcomes: int = declare(1, whole(), "The outcomes of a random truth.")
    paths: int = declare(3, whole(1, 5), "The most paths of a random truth.")
    literals: int = declare(3, whole(1, 5), "The most literals in its paths.")
    rows: int | None = declare(None, whole(), "The sample size. Default: each configuration once.")
    fragmentation: float = declare(
        0.0,
        number(lambda share: 0 <= share < 1, "a number from 0 to below 1, so that a configuration is left"),
        "The share of configurations to leave out.",
    )
    noise: float = declare(0.0, SHARE, "The mean gap between the truth and the outcome.")
    ratio: float | None = declare(None, PROPER_SHARE, "The prevalence, or membership ratio, to reach.")
    ratio_of: str | None = declare(None, text("LITERAL"), "The literal that the ratio is about. Default: the outcome.")
    seed: int = declare(0, whole(0), "The same seed gives the same data.")
    output: str | None = declare(None, TARGET, "A Parquet, CSV, xlsx or DuckDB file to write the rows to.")

    def idle(self) -> dict[str, str]:
        return {"ratio_of": "without a ratio"} if self.ratio is None else {}


@group
class StudySettings(Settings):
    """The settings of `study`."""

    panel = "Study"

    truths: int = declare(1000, whole(1, 10**6), "How many ground truths.")
    seed: int = declare(0, whole(0), "The same seed gives the same trials.")
    method: str | None = declare(
        None,
        choice("robust", "discover", "both"),
        "robust (the published protocol), discover, or both. Default: robust, and discover on noise.",
    )
    measures: tuple[str, ...] | None = declare(
        None,
        Kind("str | Sequence[str]", "PAIR", _pairs, repeatable=True),
        "A pair such as PAcon,PACcov. Default: the study's own.",
    )
    kind: str | None = declare(None, KIND, "crisp, fuzzy or multi-value. Default: the study's own.")
    errors: str = declare("outcome", text("WORD"), "Where the noise lies: outcome, one-sided, causes or omitted.")
    max_models: int | None = declare(None, whole(0), "Replace the study's cap on scored models; 0 lifts it.")
    workers: int | None = declare(None, whole(1, 1024), "Processes to use. Default: one for each core.")
    store: str | None = declare(None, TARGET, "The DuckDB file that keeps the trials, so that a study can resume.")
    old_trials: bool = declare(False, SWITCH, "Use stored trials even if another version of cnasql computed them.")
    figure: str | None = declare(None, TARGET, "An SVG, PNG or PDF file for the study's figure.")
