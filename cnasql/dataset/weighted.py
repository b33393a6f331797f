"""The weighted table: the queries that make it, and its result as arrays."""

from collections.abc import Sequence
from math import prod

import numpy as np
import pyarrow as pa
from sqlglot import exp

from cnasql.arrays import as_numbers
from cnasql.engines.templates import Node, balanced, case, column, double, fill, named, number, pick, select
from cnasql.engines.traits import Traits
from cnasql.factors.vocabulary import Factor

WEIGHT = "cna_weight"
"""The alias of the weight in a query of cases."""
KEY_BITS = 49
"""Whole numbers of this many bits are exact in every engine and driver, even as doubles."""


def grouped(cases: Node, aliases: Sequence[str], weighted: bool) -> exp.Select:
    weight = exp.Sum(this=double(column(WEIGHT))) if weighted else double(exp.Count(this=exp.Star()))
    return fill(
        "weighted", cases=cases, columns=list(map(column, aliases)), keys=list(map(column, aliases)), weight=weight
    )


def ungrouped(cases: Node, aliases: Sequence[str], weighted: bool) -> exp.Select:
    """The cases in the shape of a weighted table, for scores so varied that grouping would save nothing."""
    weights = [named(double(column(WEIGHT) if weighted else number(1)), name) for name in ("w", "n")]
    return select([*map(column, aliases), *weights], cases, "cases")


def code_count(factor: Factor) -> int:
    """How many values a factor has in the cut data, an unknown one included."""
    return (2 if factor.kind == "fuzzy" else len(factor.levels)) + factor.incomplete


def code_bits(factor: Factor) -> int:
    return max(1, (code_count(factor) - 1).bit_length())


def key_words(factors: Sequence[Factor]) -> list[list[tuple[Factor, int]]]:
    """Factors shared out among as few whole numbers as hold their codes, each with the place of its lowest bit."""
    words: list[list[tuple[Factor, int]]] = []
    used = KEY_BITS
    for factor in factors:
        if used + code_bits(factor) > KEY_BITS:
            words.append([])
            used = 0
        words[-1].append((factor, used))
        used += code_bits(factor)
    return words


def packed_key(codes: Sequence[tuple[Node, int]]) -> Node:
    """One whole number from several codes and their places."""
    return balanced(exp.Add, [exp.cast(code, "BIGINT", copy=False) * number(2**place) for code, place in codes])


def most_rows(factors: Sequence[Factor], fuzzy_values: float) -> float:
    """How many rows a weighted table of these factors can have."""
    values = (fuzzy_values if f.kind == "fuzzy" else sum(map(len, f.stored)) + f.incomplete for f in factors)
    return prod(map(float, values))


def compressed(cases: Node, factors: Sequence[Factor], weighted: bool, traits: Traits) -> exp.Select:
    """See sql/compressed.sql."""
    fuzzy = [factor for factor in factors if factor.kind == "fuzzy"]
    steps = range(len(fuzzy))

    def pattern(i: int) -> Node:
        def digit(j: int) -> Node:
            further = (exp.GTE if j > i else exp.GT)(this=column(f"d{j}"), expression=column(f"d{i}"))
            return column(f"g{j}") if i == j else case((further, column(f"g{j}")), otherwise=0)

        return named(exp.cast(balanced(exp.Add, [digit(j) for j in steps]), "INT", copy=False), f"k{i}")

    def score(j: int) -> Node:
        rest = column("code") % number(3 ** (j + 1))
        return double(case((rest >= 2 * 3**j, 1), (rest >= 3**j, 0), otherwise=0.5))

    def first_digit(j: int) -> Node:
        value = column(fuzzy[j].alias)
        return case((value > number(0.5), 2 * 3**j), (value < number(0.5), 3**j), otherwise=0)

    step_digits = (column("pattern") % number(3 ** (j + 1)) - column("pattern") % number(3**j) for j in steps)
    return fill(
        "compressed",
        cases=cases,
        weight=double(column(WEIGHT) if weighted else number(1)),
        discrete=[column(factor.alias) for factor in factors if factor.kind != "fuzzy"],
        distances=[named(exp.Abs(this=column(f.alias) - double(number(0.5))), f"d{j}") for j, f in enumerate(fuzzy)],
        digits=[named(first_digit(j), f"g{j}") for j in steps],
        distance_columns=[column(f"d{j}") for j in steps],
        patterns=[pattern(i) for i in steps],
        steps=traits.table("steps", ["step"], [[i] for i in steps]),
        step_pattern=pick("step", ((i, column(f"k{i}")) for i in steps)),
        step_distance=pick("step", ((i, column(f"d{i}")) for i in steps)),
        sides=traits.table("sides", ["side"], [[0], [1], [2]]),
        step_digit=pick("step", enumerate(step_digits)),
        scores=[named(score(j), factor.alias) for j, factor in enumerate(fuzzy)],
    )


def decode(table: pa.Table, factors: Sequence[Factor]) -> dict[str, np.ndarray]:
    """Each factor's column as scores, or as the indices of its levels. An unknown value is NaN, or the next index."""
    return {factor.name: _decode(table[factor.alias], factor) for factor in factors}


def _decode(values: pa.ChunkedArray, factor: Factor) -> np.ndarray:
    if factor.kind == "fuzzy":
        return as_numbers(values).astype(float, copy=False)
    unknown = len(factor.levels)
    dtype = np.min_scalar_type(unknown)
    if factor.is_text:
        level: dict[object, int] = {text: i for i, spellings in enumerate(factor.stored) for text in spellings}
        if factor.incomplete:
            level[None] = unknown
        encoded = values.cast(pa.large_string()).combine_chunks().dictionary_encode(null_encoding="encode")
        return np.array([level[text] for text in encoded.dictionary.to_pylist()], dtype)[as_numbers(encoded.indices)]
    stored = [spellings[0] for spellings in factor.stored]
    numbers = as_numbers(values)
    if stored != list(range(unknown)):
        return np.searchsorted(stored, numbers).astype(dtype)  # NaN sorts last
    if factor.incomplete:
        numbers = np.fmin(numbers, unknown)
    return numbers.view(dtype) if numbers.dtype == np.int8 and dtype == np.uint8 else numbers.astype(dtype)
