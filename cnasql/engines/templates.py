"""The fixed-shape queries in sql/, filled in as trees."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import sqlglot
from sqlglot import exp

Node = exp.Expr

_PACKAGE = Path(__file__).parent.parent
# The wheel holds the queries inside the package; a checkout has them beside it.
_FOLDER = _PACKAGE / "_sql" if (_PACKAGE / "_sql").is_dir() else _PACKAGE.parent / "sql"


@cache
def _template(name: str) -> exp.Select:
    return sqlglot.parse_one((_FOLDER / f"{name}.sql").read_text(encoding="utf-8"), into=exp.Select)


def fill(name: str, **parts: Node | Sequence[Node]) -> exp.Select:
    """A query with each `:placeholder` replaced by a node, or by a list of them where SQL has a list."""
    query = _template(name).copy()
    used: set[str] = set()
    for placeholder in list(query.find_all(exp.Placeholder)):
        key = placeholder.name
        part: Any = parts[key]
        if key in used:
            part = part.copy() if isinstance(part, Node) else [node.copy() for node in part]
        used.add(key)
        table = placeholder.parent
        if isinstance(table, exp.Table):
            table.replace(derived(part, table.alias) if table.alias else part)
        else:
            placeholder.replace(part)
    return query


def column(name: str) -> exp.Column:
    """A column with a generated name, which needs no quotes."""
    return exp.Column(this=exp.Identifier(this=name, quoted=False))


def named(node: Node, name: str) -> Node:
    return exp.Alias(this=node, alias=exp.Identifier(this=name, quoted=False))


def number(value: float) -> Node:
    """A constant. Fractions are written with an exponent, which MySQL and others read as a double, not a decimal."""
    text = str(int(value)) if float(value).is_integer() and abs(value) < 1e15 else repr(float(value))
    if "." in text and "e" not in text:
        text += "e0"
    literal = exp.Literal(this=text, is_string=False)
    return exp.Paren(this=literal) if value < 0 else literal


def constant(value: float | str) -> Node:
    return exp.Literal.string(value) if isinstance(value, str) else number(value)


def double(node: Node) -> Node:
    return exp.Cast(this=node, to=exp.DataType(this=exp.DType.DOUBLE))


def case(*branches: tuple[Node, Node | float], otherwise: Node | float | None = None, of: Node | None = None) -> Node:
    def node(value: Any) -> Any:
        return number(value) if isinstance(value, int | float) else value

    return exp.Case(
        this=of, ifs=[exp.If(this=when, true=node(then)) for when, then in branches], default=node(otherwise)
    )


def flag(condition: Node) -> Node:
    """1 where a condition holds, else 0."""
    return case((condition, 1), otherwise=0)


def pick(index: str, options: Iterable[tuple[int, Node]]) -> Node:
    """The option whose number an index column holds."""
    return case(*((number(i), option) for i, option in options), of=column(index))


def balanced(operator: type[exp.Binary], nodes: Sequence[Node]) -> Node:
    """Nodes joined by +, AND or OR. The tree stays shallow, since engines limit its depth."""
    if len(nodes) > 16:
        half = len(nodes) // 2
        nodes = [exp.Paren(this=balanced(operator, part)) for part in (nodes[:half], nodes[half:])]
    tree = nodes[0]
    for node in nodes[1:]:
        tree = operator(this=tree, expression=node)
    return tree


def derived(query: Node, alias: str | None = None) -> Node:
    """A query, which may be ready-made text, as a table to select from."""
    name = exp.TableAlias(this=exp.Identifier(this=alias, quoted=False)) if alias else None
    if isinstance(query, exp.Var):  # several of sqlglot's dialects look inside a Subquery, and must find a query there
        return exp.Table(this=exp.Var(this=f"({query.name})"), alias=name)
    return exp.Subquery(this=query, alias=name)


def select(columns: Sequence[Node], source: Node, alias: str, where: Node | None = None) -> exp.Select:
    """SELECT columns FROM (source) AS alias."""
    table = derived(source, alias)
    return exp.Select(
        expressions=list(columns), from_=exp.From(this=table), where=exp.Where(this=where) if where else None
    )
