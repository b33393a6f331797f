"""How a message names an option or a command: as its reader would type it.

Code that gives advice writes `option("missing", "drop")`. A Python user reads `missing="drop"`, and each other front
end installs a `Spelling` of its own for as long as it works.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

Value = str | float | bool | Sequence[str] | Sequence[float] | None


class Spelling:
    """The spelling of Python."""

    def option(self, name: str, value: Value) -> str:
        if value is None:
            return f"{name}="
        return f"{name}={value if isinstance(value, bool) else literal(value)}"

    def command(self, name: str) -> str:
        function = {"run": "cna", "sql": "to_sql"}.get(name, name.replace("-", "_"))
        return f"cnasql.{function}()"

    def table(self, name: str) -> str:
        """One table of a result."""
        return f"the result's .{name}"

    def all_rows(self) -> str:
        """What shows the rows that a printed table leaves out."""
        return ".text(limit=None)"


def literal(value: Value) -> str:
    """A value as both Python and TOML read it, booleans aside."""
    if isinstance(value, str) and '"' in value and "'" not in value and "\\" not in value and value.isprintable():
        return f"'{value}'"
    if isinstance(value, Sequence) and not isinstance(value, str):
        return f"[{', '.join(map(literal, value))}]"
    return f"{value:.15g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


_reader: ContextVar[Spelling] = ContextVar("reader")


def current() -> Spelling:
    return _reader.get(Spelling())


@contextmanager
def spelt_by(spelling: Spelling) -> Iterator[None]:
    token = _reader.set(spelling)
    try:
        yield
    finally:
        _reader.reset(token)


def option(name: str, value: Value = None) -> str:
    """An option by its Python name, alone or with a value that the reader can pass as it stands."""
    return current().option(name, value)


def command(name: str) -> str:
    """A command by its name on the command line."""
    return current().command(name)
