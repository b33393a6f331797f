"""Spark, through a classic or a Connect session."""

import uuid
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from cnasql.engines.base import Engine
from cnasql.engines.traits import TRAITS, Traits
from cnasql.engines.types import Type, type_of
from cnasql.engines.waiting import in_thread


class _Tags(NamedTuple):
    add: Callable[[str], object]
    remove: Callable[[str], object]
    cancel: Callable[[str], object]


def _tags_of(session: Any) -> _Tags:
    """A classic session finds a tag only in the thread that added it, so there the context's tags are used."""
    if any(".connect." in kind.__module__ for kind in type(session).__mro__):
        return _Tags(session.addTag, session.removeTag, session.interruptTag)
    context = session.sparkContext
    return _Tags(context.addJobTag, context.removeJobTag, context.cancelJobsWithTag)


class Spark(Engine):
    def __init__(
        self, session: Any, owned: bool, secrets: Sequence[str] = (), traits: Traits = TRAITS["spark"]
    ) -> None:
        super().__init__(traits, secrets)
        self.session = session
        self._tag = f"cnasql-{uuid.uuid4().hex}"
        self._tags = _tags_of(session)
        if owned:
            self.on_close(session.stop)

    def _fetch(self, sql: str) -> pa.Table:
        def tagged() -> pa.Table:
            self._tags.add(self._tag)  # tags belong to a thread
            try:
                return self.session.sql(sql).toArrow()
            finally:
                self._tags.remove(self._tag)

        return in_thread(tagged, lambda: self._tags.cancel(self._tag))

    def _describe(self, sql: str) -> list[tuple[str, Type]]:
        return [(name, type_of(kind, "spark")) for name, kind in self.session.sql(sql).dtypes]
