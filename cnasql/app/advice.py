"""Messages name options in the app's words, and advice that gives a value becomes a button."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from cnasql.app.draft import Draft, known_options
from cnasql.app.words import COMMANDS, title_of
from cnasql.settings.kinds import read_texts
from cnasql.spelling import Spelling, Value

_JOINTS = (" ", ", ", " and ", " with ")
"""Values that only these part are meant together."""


class Piece(NamedTuple):
    """A stretch of a message."""

    text: str
    values: Mapping[str, Value] = {}
    """What it advises to set."""
    named: str | None = None
    """The option that it only names."""


class ButtonSpelling(Spelling):
    """It remembers each phrase that it has made, since the message may be shown long after."""

    def __init__(self) -> None:
        self._made: dict[str, Piece] = {}

    def option(self, name: str, value: Value) -> str:
        words = title_of(name) if value is None or value is True else f"{title_of(name)}: {_shown(value)}"
        if name in known_options():
            self._made[f"“{words}”"] = Piece(words, named=name) if value is None else Piece(words, {name: value})
        return f"“{words}”"

    def command(self, name: str) -> str:
        return COMMANDS.get(name) or super().command(name)

    def table(self, name: str) -> str:
        return "the tables under Write-up"

    def all_rows(self) -> str:
        return "the download under Write-up"

    def pieces(self, message: str, draft: Draft) -> list[Piece]:
        if draft.source and not draft.is_remote:
            message = message.replace(draft.source, draft.file_name)
        phrases = sorted((phrase for phrase in list(self._made) if phrase in message), key=len, reverse=True)
        if not phrases:
            return [Piece(message)]
        message = re.sub(r"\b(p)ass (?=“)", r"\1ick ", message, flags=re.IGNORECASE)
        pieces: list[Piece] = []
        for text in re.split(f"({'|'.join(map(re.escape, phrases))})", message):
            piece = _only_what_is_new(self._made[text], draft) if text in self._made else Piece(text)
            if piece.values and len(pieces) > 1 and pieces[-1].text in _JOINTS and _go_together(pieces[-2], piece):
                _, first = pieces.pop(), pieces.pop()
                piece = Piece(f"{first.text}, {piece.text}", {**first.values, **piece.values})
            pieces.append(piece)
        return pieces


def _only_what_is_new(piece: Piece, draft: Draft) -> Piece:
    """Advice repeats the rules that there are, which may be dozens."""
    new_rules = [text for text in read_texts(piece.values.get("calibrate", ())) if text not in draft["calibrate"]]
    return piece._replace(text=", ".join(new_rules)) if new_rules else piece


def _go_together(first: Piece, second: Piece) -> bool:
    return bool(first.values) and first.values.keys().isdisjoint(second.values)


def _shown(value: Value) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, str | int | float):
        return f"{value:.15g}" if isinstance(value, float) else str(value)
    return ", ".join(map(_shown, value or ()))
