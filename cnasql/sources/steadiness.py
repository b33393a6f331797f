"""Detects rows that differ between statements: where there is no snapshot, or the user's SQL draws a sample."""

from collections.abc import Iterable, Sequence

from sqlglot import exp

from cnasql.engines.templates import Node, double, named
from cnasql.errors import CnaError
from cnasql.sources.source import Column, Source

CHANGED = (
    "The data changed during the analysis, so its sums would not agree. Run it again, or analyse a copy. A random "
    "sample changes with every statement: store it in a table first, or choose it by a column, as in id % 20 = 0."
)
FILE_CHANGED = "The data changed during the analysis: a file was rewritten after it was opened. Open it and run again."

_MODULUS = 524_287
"""Below 2¹⁹ a row, the sum of the checksums is exact in a double for ten billion rows, in any order of adding."""


class Watch:
    """Compares a fingerprint of the rows from before the first of several scans with one from after the last.

    Only the columns in use are watched, since some warehouses bill for each column that is read.
    """

    def __init__(self, source: Source) -> None:
        self.source = source
        self._snapshot = source.engine.snapshot
        self._pending: list[Column] = []
        self._watched: list[Sequence[Column]] = []
        self._before: list[tuple[object, object]] = []
        self._steady: bool | None = None

    @property
    def is_outdated(self) -> bool:
        """Whether the snapshot in which it began has ended."""
        return self._snapshot != self.source.engine.snapshot

    def cover(self, columns: Iterable[Column]) -> None:
        """Note that the coming statements read these columns."""
        self._pending += columns

    def start(self) -> None:
        """Call this before a scan that must agree with another."""
        if self._steady is None:
            self._steady = self.source.engine.is_steady()
        pending, self._pending = self._pending, []
        if self._steady:
            return
        known = {column.value for group in self._watched for column in group}
        if unwatched := [column for column in pending if column.value not in known]:
            self._before += self._fingerprints([unwatched])
            self._watched.append(unwatched)

    def check(self) -> None:
        if self.source.engine.files_changed():
            raise CnaError(FILE_CHANGED)
        if self._watched and not self.is_outdated and self._fingerprints(self._watched) != self._before:
            raise CnaError(CHANGED)

    def _fingerprints(self, groups: Sequence[Sequence[Column]]) -> list[tuple[object, object]]:
        """For each group of columns the number of rows and the sum of their checksums, from one scan."""
        engine = self.source.engine
        totals: list[Node] = [named(exp.Count(this=exp.Star()), "records")]
        for i, columns in enumerate(groups):
            checksum = exp.paren(engine.traits.row_checksum([column.value for column in columns])) % _MODULUS
            totals.append(named(exp.Sum(this=double(checksum)), f"digest{i}"))
        rows, *digests = (column[0].as_py() for column in engine.fetch(self.source.select(totals)).columns)
        return [(rows, digest) for digest in digests]
