"""From a packed chunk to the vectors of its literals, their masses, and its cut data, a word or a column at a time.

A literal holds on runs of a factor's codes, and a run is the rows below its end less those below its start. So from
the vectors "code below c", any literal is a few exclusive ors, however many levels it spans.
"""

from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter

import numpy as np

from cnasql.dataset.chunks import SCALE, Chunk, pack_bits, pack_column
from cnasql.factors.compiling import Cut
from cnasql.factors.vocabulary import Factor, Vocabulary
from cnasql.formulas.values import Literal
from cnasql.measures import Floats
from cnasql.tally.kernels import Block
from cnasql.tally.memory import ABSENT, PRESENT, cut_codes, membership

_factor = attrgetter("factor")


def vector_type(chunk: Chunk) -> type:
    """Bits if the chunk has no scores, and otherwise the narrowest numbers that hold them."""
    scores = {column.dtype.type for column in chunk.columns.values() if column.ndim == 1}
    return np.float64 if np.float64 in scores else np.uint16 if scores else np.uint64


class BlockMaker:
    """Makes blocks with a row for each of some literals."""

    def __init__(self, vocabulary: Vocabulary, literals: Sequence[Literal]) -> None:
        self.factors, self.literals = vocabulary.factors, literals
        self._edges = {literal: _edges(self.factors[literal.factor], literal) for literal in literals}

    def __call__(self, chunk: Chunk) -> Block:
        dtype = vector_type(chunk)
        vectors = self._bits(chunk) if dtype is np.uint64 else self._scores(chunk, dtype)
        if not isinstance(chunk.weights, np.ndarray):
            return Block(vectors, None, chunk.weights)
        if dtype is not np.uint64:
            return Block(vectors, chunk.weights)
        by_word = np.concatenate([chunk.weights, np.zeros(-chunk.rows % 64)]).reshape(-1, 64)
        return Block(vectors, np.ascontiguousarray(by_word.T))

    def _bits(self, chunk: Chunk) -> np.ndarray:
        every_row = pack_bits(np.ones(chunk.rows, bool))
        vectors = np.zeros((len(self.literals) + 1, len(every_row)), np.uint64)
        vectors[-1] = every_row
        rows = iter(vectors)
        for name, literals in groupby(self.literals, _factor):
            below = _rows_below(chunk.columns[name], every_row)
            for literal, vector in zip(literals, rows, strict=False):
                for edge in self._edges[literal]:
                    vector ^= below[min(edge, len(below)) - 1]
        return vectors

    def _scores(self, chunk: Chunk, dtype: type) -> np.ndarray:
        one = dtype(SCALE if dtype is np.uint16 else 1)
        vectors: np.ndarray = np.empty((len(self.literals) + 1, chunk.rows), dtype)
        vectors[-1] = one
        rows = iter(vectors)
        for name, literals in groupby(self.literals, _factor):
            as_stored = chunk.columns[name].dtype == dtype == np.uint16
            values = chunk.columns[name] if as_stored else chunk.values(name)
            for literal, vector in zip(literals, rows, strict=False):
                if not as_stored:
                    np.multiply(membership(self.factors[name], literal, values), one, out=vector)
                elif literal.present:
                    vector[:] = values
                else:
                    np.subtract(one, values, out=vector)
        return vectors


def _codes(factor: Factor) -> np.ndarray:
    """All that its column can hold, once any scores are cut."""
    return np.arange((PRESENT | ABSENT if factor.kind == "fuzzy" else len(factor.levels)) + 1)


def _edges(factor: Factor, literal: Literal) -> list[int]:
    """The codes above 0 at which a literal begins or ceases to hold. One that holds at 2 and 3 has [2, 4]."""
    holds = [*membership(factor, literal, _codes(factor)).tolist(), False]
    return [code for code in range(1, len(holds)) if holds[code] != holds[code - 1]]


