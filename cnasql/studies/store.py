"""A study's trials in a DuckDB file, so that an interrupted run resumes. docs/studies.md describes the format."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
from sqlglot import exp

import cnasql
from cnasql.engines.base import gist
from cnasql.engines.templates import fill
from cnasql.errors import CnaError
from cnasql.spelling import option
from cnasql.studies.trials import Plan

_FORMAT_1 = """
CREATE TABLE cnasql_study AS SELECT 1 AS format;
CREATE TABLE trials (
  plan VARCHAR, analysis VARCHAR, truth INT, setting VARCHAR, leg VARCHAR, level DOUBLE, truth_complexity INT,
  "rows" INT, noise DOUBLE, fragmentation DOUBLE, correct BOOLEAN, complete DOUBLE, complete_correct DOUBLE,
  error_free BOOLEAN, empty BOOLEAN, ambiguity INT, exact BOOLEAN, first_correct BOOLEAN, first_complete DOUBLE
);
"""
_FORMAT_2 = """
ALTER TABLE trials ADD COLUMN producer VARCHAR DEFAULT 'unknown';
UPDATE cnasql_study SET format = 2;
"""
_STEPS = (_FORMAT_1, _FORMAT_2)
"""What makes each format from the one before it."""
FORMAT = len(_STEPS)

_CHOSEN_TRIALS = """
SELECT * EXCLUDE (plan, producer) FROM trials
WHERE plan = $plan AND truth < $truths AND ($any_producer OR producer = $producer)
QUALIFY producer = arg_max(producer, (producer = $producer, rowid)) OVER (PARTITION BY truth)
ORDER BY analysis, truth, setting, leg, level
"""

_CANNOT_CHANGE_A_TRIAL = ("app", "cli", "output")


def producer() -> str:
    """The code that computes trials: the release, a digest of its source, and NumPy, whose draws may change."""
    return f"cnasql {cnasql.__version__} ({_source_digest()}), numpy {np.__version__}"


@cache
def _source_digest() -> str:
    package, digest = Path(cnasql.__file__).parent, hashlib.sha256()
    for path in sorted(package.rglob("*.py")):
        if path.relative_to(package).parts[0] not in _CANNOT_CHANGE_A_TRIAL:
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


class Store:
    """The trials of one plan. A file may hold those of many, and those that other code computed.

    With `any_producer`, a truth that this code has not tried takes the trials that were stored last.
    """

    def __init__(self, path: Path | None, plan: Plan, any_producer: bool = False) -> None:
        self._path = path
        self._identity = {"plan": json.dumps(asdict(plan)), "producer": producer()}
        self._any_producer = any_producer
        with self._reporting("open"):
            found = _format_of(path) if path is not None and path.exists() else 0
            # One thread adds the scores in one order, so that the means never vary in their last digits.
            self._connection = duckdb.connect(path or ":memory:", config={"threads": 1})
            if found < FORMAT:
                self._connection.execute(f"BEGIN; {''.join(_STEPS[found:])} COMMIT;")

    @contextmanager
    def _reporting(self, action: str) -> Iterator[None]:
        try:
            yield
        except duckdb.Error as error:
            raise CnaError(
                f"Cannot {action} the study file {self._path}: {gist(error)}. Choose another with {option('store')}."
            ) from None

    def stored(self) -> tuple[set[int], set[int]]:
        """The truths whose trials will be used, and the further ones that only other code has tried."""
        query = "SELECT truth, bool_or(producer = $producer) FROM trials WHERE plan = $plan GROUP BY truth"
        is_ours = dict(self._connection.execute(query, self._identity).fetchall())
        usable = {truth for truth, ours in is_ours.items() if ours or self._any_producer}
        return usable, is_ours.keys() - usable

    def add(self, records: list[dict[str, Any]]) -> None:
        """Store whole truths in one transaction."""
        if records:
            self._connection.register("added", pa.Table.from_pylist(records))
            insert = "INSERT INTO trials BY NAME SELECT $plan AS plan, $producer AS producer, * FROM added"
            with self._reporting("write"):
                self._connection.execute(insert, self._identity)

    def results(self, truths: int) -> tuple[pa.Table, pa.Table]:
        """The trials of the first truths, and the scores of each cell."""
        parameters = self._identity | {"truths": truths, "any_producer": self._any_producer}
        trials = self._connection.sql(_CHOSEN_TRIALS, params=parameters).to_arrow_table()
        self._connection.register("chosen", trials)
        cells = fill("study_cells", trials=exp.select("*").from_("chosen")).sql("duckdb", comments=False)
        return trials, self._connection.sql(cells).to_arrow_table()

    def close(self) -> None:
        self._connection.close()


def _format_of(path: Path) -> int:
    with duckdb.connect(path, read_only=True) as connection:
        if ("cnasql_study",) not in connection.execute("SHOW TABLES").fetchall():
            raise CnaError(
                f"{path} is not a study file, and cnasql never writes to other databases. "
                f"Choose another {option('store')}."
            )
        formats = [number for (number,) in connection.execute("SELECT format FROM cnasql_study").fetchall()]
    if len(formats) != 1 or formats[0] not in range(1, FORMAT + 1):
        raise CnaError(f"{path} was written by a later cnasql. Upgrade, or choose another {option('store')}.")
    return formats[0]
