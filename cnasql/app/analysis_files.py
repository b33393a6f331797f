"""Opening and saving the analysis file. Saving keeps its comments, and never replaces what someone else wrote."""

import os
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import tomlkit

from cnasql.app.draft import Draft, known_options, reaches_out
from cnasql.app.folders import numbered, plain_name
from cnasql.errors import CnaError
from cnasql.output.files import replacing
from cnasql.publishing import file_keys
from cnasql.settings.analysis_file import read_analysis_file


def absolute(source: str) -> str:
    return source if reaches_out(source) else os.path.abspath(os.path.expanduser(source))


def read_draft(path: Path) -> Draft:
    """Checked, but with the password that its source may have."""
    source, options = read_analysis_file(path, file_keys())
    for name in options.keys() & known_options().keys():
        known_options()[name].read(options[name])
    return Draft(absolute(source), options, str(path))


class AnalysisFiles:
    def __init__(self, documents: Path) -> None:
        self._documents = documents
        self._seen: dict[str, bytes | None] = {}
        """Each file as we last read or wrote it."""

    def open(self, path: Path) -> Draft:
        draft = read_draft(path)
        self._seen[str(path)] = _content(path)
        return draft

    def is_saved(self, draft: Draft) -> bool:
        try:
            return draft.file is not None and read_draft(Path(draft.file)) == draft
        except CnaError:
            return False

    def adopt(self, drafts: Sequence[Draft]) -> None:
        """After a restart, take those files for our own that still say what one of our drafts does."""
        for file in {draft.file for draft in drafts if draft.file}:
            with suppress(CnaError):
                if read_draft(Path(file)) in drafts:
                    self._seen[file] = _content(Path(file))

    def save(self, draft: Draft) -> str:
        """Gives the file's path."""
        path = self.destination(draft)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise CnaError(f"Cannot make {path.parent}: {error.strerror}. Download the file instead.") from None
        text = draft.text(path.parent)
        if earlier := _content(path):
            text = _with_layout_of(earlier.decode("utf-8-sig"), text)
        with replacing(path) as written:
            written.write_bytes(text.encode())
        self._seen[str(path)] = text.encode()
        return str(path)

    def destination(self, draft: Draft) -> Path:
        """Its own file if that is as we left it. Otherwise a new one, beside the data where that can be."""
        if draft.file and draft.file in self._seen and self._seen[draft.file] == _content(Path(draft.file)):
            return Path(draft.file)
        if draft.file:
            wanted = Path(draft.file)
        else:
            beside = Path(draft.source or "").parent
            folder = beside if not draft.is_remote and os.access(beside, os.W_OK) else self._documents
            wanted = folder / f"{Path(plain_name(draft.title)).stem}.toml"
        return next(path for path in numbered(wanted) if not os.path.lexists(path))


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None


def _with_layout_of(earlier: str, text: str) -> str:
    """The keys of a new text, with the comments and the order of an earlier one."""
    document, wanted, had = tomlkit.parse(earlier), tomlkit.parse(text), tomllib.loads(earlier)
    for key in had.keys() - wanted.keys():
        del document[key]
    for key, value in tomllib.loads(text).items():
        if had.get(key) != value:
            document[key] = wanted[key]
    return tomlkit.dumps(document)