def _rows_below(digits: np.ndarray, every_row: np.ndarray) -> Sequence[np.ndarray]:
    """The rows whose code is below 1, those below 2, and so on, from the binary digits of the codes."""
    if len(digits) == 1:
        return [every_row ^ digits[0], every_row]
    at_code = every_row[None]
    for digit in digits:
        at_code = np.concatenate([at_code & ~digit, at_code & digit])
    for code in range(1, len(at_code)):
        at_code[code] |= at_code[code - 1]
    return list(at_code)


def margins(vocabulary: Vocabulary, chunks: Iterable[Chunk]) -> Floats:
    """ΣX of each literal, and last the sum of the weights."""
    by_factor = [(vocabulary.factors[name], list(literals)) for name, literals in groupby(vocabulary.literals, _factor)]
    truths = {
        factor.name: np.array([membership(factor, literal, _codes(factor)) for literal in literals], float)
        for factor, literals in by_factor
    }
    sums = np.zeros(len(vocabulary.literals) + 1)
    for chunk in chunks:
        every_row = pack_bits(np.ones(chunk.rows, bool))
        masses: list[float] = []
        for factor, literals in by_factor:
            if chunk.columns[factor.name].ndim == 1:
                masses += _score_masses(chunk, factor, literals)
            else:
                truth = truths[factor.name]
                masses += (truth @ _code_weights(chunk, factor.name, truth.shape[1], every_row)).tolist()
        sums += [*masses, chunk.weights.sum() if isinstance(chunk.weights, np.ndarray) else chunk.weights * chunk.rows]
    return sums


def _score_masses(chunk: Chunk, factor: Factor, literals: list[Literal]) -> list[float]:
    column = chunk.columns[factor.name]
    if column.dtype == np.uint16 and not isinstance(chunk.weights, np.ndarray):
        present = int(column.sum(dtype=np.uint32))
        return [(present if x.present else SCALE * chunk.rows - present) / SCALE * chunk.weights for x in literals]
    scores, weights = chunk.values(factor.name), np.ascontiguousarray(chunk.row_weights())
    return [float(factor.membership(literal, scores) @ weights) for literal in literals]


def _code_weights(chunk: Chunk, name: str, codes: int, every_row: np.ndarray) -> Floats:
    """The weight of the rows at each code of a column."""
    if isinstance(chunk.weights, np.ndarray):
        return _row_weights_by_code(chunk.values(name), chunk.weights, codes, len(chunk.columns[name]) == 1)
    below = np.bitwise_count(_rows_below(chunk.columns[name], every_row)).sum(axis=1, dtype=np.uint32)[:codes]
    weights = np.zeros(codes)
    weights[: len(below)] = below
    weights[1 : len(below)] -= below[:-1]
    return weights * chunk.weights


def _row_weights_by_code(values: np.ndarray, weights: Floats, codes: int, is_binary: bool) -> Floats:
    if not is_binary:
        return np.bincount(values, weights, codes).astype(float)
    # Several times as fast as `bincount`, whose additions to one sum must wait for each other.
    by_code = np.zeros(codes)
    by_code[:2] = np.einsum("i,i", weights, values ^ 1), np.einsum("i,i", weights, values)
    return by_code


def cut_chunk(chunk: Chunk, cut: Cut) -> Chunk:
    """The chunk with each score replaced by its code of `PRESENT` and `ABSENT`."""
    code_of = cut_codes(np.arange(SCALE + 1) / SCALE, cut)
    present_from, absent_below = int(np.sum(code_of & PRESENT == 0)), int(np.sum(code_of & ABSENT > 0))
    columns = dict(chunk.columns)
    for name, column in columns.items():
        if column.dtype == np.uint16:
            columns[name] = np.stack([pack_bits(column >= present_from), pack_bits(column < absent_below)])
        elif column.ndim == 1:
            columns[name] = pack_column(cut_codes(column, cut))
    return chunk._replace(columns=columns)
