"""`simulate`: from settings to a ground truth and its data."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from cnasql import progress
from cnasql.errors import CnaError
from cnasql.factors.factor import Factor
from cnasql.factors.vocabulary import Vocabulary
from cnasql.formulas.values import Csf, factors_of, model_literals, natural
from cnasql.limits import FACTORS
from cnasql.results.listing import Listing
from cnasql.results.model import formula_text, models_of
from cnasql.results.tables import table
from cnasql.settings.simulation import SimulateSettings
from cnasql.simulation.generating import Recipe, batches
from cnasql.simulation.truths import factor_names, random_model
from cnasql.simulation.world import World, size
from cnasql.spelling import option
from cnasql.tally.rows import factor_column

HELD_CELLS = 10**9
DEFAULT_FACTORS = 6


class Simulation:
    """A truth, and the rows that it gives, once."""

    def __init__(self, truth: Any, settings: SimulateSettings) -> None:
        self._settings, self._rng, self._rows_made = settings, np.random.default_rng(settings.seed), 0
        self._vocabulary = vocabulary = _vocabulary(() if truth is None else models_of([truth])[0].formula, settings)
        if truth is not None:
            model = vocabulary.notation.formula(formula_text(truth)).model
        elif settings.outcomes < len(vocabulary.factors):
            model = random_model(self._rng, vocabulary.domain, settings.outcomes, settings.literals, settings.paths)
        else:
            raise CnaError(f"A truth needs a cause. Give fewer {option('outcomes')} than {option('factors')}.")
        self._world, self.truth = World(vocabulary, model), vocabulary.notation.model(model)
        if not self._world.exogenous:
            raise CnaError("A truth needs a factor that is not an outcome.")
        if settings.ratio_of is None:
            balanced = self._world.steps[-1].outcome
        else:
            balanced = vocabulary.notation.literals(settings.ratio_of)[0]
        self._recipe = Recipe(settings.rows, settings.fragmentation, settings.noise, settings.ratio, balanced)

    def batches(self) -> Iterator[pa.Table]:
        factors = self._vocabulary.factors
        with progress.track("Simulating") as report:
            for values in batches(self._world, self._recipe, self._rng):
                columns = {name: factor_column(factor, values[name]) for name, factor in factors.items()}
                yield pa.table(columns, metadata={"truth": self.truth})
                self._rows_made += size(values)
                report(self._rows_made / (self._settings.rows or self._rows_made))

    def whole(self) -> Listing:
        rows = self._settings.rows or 0
        if rows * len(self._vocabulary.factors) > HELD_CELLS:
            raise CnaError(f"{rows:,} rows are too many to hold in memory. Write them with {option('output')}.")
        return Listing(settings=self._settings, rows=pa.concat_tables(self.batches()), facts=(("Truth", self.truth),))

    def summary(self) -> pa.Table:
        """One row that says what `batches` gave."""
        return table({"truth": [self.truth], "rows": np.array([self._rows_made]), "file": [self._settings.output]})


def _vocabulary(truth: Csf, settings: SimulateSettings) -> Vocabulary:
    """`truth` is empty where a random one is still to be drawn."""
    mentioned = list(model_literals(truth))
    levelled = {literal.factor for literal in mentioned if literal.level is not None}
    kind = settings.kind or ("multi-value" if levelled else "crisp")
    if truth and bool(levelled) != (kind == "multi-value"):
        raise CnaError(
            "Multi-value data need a truth with levels, such as A=1*B=2 <-> C=1, and other data one without."
        )
    in_truth = sorted(factors_of(truth), key=natural)
    names = _names(in_truth, settings.factors)
    outcomes = {asf.outcome.factor for asf in truth} or set(sorted(names, key=natural)[-settings.outcomes :])

    def factor(name: str) -> Factor:
        if kind == "fuzzy":
            return Factor(name, "fuzzy")
        if kind == "crisp" or (name in in_truth and name not in levelled):
            return Factor.numbered(name, [0, 1])
        stated = dict.fromkeys(literal.level or "" for literal in mentioned if literal.factor == name)
        fillers = (str(i) for i in range(settings.levels + len(stated)) if str(i) not in stated)
        # A truth cannot say which other level an outcome takes, so an outcome gets just one.
        count = max(2 if name in outcomes else settings.levels, len(stated))
        levels = tuple(sorted(list(chain(stated, fillers))[:count], key=natural))
        return Factor(name, "multi-value", levels, tuple((level,) for level in levels))

    return Vocabulary(map(factor, names))


def _names(in_truth: list[str], wanted: int | tuple[str, ...] | None) -> list[str]:
    """The truth's factors, then others up to the number, or by the names, that were asked for."""
    taken = set(map(str.upper, in_truth))
    if isinstance(wanted, tuple):
        others = list({name.upper(): name for name in wanted if name.upper() not in taken}.values())
        count = len(in_truth) + len(others)
    else:
        count = wanted or len(in_truth) or DEFAULT_FACTORS
        others = [name for name in factor_names(max(count, 26)) if name not in taken]
    least = max(2, len(in_truth))
    if not least <= count <= FACTORS:
        raise CnaError(f"{option('factors')} must come to between {least} and {FACTORS:,} factors; got {count:,}.")
    return [*in_truth, *others][:count]
