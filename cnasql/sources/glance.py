"""What can be told of a source before it is clear how to read it."""

from contextlib import suppress
from pathlib import Path

from cnasql.errors import CnaError
from cnasql.sources.files import file_pattern, format_of, matching_files
from cnasql.sources.locating import is_remote


def database_format(source: str) -> str | None:
    """duckdb or sqlite, for a file that is a database."""
    path = Path(file_pattern(source) or "")
    with suppress(CnaError, OSError, ValueError):
        if path.is_file() and (kind := format_of([path])) in ("duckdb", "sqlite"):
            return kind
    return None


def is_database(source: str) -> bool:
    if file_pattern(source) is not None:
        return database_format(source) is not None
    return not is_remote(source)


def file_versions(source: str) -> list[tuple[int, int]]:
    """What changes when one of its files is rewritten."""
    versions = []
    for path in matching_files(source):
        with suppress(OSError):
            status = path.stat()
            versions.append((status.st_mtime_ns, status.st_size))
    return versions
