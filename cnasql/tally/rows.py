"""Cases and configurations themselves, for the few functions whose purpose is to list them.

They come as a `MemoryTally`, whose `condition` and `membership` give a value for each row instead of a sum.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from sqlglot import exp

from cnasql.arrays import as_numbers, from_numbers, from_texts
from cnasql.dataset.cases import Cases
from cnasql.dataset.listing import fetch_cases, fetch_configurations
from cnasql.dataset.weighted import WEIGHT, decode, grouped
from cnasql.engines.templates import column, double, named, number, select
from cnasql.factors.compiling import Compiler
from cnasql.factors.vocabulary import Factor
from cnasql.formulas.values import Asf
from cnasql.measures import Floats
from cnasql.tally.memory import MemoryTally


def configuration_tally(cases: Cases) -> MemoryTally:
    """The plain weighted table in memory, whatever the counting."""
    table = fetch_configurations(cases)
    return MemoryTally(cases.vocabulary, decode(table, cases.population.keys), as_numbers(table["w"]), cases.cut)


def case_rows(cases: Cases, factors: Sequence[Factor]) -> tuple[pa.Array, MemoryTally]:
    """Each case's name, and its values of some factors. Cases without a label are numbered as they come."""
    population = cases.population
    table = fetch_cases(cases, factors)
    if population.labels:
        import pyarrow.compute as pc

        labels = [label_column(table[label.alias]) for label in population.labels]
        names = pc.binary_join_element_wise(*labels, from_texts([" / "])[0], null_handling="replace").combine_chunks()
    else:
        names = from_numbers(np.arange(1, len(table) + 1)).cast(pa.string())
    values = decode(table, factors)
    return names, MemoryTally(cases.vocabulary, values, as_numbers(table[WEIGHT]).astype(float), cases.cut)


def binned_memberships(cases: Cases, asf: Asf, bins: int = 20) -> tuple[Floats, Floats, Floats]:
    """The middles of a grid's cells over (X, Y), and the cases in each."""
    population = cases.population
    engine, weighted = population.source.engine, population.roles.weight is not None
    compiler = Compiler(engine.traits, cases.vocabulary.factors)
    scores = {"x": compiler.condition(asf.condition), "y": compiler.literal(asf.outcome)}
    cells = [
        named(double(exp.Floor(this=score * number(bins - 1e-9) + number(1e-9 / 2))), name)
        for name, score in scores.items()
    ]
    cases.watch.start()
    if weighted:
        cells.append(column(WEIGHT))
    table = engine.fetch(grouped(select(cells, population.cases(), "scored"), list(scores), weighted))
    x, y, weights = (
        as_numbers(table.sort_by([("x", "ascending"), ("y", "ascending")])[name]) for name in ("x", "y", "w")
    )
    return (x + 0.5) / bins, (y + 0.5) / bins, weights


def label_column(labels: pa.ChunkedArray) -> pa.ChunkedArray:
    """Whole numbers that were read as doubles lose their exponent."""
    if pa.types.is_floating(labels.type) and (np.nan_to_num(as_numbers(labels)) % 1 == 0).all():
        labels = labels.cast(pa.int64(), safe=False)
    return labels.cast(pa.string())


def factor_column(factor: Factor, values: np.ndarray) -> pa.Array:
    """A factor's values as users know them: scores, whole numbers or labels."""
    if factor.kind == "fuzzy":
        return from_numbers(values)
    levels = from_texts([*factor.levels, None])
    if all(level.removeprefix("-").isdecimal() and level == str(int(level)) for level in factor.levels):
        levels = levels.cast(pa.int8() if all(len(level) < 3 for level in factor.levels) else pa.int64())
    return levels.take(from_numbers(values))
