"""Small helpers that many tests share."""

import logging
import re
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

ROOT = Path(__file__).parent.parent
DATA = ROOT / "data"
CLINICS = DATA / "clinics.csv"
CLINICS_TRUTH = "AUDIT*TRAINING + CHAMPION*turnover <-> ADOPTED"


def conditions(table):
    return table["condition"].to_pylist()


def canonical(formula):
    """A formula as nested sets, in which order does not count."""
    parts = (re.split("<?->", part) for part in formula.replace(" ", "").strip("()").split(")*("))
    return frozenset((frozenset(frozenset(path.split("*")) for path in x.split("+")), y) for x, y in parts)


def assert_same(got, want):
    """Two tables have the same rows in the same order, up to rounding."""
    assert got.column_names == want.column_names
    assert len(got) == len(want)
    for ours, theirs in zip(got.to_pylist(), want.to_pylist(), strict=True):
        assert ours == {
            k: pytest.approx(v, rel=1e-9, abs=1e-9) if isinstance(v, float) else v for k, v in theirs.items()
        }


def random_table(rng, kind, factors=5, rows=24):
    """The last column follows the first three, with noise. Fuzzy scores are tenths, so ties and 0.5 are common."""
    if kind == "multi-value":
        x = rng.integers(3, size=(factors, rows))
        y = np.where((x[0] == 1) | ((x[1] == 2) & (x[2] == 0)), 1, rng.choice([0, 2], rows))
    else:
        x = rng.integers(11, size=(factors, rows)) / 10 if kind == "fuzzy" else rng.integers(2, size=(factors, rows))
        y = np.maximum(np.minimum(x[0], 1 - x[1]), x[2]).round(1)
    x[-1] = np.where(rng.random(rows) < 0.15, x[-1], y)
    return pa.table(list(x), names=list("ABCDEFGHIJKLMNOP"[:factors]))


def in_lower_case(table):
    """Names that every engine keeps, and that give the same notation on all of them."""
    return table.rename_columns([name.lower() for name in table.column_names])


@contextmanager
def on_statement(action):
    """Call an action with each message of the SQL log, as it is written."""

    class Handler(logging.Handler):
        def emit(self, record):
            action(record.getMessage())

    logger = logging.getLogger("cnasql.sql")
    before = logger.handlers, logger.level
    logger.handlers = [Handler()]
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.handlers = before[0]
        logger.setLevel(before[1])
