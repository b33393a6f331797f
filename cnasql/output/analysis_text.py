"""Writing an analysis file: a source and options as TOML, which `settings.analysis_file` reads back."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from cnasql.engines.urls import Url
from cnasql.errors import CnaError
from cnasql.settings.kinds import TARGET
from cnasql.settings.option import Settings

WEB_SCHEMES = ("http", "https")


def analysis_text(source: str, settings: Settings, folder: Path | None = None) -> str:
    """The chosen settings, but for the files to write. A source within `folder` is named as seen from there."""
    declared = settings.options()
    options = {name: value for name, value in settings.chosen().items() if declared[name].kind is not TARGET}
    return options_text(source, options, folder)


def options_text(source: str, options: Mapping[str, Any], folder: Path | None = None) -> str:
    """The same for options that need not suit one method."""
    import tomli_w

    keys = {name: _plain(value) for name, value in options.items() if value is not None}
    return tomli_w.dumps({"source": _as_seen_from(folder, without_secrets(source))} | keys)


def without_secrets(source: str) -> str:
    """A file's name as it is, and a URL without its password, token or signature."""
    if "://" not in source:
        return source
    try:
        url = Url.parse(source)
    except CnaError:  # there is no telling which part is secret
        return source.partition("://")[0] + "://"
    if url.scheme in WEB_SCHEMES:
        return url.name
    parameters = {name: value for name, value in url.query.items() if value not in url.secrets}
    return f"{url.name}?{urlencode(parameters)}" if parameters else url.name


def _as_seen_from(folder: Path | None, name: str) -> str:
    if folder is None or "://" in name:
        return name
    path, base = Path(os.path.abspath(Path(name).expanduser())), os.path.abspath(folder)
    if path.is_relative_to(base):
        return path.relative_to(base).as_posix()
    # The home folder is named after its user, and a manuscript may go out for blind review.
    return f"~/{path.relative_to(Path.home()).as_posix()}" if path.is_relative_to(Path.home()) else str(path)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
