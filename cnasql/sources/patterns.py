"""Many columns at once: lists of names, patterns such as `Q*`, and ranges such as `Q1..Q70`."""

import re
from collections.abc import Iterable, Sequence

from cnasql.errors import CnaError, listing, one_of
from cnasql.sources.source import Column, Source

_ITEM = re.compile(r'(?:"[^"]*"|[^,])+')
_NUMBERED = re.compile(r"(\D*)(\d{1,9})")


def named_columns(source: Source, texts: Iterable[str], patterns: bool = True) -> list[Column]:
    """The columns of an option. Each text holds names, patterns or ranges, separated by commas."""
    items = [item for text in texts for item in ([text] if source.called(text) else _ITEM.findall(text))]
    items = [item for item in items if item.strip() and (patterns or not is_pattern(source, item))]
    return list(dict.fromkeys(column for item in items for column in columns_matching(source, item)))


def is_pattern(source: Source, text: str) -> bool:
    """Whether a text is a pattern or a range. A column's own name is neither, nor is a text in double quotes."""
    text = text.strip()
    is_quoted = bool(re.fullmatch(r'"(?:[^"]|"")*"', text))
    return ("*" in text or ".." in text) and not is_quoted and not source.called(text)


def columns_matching(source: Source, text: str) -> list[Column]:
    """The columns that a name, a pattern or a range stands for, in the order of the source."""
    text = text.strip()
    if not is_pattern(source, text):
        return source.called(text) or [source.column(text)]
    names = [column.name for column in source.columns]
    if "*" not in text:
        first, _, last = text.partition("..")
        return [source.column(name) for name in _between(names, source.column(first).name, source.column(last).name)]
    found = [column for column in source.columns if _fits(column.name, text) or _fits(column.header, text)]
    if not found:
        raise CnaError(f"No column matches {text[:200]!r}. There are: {listing(names, 30)}.")
    return found


def matching_names(names: Sequence[str], text: str) -> list[str]:
    """The same among the names of factors."""
    text = text.strip()
    is_name = any(name.casefold() == text.strip('"').casefold() for name in names)
    if is_name or not ("*" in text or ".." in text):
        return [one_of("factor", text.strip('"'), names)]
    if "*" not in text:
        first, _, last = text.partition("..")
        return _between(names, one_of("factor", first, names), one_of("factor", last, names))
    if not (found := [name for name in names if _fits(name, text)]):
        raise CnaError(f"No factor matches {text[:200]!r}. There are: {listing(names, 30)}.")
    return found


def _fits(name: str, pattern: str) -> bool:
    """Each * stands for anything."""
    name = name.casefold()
    first, *middle, last = pattern.casefold().split("*")
    if len(name) < len(first) + len(last) or not (name.startswith(first) and name.endswith(last)):
        return False
    rest = name[len(first) : len(name) - len(last)]
    for piece in middle:
        if piece not in rest:
            return False
        rest = rest[rest.index(piece) + len(piece) :]
    return True


def _between(names: Sequence[str], first: str, last: str) -> list[str]:
    """`Q1..Q9` is Q1, Q2 and so on, wherever they stand. Other ranges go by position."""
    start, end = (_NUMBERED.fullmatch(name.casefold()) for name in (first, last))
    if start and end and start[1] == end[1]:
        low, high = sorted([int(start[2]), int(end[2])])
        numbers = {name: _NUMBERED.match(name.casefold()) for name in names}
        return [
            name
            for name, number in numbers.items()
            if number and number[1] == start[1] and low <= int(number[2]) <= high and _is_item(name, number)
        ]
    low, high = sorted([names.index(first), names.index(last)])
    return list(names[low : high + 1])


def _is_item(name: str, number: re.Match[str]) -> bool:
    """Q5 and its parts Q5a and Q5_1 are items, but Q5_comment is none."""
    return bool(re.fullmatch(r"[a-z]?([._]\d+)*", name.casefold()[number.end() :]))
