"""A database's weighted table, fetched in one scan with no fear that a column turns out to be personal.

The first rows suggest that every column is a factor. The statement itself then checks that on all rows, and gives
nothing back unless it holds: see sql/screened.sql.
"""

from collections.abc import Sequence

from sqlglot import exp

from cnasql import limits
from cnasql.engines.templates import Node, balanced, fill, flag, named, number
from cnasql.engines.templates import column as by_alias
from cnasql.factors.faults import census_fault
from cnasql.factors.summary import Summary, Survey, is_numeric, most_levels
from cnasql.sources.source import Column

MOST_COLUMNS = 30
"""The check may sort the table once for each."""


def may_be_fetched(columns: Sequence[Column], sample: Survey) -> bool:
    def looks_like_a_factor(column: Column, summary: Summary) -> bool:
        if column.holds == "other" or (summary.census and census_fault(summary.census)):
            return False
        return summary.distinct <= most_levels(column, summary, sample.rows) if summary.whole else _are_scores(summary)

    return len(columns) <= MOST_COLUMNS and all(
        looks_like_a_factor(column, sample.columns[column]) for column in columns
    )


def screened(weighted: exp.Select, columns: Sequence[Column], checks: Sequence[Column], sample: Survey) -> exp.Select:
    """Scores must stay from 0 to 1, and any other column must have few values."""
    sampled = {column.alias: summary for column, summary in sample.columns.items()}
    ranks: list[Node] = []
    tests: list[Node] = []
    for column in columns:
        summary, value = sampled.get(column.alias), by_alias(column.alias)
        if is_numeric(column) and summary and _are_scores(summary):
            low, high = exp.Window(this=exp.Min(this=value)), exp.Window(this=exp.Max(this=value.copy()))
            tests.append(flag((low < 0).or_(high > 1)).eq(0))
        else:
            order = exp.Order(expressions=[exp.Ordered(this=value)])
            ranks.append(named(exp.Window(this=exp.func("DENSE_RANK"), order=order), f"{column.alias}_rank"))
            most = most_levels(column, summary, sample.rows) if summary else limits.LEVELS
            with_null = most + 1
            tests.append(exp.Window(this=exp.Max(this=by_alias(f"{column.alias}_rank"))) <= with_null)
    verdict = flag(balanced(exp.And, tests)) if tests else number(1)
    aliases = [by_alias(column.alias) for column in [*columns, *checks]]
    return fill("screened", weighted=weighted, columns=aliases, ranks=ranks, verdict=verdict)


def _are_scores(summary: Summary) -> bool:
    return 0 <= summary.low <= summary.high <= 1
