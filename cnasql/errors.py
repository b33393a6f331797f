"""The one exception that expected failures raise, and helpers that word its messages."""

from collections.abc import Iterable


class CnaError(Exception):
    """Bad input or a request past a limit. The message names the cause and the way out."""


class TooLarge(CnaError):
    """A search that cannot finish, or whose result could not be held."""


class Unsuitable(CnaError):
    """A calibration that leaves nothing to analyse: its anchors cross, or the outcome is constant."""


def listing(items: Iterable[object], most: int = 12) -> str:
    """Join items with commas, cutting a long list short."""
    words = [str(item) for item in items]
    more = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + more


def unknown(what: str, name: str, known: Iterable[str]) -> CnaError:
    """The error for a name that is not among the known ones, with the nearest match."""
    from difflib import get_close_matches

    spelling = {candidate.casefold(): candidate for candidate in known}
    close = get_close_matches(name.casefold()[:200], spelling, n=1)
    hint = f" Did you mean {spelling[close[0]]}?" if close else ""
    return CnaError(f"Unknown {what} {name[:200]!r}.{hint} Choose from: {listing(spelling.values(), 30)}.")


def one_of(what: str, name: object, known: Iterable[str]) -> str:
    """The known spelling of a name given in any letter case."""
    choices = list(known)
    text = str(name).strip()
    matches = [text] if text in choices else [choice for choice in choices if choice.casefold() == text.casefold()]
    if len(matches) != 1:
        raise unknown(what, text, choices)
    return matches[0]
