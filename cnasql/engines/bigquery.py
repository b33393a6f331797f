"""BigQuery, through its client. The DB-API layer over it hides the job, so it cannot cancel."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from cnasql.engines.base import Batches, Engine
from cnasql.engines.dbapi import BATCH
from cnasql.engines.traits import TRAITS
from cnasql.engines.types import Type, rows_as_table, type_of
from cnasql.engines.waiting import in_thread


class BigQuery(Engine):
    def __init__(self, client: Any, owned: bool, secrets: Sequence[str] = ()) -> None:
        super().__init__(TRAITS["bigquery"], secrets)
        self.client = client
        if owned:
            self.on_close(client.close)

    def _result(self, sql: str, page_size: int | None = None) -> Any:
        jobs = []

        def run() -> Any:
            jobs.append(self.client.query(sql))
            return jobs[0].result(page_size=page_size)

        return in_thread(run, lambda: [job.cancel() for job in jobs])

    def _batches(self, sql: str, rows: int) -> Batches:
        result = self._result(sql, rows)
        names = [field.name for field in result.schema]
        if not result.total_rows:
            yield rows_as_table([], names)
            return
        for page in result.pages:
            yield rows_as_table([tuple(row) for row in page], names)

    def _fetch(self, sql: str) -> pa.Table:
        return pa.concat_tables(self._batches(sql, BATCH), promote_options="permissive")

    def _describe(self, sql: str) -> list[tuple[str, Type]]:
        return [
            (field.name, Type.NESTED if field.mode == "REPEATED" else type_of(field.field_type, "bigquery"))
            for field in self._result(sql).schema
        ]
