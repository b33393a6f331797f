"""The Arrow tables that results hold."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from cnasql.arrays import from_numbers, from_texts


def table(columns: Mapping[str, Any]) -> pa.Table:
    """An Arrow table from NumPy arrays, lists of texts and Arrow arrays. NaN becomes null."""
    return pa.Table.from_arrays([_array(values) for values in columns.values()], list(columns))


def _array(values: Any) -> pa.Array:
    if isinstance(values, np.ndarray):
        return from_numbers(values)
    return from_texts(values) if isinstance(values, list) else values


def marked(rows: pa.Table, partial: str | None) -> pa.Table:
    """A table that a limit cut short says so in a column, which every format keeps."""
    return rows.append_column("partial", from_numbers(np.ones(len(rows), bool))) if partial else rows
