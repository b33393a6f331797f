"""Words for columns and their levels, from a workbook's codebook sheet or from the `labels` option."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from cnasql.sources.naming import namings
from cnasql.sources.source import Column, Field, Source

CODEBOOK_NAMES = ("codebook", "dictionary", "datadictionary", "labels", "variables")

_LEVEL = re.compile(r"(?:^|[;,|\n])\s*(-?\d+)\s*[=:]\s*(.*?)\s*(?=$|[;,|\n]\s*-?\d+\s*[=:])")


def annotated(fields: list[Field], codebook: Sequence[Sequence[str]]) -> list[Field]:
    """A row of a codebook has a name, then its words, and perhaps its levels, as in `1 = low; 2 = high`.

    A column whose header is those words takes the name.
    """
    by_name, by_words = {}, {}
    for row in codebook:
        if len(cells := [cell.strip() for cell in row if cell.strip()]) > 1:
            by_name[cells[0].casefold()] = by_words[" ".join(cells[1].split()).casefold()] = cells
    names = [naming.name for naming in namings([entry.header for entry in fields])]
    taken = {name.casefold() for name in names}
    found = []
    for entry, name in zip(fields, names, strict=True):
        described = by_name.get(name.casefold()) or by_name.get(entry.header.casefold())
        if not described and (described := by_words.get(name.casefold())) and described[0].casefold() not in taken:
            entry = entry._replace(short_name=described[0])
            taken.add(described[0].casefold())
        if described:
            levels = [pairs for cell in described[1:] if len(pairs := _LEVEL.findall(cell)) > 1]
            words = "" if len(_LEVEL.findall(described[1])) > 1 else namings([described[1]])[0].label or described[1]
            entry = entry._replace(label=words, level_labels=dict(levels[0]) if levels else {})
        found.append(entry)
    return found


def labelled(source: Source, labels: Iterable[tuple[str, str]]) -> Source:
    """Each key is a column, or a column and a level, as in `size=1`."""
    changed: dict[str, Column] = {}
    for key, words in labels:
        name, is_level, level = (key, "", "") if source.called(key) else key.rpartition("=")
        column = source.column(name or key)
        column = changed.get(column.alias, column)
        if is_level:
            column = replace(column, level_labels={**column.level_labels, level.strip().strip('"'): words})
        else:
            column = replace(column, label=words)
        changed[column.alias] = column
    return source.with_columns(changed.values())
