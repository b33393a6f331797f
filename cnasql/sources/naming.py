"""What columns are called: a name of their own, a short one for a long question, and labels in words."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

UNNAMED = "(unnamed)"
"""A first column without a name, which is how R and pandas write row names."""

_CODE = r"\d{1,4}[a-z]?(?:[._]\d{1,3})*"
_QUESTION = re.compile(
    rf"(?:(?P<code>[A-Za-z]{{1,4}}_?{_CODE})(?:[.:)]| [-–])|(?P<question>[Qq]{_CODE})) +(?P<words>\D.* .*)", re.DOTALL
)


class Naming(NamedTuple):
    name: str
    label: str = ""
    fault: str = ""
    """Why the column is analysed only if it is asked for by its name."""


def own_names(headers: Sequence[str]) -> list[str]:
    """Names that differ in more than letter case. A blank or repeated header gets the number of its column."""
    counts = Counter(header.strip().casefold() for header in headers)
    names = []
    for position, header in enumerate(map(str.strip, headers), 1):
        if not header:
            names.append(UNNAMED if position == 1 and not counts[UNNAMED] else f"(column {position})")
        else:
            names.append(f"{header} (column {position})" if counts[header.casefold()] > 1 else header)
    return names


def namings(headers: Sequence[str]) -> list[Naming]:
    """`Q49. Did your site…` is called Q49, unless that would name another column too."""
    names = own_names(headers)
    questions = [_QUESTION.fullmatch(name) for name in names]
    codes = [(question["code"] or question["question"]) if question else None for question in questions]
    taken = Counter(name.casefold() for name in [*names, *filter(None, codes)])
    found = []
    for header, name, question, code in zip(headers, names, questions, codes, strict=True):
        if not header.strip() and name != UNNAMED:
            found.append(Naming(name, fault="has values but no name"))
        elif header.strip() and name != header.strip():
            found.append(Naming(name, fault=f"needs a name of its own. Two columns are named {header.strip()!r}"))
        elif question and code and taken[code.casefold()] == 1:
            found.append(Naming(code, question["words"]))
        else:
            found.append(Naming(name))
    return found
