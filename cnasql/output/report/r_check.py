"""The calibrated data as R's cna reads them, and a script that repeats an analysis there and compares the models."""

import io
import json
import re
import textwrap
from collections.abc import Iterable

import numpy as np

from cnasql import __version__
from cnasql.factors.factor import Factor
from cnasql.formulas.values import Csf, Literal
from cnasql.output.exports import write_csv
from cnasql.results.report import Replication
from cnasql.results.robust import RobustResult
from cnasql.results.tables import table
from cnasql.settings.analyses import CnaSettings

EXPECTED = 20
"""The most models that the script spells out. It checks the number of all."""

_CANONICAL = r"""# A model's text with its parts in one order.
canonical <- function(models) vapply(as.character(models), function(model) {
  sorted <- function(text, mark, inner = identity) {
    paste(sort(vapply(strsplit(text, mark, fixed = TRUE)[[1]], inner, "")), collapse = mark)
  }
  sorted(gsub("^[(]|[)]$| ", "", model), ")*(", function(asf) {
    sides <- strsplit(asf, "<->", fixed = TRUE)[[1]]
    paste0(sorted(sides[1], "+", function(path) sorted(path, "*")), "<->", sides[2])
  })
}, "", USE.NAMES = FALSE)"""


class RCheck:
    """R wants upper-case names, and whole numbers for levels."""

    def __init__(self, replication: Replication) -> None:
        self.replication, self.analysis = replication, replication.analysis
        self.vocabulary = self.analysis.question.vocabulary
        self.names = _r_names(self.vocabulary.factors)

    def data(self) -> bytes:
        replication, content = self.replication, io.BytesIO()
        columns: dict[str, object] = {"case": list(replication.names)} if replication.names else {}
        for name, factor in self.vocabulary.factors.items():
            values = replication.values[name]
            columns[self.names[name]] = values if factor.kind == "fuzzy" else np.array(_codes(factor))[values]
        write_csv(table(columns | {"n": replication.weights.astype(np.int64)}), content)
        return content.getvalue()

    def script(self, data_file: str) -> str:
        kinds = self.vocabulary.kinds
        kind = "mv" if "multi-value" in kinds else "fs" if "fuzzy" in kinds else "cs"
        is_robust = isinstance(self.analysis, RobustResult)
        lines = [
            f"# Repeats an analysis by cnasql {__version__}, and stops if R's models differ. Run it from here.",
            *self._key(),
            "library(cna)",
            *(["library(frscore)"] if is_robust else []),
            "",
            f"cases <- read.csv({_text(data_file)})",
            f"factors <- {_texts(self.names.values())}",
            f'data <- configTable(cases[factors], type = "{kind}", frequency = cases$n)',
            "",
            *(self._robust() if is_robust else self._run()),
            "",
            _CANONICAL,
            "",
            *self._comparison(),
            'cat("These are the models that cnasql found.\\n")',
        ]
        return "\n".join(lines) + "\n"

    def _key(self) -> list[str]:
        lines = []
        for name, factor in self.vocabulary.factors.items():
            levels = zip(_codes(factor), (factor.level_names.get(level, level) for level in factor.levels), strict=True)
            recoded = [f"{code} = {_text(level)}" for code, level in levels if str(code) != level]
            if self.names[name] != name or (recoded and factor.kind == "multi-value"):
                lines.append(f"# {self.names[name]} is {', '.join([_text(name), *recoded])}")
        return lines

    def _literal(self, literal: Literal) -> str:
        name, factor = self.names[literal.factor], self.vocabulary.factors[literal.factor]
        if literal.level is None:
            return name if literal.present else name.lower()
        return f"{name}={_codes(factor)[factor.levels.index(literal.level)]}"

    def _model(self, model: Csf) -> str:
        parts = [
            "+".join("*".join(map(self._literal, path)) for path in asf.condition) + "<->" + self._literal(asf.outcome)
            for asf in model
        ]
        return parts[0] if len(parts) == 1 else "*".join(f"({part})" for part in parts)

    def _arguments(self, *first: str) -> str:
        """What `cna` and `rean_cna` both take."""
        question, settings = self.analysis.question, self.analysis.settings
        spelt = [self._literal(literal) for literal in self.vocabulary.literals]
        arguments = ["data", *first]
        if question.named:
            arguments.append(f"outcome = {_texts(spelt[i] for i in question.outcomes)}")
        arguments += [f"measures = {_texts(question.measures)}", f"maxstep = c({question.maxstep})"]
        exclusions = [
            f"{','.join(spelt[i] for i in causes)}->{spelt[outcome]}"
            for outcome, causes in self.replication.ruled_out.items()
            if causes
        ]
        if exclusions:
            arguments.append(f"exclude = {_texts(exclusions)}")
        if settings.acyclic_only:
            arguments.append(f'acyclic.only = TRUE, cycle.type = "{settings.cycle_type}"')
        if settings.given & {"cutoff", "border"}:
            arguments.append(f'cutoff = {settings.cutoff!r}, border = "{settings.border}"')
        return ",\n  ".join(arguments)

    def _run(self) -> list[str]:
        settings = self.analysis.settings
        assert isinstance(settings, CnaSettings)
        thresholds = f"con = {settings.con!r}, cov = {settings.cov!r}"
        if settings.path_threshold != settings.con:
            thresholds += f", con.msc = {settings.path_threshold!r}"
        return [
            f"found <- csf(cna({self._arguments(thresholds)}), n.init = {settings.max_combinations})",
            "print(found)",
            "models <- found$condition",
        ]

    def _robust(self) -> list[str]:
        assert isinstance(self.analysis, RobustResult)
        settings = self.analysis.settings
        most = settings.max_per_pair or settings.max_combinations
        grid = f"attempt = c({', '.join(map(repr, settings.grid))}), n.init = {most}"
        return [
            f"series <- rean_cna({self._arguments(grid)})",
            "returned <- unlist(lapply(series, function(pair) as.character(pair$condition)))",
            "found <- if (length(returned))",
            f'  frscore(returned, dat = data, normalize = "none", maxsols = {settings.max_models or "Inf"})$models',
            "print(head(found, 20))",
            "models <- found$model",
        ]

    def _comparison(self) -> list[str]:
        analysis = self.analysis
        expected = analysis.findings.formulas[:EXPECTED]
        lines = [f"expected <- {_texts(map(self._model, expected))}"]
        checks = ["all(canonical(expected) %in% canonical(models))"]
        is_filtered = isinstance(analysis, RobustResult) and (analysis.settings.min_con or analysis.settings.min_cov)
        if not is_filtered and not analysis.partial:
            checks.append(f"length(models) == {len(analysis.table())}")
        if isinstance(analysis, RobustResult) and expected:
            scores = ", ".join(f"{score:g}" for score in analysis.models["score"].to_pylist()[: len(expected)])
            checks.append(f"found$score[match(canonical(expected), canonical(models))] == c({scores})")
        return [*lines, "stopifnot(\n  " + ",\n  ".join(checks) + ")"]


