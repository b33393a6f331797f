"""From a URL, an open connection, a client or a session to an engine."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from cnasql.engines.base import Engine, conceal, gist
from cnasql.engines.bigquery import BigQuery
from cnasql.engines.clickhouse import Chdb, ClickHouse
from cnasql.engines.dbapi import DbApi
from cnasql.engines.drivers import SCHEMES
from cnasql.engines.duck import DuckDB
from cnasql.engines.extras import extra_module
from cnasql.engines.mysql import MySql
from cnasql.engines.postgres import Postgres
from cnasql.engines.spark import Spark
from cnasql.engines.sqlite import SQLite
from cnasql.engines.traits import TRAITS, traits_of
from cnasql.engines.urls import PASSWORD_VARIABLE, Url
from cnasql.errors import CnaError, listing
from cnasql.spelling import option

Connected = tuple[Engine, str]
"""An engine, and a name for it that holds no secret."""

_DIALECTS = {
    **dict.fromkeys(["psycopg", "psycopg2"], "postgres"),
    **dict.fromkeys(["pymysql", "MySQLdb", "mysql", "mariadb"], "mysql"),
    **dict.fromkeys(["snowflake", "fakesnow"], "snowflake"),
    "sqlite3": "sqlite",
    "redshift_connector": "redshift",
    "databricks": "databricks",
    "trino": "trino",
}
_ADAPTERS: dict[str, type[DbApi]] = {"psycopg": Postgres, "psycopg2": Postgres, "pymysql": MySql, "sqlite3": SQLite}
_OTHER_SCHEMES = ("sc", "chdb", "sqlite", "duckdb", "s3", "gs", "https")


def connect(source: Any, dialect: str | None) -> Connected:
    if isinstance(source, str):
        return _from_url(source.strip())
    if "sqlalchemy" in libraries_of(source):
        return _from_sqlalchemy(source, dialect)
    return _from_object(source, dialect)


def libraries_of(source: object) -> list[str]:
    """The packages that define an object's class and its bases, which tells what it is without importing them."""
    return [kind.__module__.partition(".")[0] for kind in type(source).__mro__]


def _from_url(text: str) -> Connected:
    if text.startswith("sc://"):
        name, _, parameters = text.partition(";")
        secrets = re.findall(r"token=([^;]+)", parameters)
        sessions = extra_module("pyspark.sql", "spark").SparkSession.builder
        return _opened(lambda: Spark(sessions.remote(text).create(), True, secrets), name.rstrip("/"), secrets)
    if text.startswith("chdb://"):
        folder = Path(text.removeprefix("chdb://"))
        if not (folder / "metadata").is_dir():
            raise CnaError(f"{folder} is not a chdb database. Name its folder, as in chdb:///data/events.")
        return _opened(lambda: Chdb(extra_module("chdb", "chdb").connect(f"{folder}?mode=ro"), True), text, [])
    url = Url.parse(text)
    if url.scheme not in SCHEMES:
        known = sorted({*SCHEMES, *_OTHER_SCHEMES} - {"postgres", "clickhousedb"})
        schemes = listing((f"{name}://" for name in known), len(known))
        raise CnaError(f"Cannot read {url.scheme}:// URLs. Download a file first, or use one of {schemes}.")
    return _opened(lambda: SCHEMES[url.scheme](url), url.name, url.secrets)


def _opened(open_engine: Callable[[], Engine], name: str, secrets: Sequence[str]) -> Connected:
    try:
        return open_engine(), name
    except CnaError:
        raise
    except Exception as error:
        cause = conceal(gist(error), secrets)
    raise CnaError(
        f"Cannot connect to {name}: {cause} Check the address and the user; the password may be in {PASSWORD_VARIABLE}."
    )


def _from_sqlalchemy(source: Any, dialect: str | None) -> Connected:
    """An engine lends us a connection from its pool. A connection or a session is used as it is."""
    if hasattr(source, "driver_connection"):
        return _from_object(source.driver_connection, dialect)
    if hasattr(source, "get_bind"):
        source = source.connection()
    if not hasattr(source, "dialect"):
        return _from_object(source, dialect)
    url = source.engine.url

    def open_engine() -> Engine:
        is_pool = source is source.engine
        pooled = source.raw_connection() if is_pool else source.connection
        try:
            engine, _ = _from_object(pooled.driver_connection, dialect or source.dialect.name)
        except BaseException:
            if is_pool:
                pooled.close()
            raise
        if is_pool:
            engine.on_close(pooled.close)
        return engine

    name = url._replace(username=None, password=None, query={}).render_as_string()
    return _opened(open_engine, name, [url.password or ""])


def _from_object(source: Any, dialect: str | None) -> Connected:
    libraries = libraries_of(source)
    if "pyspark" in libraries:
        if not hasattr(type(source), "sql"):
            raise CnaError(
                f"Pass the Spark session, and name the data frame with createTempView and {option('table')}."
            )
        return Spark(source, owned=False, traits=traits_of(dialect or "spark")), "a Spark session"
    if "chdb" in libraries:
        return Chdb(source, owned=False), "a chdb session"
    if "clickhouse_connect" in libraries:
        return ClickHouse(getattr(source, "client", source), owned=False), "a ClickHouse connection"
    if "google" in libraries and hasattr(client := getattr(source, "_client", source), "cancel_job"):
        return BigQuery(client, owned=False), "a BigQuery connection"
    if "_duckdb" in libraries or "duckdb_engine" in libraries:
        return DuckDB(source), "a DuckDB connection"
    if not hasattr(source, "cursor"):
        raise CnaError(
            f"Cannot read a {type(source).__name__}. The source is a path, a URL, a DB-API or SQLAlchemy connection, "
            "a Spark session, a DuckDB relation, or an Arrow, ibis, pandas or Polars table."
        )
    library = next((name for name in libraries if name in _DIALECTS), libraries[0])
    if not dialect and library not in _DIALECTS:
        raise CnaError(
            f"Say which SQL this {library} connection speaks, with {option('dialect')} one of {listing(TRAITS)}."
        )
    traits = traits_of(dialect or _DIALECTS[library])
    return _ADAPTERS.get(library, DbApi)(source, traits, False), f"a {traits.dialect} connection"
