"""Seeded random numbers from a row's values, the same on every engine.

Engines share no fast hash function, but they agree on 64-bit integers. So a row's code is a random linear form of its
values modulo a prime, and each draw is a random polynomial of the code, which makes any four rows independent.
"""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from sqlglot import exp

from cnasql.engines.templates import Node, balanced, case, double, number
from cnasql.engines.traits import Traits

PRIME = 2**31 - 1
"""Twice its square still fits 63 bits."""
LARGEST = 1e18
"""Numbers beyond this are not told apart."""


class Key(NamedTuple):
    name: str
    holds: str
    value: Node


def row_code(keys: Sequence[Key], seed: int, traits: Traits) -> Node:
    """A whole number below `PRIME`. It does not depend on the order of the keys."""
    terms = []
    for key in keys:
        name = key.name.casefold()
        products = [
            (digit % PRIME + PRIME) * _coefficient(seed, name, place) % PRIME
            for place, digit in enumerate(_as_integers(key, traits))
        ]
        blank = _coefficient(seed, name, "blank")
        terms.append(case((key.value.is_(exp.Null()), blank), otherwise=balanced(exp.Add, products)))
    return exp.cast(exp.paren(balanced(exp.Add, terms), copy=False), "BIGINT", copy=False) % PRIME


def uniform(code: Node, seed: int, draw: str) -> Node:
    """A number between 0 and 1 from a row's code. Draws of different names are independent."""
    value: Node = code.copy()
    for degree in range(4):
        value = (value + _coefficient(seed, draw, degree)) * code % PRIME
    value = (value + _coefficient(seed, draw, "constant")) % PRIME
    return (double(value) + number(0.5)) * number(1 / PRIME)


def _coefficient(*identity: object) -> int:
    return 1 + int.from_bytes(hashlib.sha256(repr(identity).encode()).digest()) % (PRIME - 1)


def _as_integers(key: Key, traits: Traits) -> list[Node]:
    """A number's whole part and its billionths, or digits from the hash of a text."""
    if key.holds not in ("integer", "real"):
        digits: Node = exp.Substring(this=traits.spell(traits.sha256, key.value), start=number(1), length=number(15))
        for digit, letter in enumerate("abcdef"):  # not every engine reads hexadecimal
            digits = exp.Anonymous(this="replace", expressions=[digits, *map(exp.Literal.string, (letter, digit))])
        return [_whole(digits)]
    bounded = traits.least([traits.greatest([double(key.value.copy()), number(-LARGEST)]), number(LARGEST)])
    whole = exp.Floor(this=bounded)
    if key.holds == "integer":
        return [_whole(whole)]
    return [_whole(whole.copy()), _whole(exp.Floor(this=(bounded - whole) * number(1e9) + number(0.5)))]


def _whole(node: Node) -> Node:
    return exp.cast(node, "BIGINT", copy=False)