def _r_names(names: Iterable[str]) -> dict[str, str]:
    """A name in upper case where R can take it so, and otherwise a new one."""
    taken, found = {"NA", "NULL", "TRUE", "FALSE"}, {}
    for i, name in enumerate(names, 1):
        spelt = name.upper()
        reserved = spelt.lower() in ("if", "else", "in", "for", "while", "next", "break", "repeat", "function")
        if reserved or not re.fullmatch("[A-Z][A-Z0-9_]*", spelt):
            spelt = f"F{i}"
        while spelt in taken:
            spelt += "X"
        taken.add(spelt)
        found[name] = spelt
    return found


def _codes(factor: Factor) -> list[int]:
    """Its levels if they are small whole numbers, and otherwise their positions."""
    if all(re.fullmatch("0|[1-9][0-9]{0,3}", level) for level in factor.levels):
        return list(map(int, factor.levels))
    return list(range(len(factor.levels)))


def _text(text: str) -> str:
    """As an R string on one line, so that a user's text is never code."""
    return re.sub("[\x7f-\x9f\u2028\u2029\ud800-\udfff]", "?", json.dumps(text, ensure_ascii=False))


def _texts(texts: Iterable[str]) -> str:
    listed = textwrap.wrap(", ".join(map(_text, texts)), 100, break_long_words=False, break_on_hyphens=False)
    return "c(" + "\n  ".join(listed) + ")" if listed else "character(0)"
