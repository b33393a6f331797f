"""ClickHouse: a server through clickhouse-connect, or embedded through chdb."""

import re
import uuid
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from cnasql.engines.base import Engine
from cnasql.engines.traits import TRAITS
from cnasql.engines.types import Type, type_of
from cnasql.engines.waiting import in_thread


class ClickHouse(Engine):
    """Through a clickhouse-connect client."""

    def __init__(self, client: Any, owned: bool, secrets: Sequence[str] = ()) -> None:
        super().__init__(TRAITS["clickhouse"], secrets)
        self.client = client
        if owned:
            self.on_close(client.close)

    def _fetch(self, sql: str) -> pa.Table:
        query_id = str(uuid.uuid4())

        def cancel() -> None:
            # A session runs one statement at a time, and the client's is busy with the one to stop.
            elsewhere = {"session_id": str(uuid.uuid4())}
            self.client.command(f"KILL QUERY WHERE query_id = '{query_id}' ASYNC", settings=elsewhere)

        return in_thread(
            lambda: self.client.query_arrow(sql, settings={"query_id": query_id}, use_strings=True), cancel
        )

    def _describe(self, sql: str) -> list[tuple[str, Type]]:
        # Arrow would show dates and enums as integers.
        names, kinds = (column.to_pylist() for column in self._fetch(f"DESCRIBE ({sql})").columns[:2])
        plain = (re.sub(r"^(?:LowCardinality\(|Nullable\()+(.*?)\)+$", r"\1", kind) for kind in kinds)
        return [(name, type_of(kind, "clickhouse")) for name, kind in zip(names, plain, strict=True)]


class Chdb(ClickHouse):
    """Through a chdb connection or session."""

    def _fetch(self, sql: str) -> pa.Table:
        connection = getattr(self.client, "_conn", self.client)
        data = in_thread(lambda: self.client.query(sql, "Arrow").bytes(), lambda: connection.interrupt())
        return pa.ipc.open_file(data).read_all()
