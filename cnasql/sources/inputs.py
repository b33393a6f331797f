"""The files that a run reads, so that no output replaces one of them.

Besides its source, a run reads whatever a query, a condition or a DuckDB view names.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from cnasql.engines.base import Engine
from cnasql.errors import CnaError
from cnasql.sources.files import matching_files

_read: ContextVar[set[str]] = ContextVar("files read")

_VIEWS = "SELECT sql FROM duckdb_views() WHERE NOT internal"
_MACROS = "SELECT macro_definition FROM duckdb_functions() WHERE function_type = 'table_macro' AND NOT internal"
_MAY_CALL_MACRO = re.compile(r"\b(from|join)\s+(?!read_)[\w.\"]+\s*\(", re.IGNORECASE)


@contextmanager
def recording_inputs() -> Iterator[set[str]]:
    """Yield a set that gains every file of each source that is opened in the block."""
    token = _read.set(set())
    try:
        yield _read.get()
    finally:
        _read.reset(token)


def record_inputs(paths: Iterable[str | Path]) -> tuple[str, ...]:
    files = tuple(dict.fromkeys(map(os.path.abspath, paths)))
    _read.get(set()).update(files)
    return files


def files_behind(engine: Engine, statements: Iterable[str], has_catalog: bool) -> list[Path]:
    """The files that some SQL may read. With `has_catalog`, also the database's own, and those that its views name."""
    if engine.traits.dialect == "sqlite":
        return [Path(name) for name in _texts(engine, "SELECT file FROM pragma_database_list")]
    if engine.traits.dialect != "duckdb":
        return []
    statements, names = list(statements), []
    if has_catalog:
        statements += _texts(engine, _VIEWS)
        if any(map(_MAY_CALL_MACRO.search, statements)):  # listing the macros takes longer than a small analysis
            statements += _texts(engine, _MACROS)
        names += _texts(engine, "SELECT path FROM duckdb_databases()")
    names += [name for statement in statements for name in _possible_paths(engine, statement)]
    return [path for name in dict.fromkeys(names) for path in matching_files(name)]


def _possible_paths(engine: Engine, statement: str) -> Iterator[str]:
    """Every text and table name, and the value of each table function's first argument."""
    try:
        yield from (token.text for token in sqlglot.tokenize(statement, "duckdb") if os.path.isfile(token.text))
        tables = list(sqlglot.parse_one(statement, "duckdb").find_all(exp.Table))
    except SqlglotError:
        return
    for table in tables:
        if not isinstance(table.this, exp.Func):
            if (name := ".".join(part.name for part in table.parts)) and "." in name:
                yield name
        elif argument := next(table.this.iter_expressions(), None):
            yield from _value_of(engine, argument)


def _value_of(engine: Engine, argument: exp.Expr) -> list[str]:
    if argument.is_string or argument.is_number:
        return [argument.name]
    if argument.find(exp.Column, exp.Query):
        return []
    with suppress(CnaError):
        (value,) = engine.fetch(exp.Select(expressions=[argument.copy()]), scans=0).column(0).to_pylist()
        return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]
    return []


def _texts(engine: Engine, query: str) -> list[str]:
    return [text for text in engine.fetch(exp.Var(this=query), scans=0).column(0).to_pylist() if text]
