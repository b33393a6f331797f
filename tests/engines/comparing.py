"""Comparing an engine's answers with those of embedded DuckDB, which are the reference."""

import numpy as np
import pyarrow as pa
from support import assert_same, random_table

TABLES = ["msc", "asf", "csf", "models", "top", "holdout", "folds", "comparison", "variants"]


def lower_case(table):
    """Names that every engine keeps, and whose absence every engine writes with a !."""
    return table.rename_columns([name.lower() for name in table.column_names])


def some_cases(seed, kind, factors, rows):
    """The last factor follows a*!b + c, with noise."""
    return lower_case(random_table(np.random.default_rng(seed), kind, factors, rows))


def tables_of(result):
    if isinstance(result, pa.Table):
        return {"": result}
    values = {name: getattr(result, name, None) for name in TABLES}
    return {name: value for name, value in values.items() if isinstance(value, pa.Table)}


def agree(warehouse, table, call, counting="auto", stored=None):
    found = call(counting=counting, **stored or warehouse.put(table))
    ours, reference = tables_of(found), tables_of(call(source=table))
    assert ours and ours.keys() == reference.keys()
    for name in ours:
        assert_same(ours[name], reference[name])
    return found
