"""Fetching cases and configurations themselves, for the few functions whose purpose is to list them."""

from collections.abc import Sequence

import pyarrow as pa
from sqlglot import exp

from cnasql.dataset.cases import Cases
from cnasql.dataset.population import rows_that_fit
from cnasql.dataset.weighted import WEIGHT, grouped
from cnasql.engines.templates import Node, named, number
from cnasql.errors import CnaError
from cnasql.factors.vocabulary import Factor
from cnasql.spelling import command, option


def fetch_configurations(cases: Cases) -> pa.Table:
    """The plain weighted table."""
    population = cases.population
    table = population.table
    if table is None:
        query = grouped(population.cases(), [factor.alias for factor in population.keys], bool(population.roles.weight))
        table = _fetch(cases, query, "configurations")
    return table


def fetch_cases(cases: Cases, factors: Sequence[Factor]) -> pa.Table:
    """A row for each case, with these factors, its labels and its weight."""
    population = cases.population
    roles = population.roles
    weight: Node = roles.weight.value.copy() if roles.weight else number(1)
    columns = [named(population.value(factor), factor.alias) for factor in factors]
    columns += [named(label.value.copy(), label.alias) for label in population.labels]
    return _fetch(cases, population.source.select([*columns, named(weight, WEIGHT)]), "cases")


def _fetch(cases: Cases, query: exp.Select, what: str) -> pa.Table:
    source, columns = cases.population.source, len(query.expressions)
    most = rows_that_fit(source, cases.settings, 8 * columns, columns)
    cases.watch.start()
    table = source.engine.fetch(query.limit(most + 1, copy=False))
    if len(table) > most:
        raise CnaError(
            f"There are more than {most:,} {what}, too many to list within the memory limit. Narrow them with "
            f"{option('where')} or {option('factors')}, raise {option('memory_limit')}, or score the cases in place "
            f"with the query from {command('sql')}."
        )
    return table
