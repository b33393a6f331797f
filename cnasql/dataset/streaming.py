"""Reading a tall table once, batch by batch, into packed chunks."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import pyarrow as pa

from cnasql import progress
from cnasql.arrays import as_numbers
from cnasql.dataset.chunks import Chunk, pack_rows
from cnasql.dataset.population import Population
from cnasql.dataset.weighted import WEIGHT, code_bits, decode, grouped, key_words, packed_key
from cnasql.engines.templates import Node, column, named, select
from cnasql.factors.compiling import Compiler
from cnasql.factors.vocabulary import Factor

CHUNK_ROWS = 2**18


def packed_size(factors: Sequence[Factor], rows: float, has_weights: bool) -> float:
    """The most bytes that so many rows take as chunks."""
    bits = sum(64 if factor.kind == "fuzzy" else code_bits(factor) for factor in factors)
    return rows * (bits / 8 + 8 * has_weights)


def grouped_by_key(population: Population, cases: Node, has_weights: bool) -> Node:
    """The weighted table with all levels packed into a few whole numbers, which is far less to group and to send."""
    compiler = Compiler(population.source.engine.traits, {factor.name: factor for factor in population.keys})

    def code(factor: Factor) -> Node:
        is_its_own_code = not factor.incomplete and factor.stored == tuple((i,) for i in range(len(factor.stored)))
        return column(factor.alias) if is_its_own_code else compiler.state(factor)

    columns = [
        named(packed_key([(code(factor), place) for factor, place in word]), f"word{i}")
        for i, word in enumerate(key_words(_levelled(population)))
    ]
    columns += [column(factor.alias) for factor in population.keys if factor.kind == "fuzzy"]
    aliases = [node.alias_or_name for node in columns]
    if has_weights:
        columns.append(column(WEIGHT))
    return grouped(select(columns, cases, "unpacked"), aliases, has_weights)


def _levelled(population: Population) -> list[Factor]:
    return [factor for factor in population.keys if factor.kind != "fuzzy"]


def stream_chunks(population: Population, query: Node, most_rows: float, memory_limit: int) -> Iterator[Chunk]:
    """The chunks of a query of cases, or of one from `grouped_by_key`."""
    # A batch exists a few times over, at up to eight bytes a value, while it is converted.
    fitting = memory_limit // 6 // (8 * len(population.keys))
    rows = min(CHUNK_ROWS, max(2**12, fitting // 2**12 * 2**12))
    done = 0
    # One batch is packed while the engine makes the next.
    with progress.track("Reading") as report, ThreadPoolExecutor(1) as packer:
        packing: list[Future[list[Chunk]]] = []
        for table in _at_least(rows // 2, population.source.engine.stream(query, rows)):
            for future in packing:
                yield from future.result()
            packing = [
                packer.submit(_packed, population, table[start : start + rows]) for start in range(0, len(table), rows)
            ]
            done += len(table)
            report(done / most_rows)
        for future in packing:
            yield from future.result()


def _at_least(rows: int, batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Batches joined until they have this many rows."""
    waiting: list[pa.Table] = []
    for batch in batches:
        waiting.append(batch)
        if sum(map(len, waiting)) >= rows:
            yield pa.concat_tables(waiting, promote_options="permissive")
            waiting = []
    if waiting:
        yield pa.concat_tables(waiting, promote_options="permissive")


def _packed(population: Population, table: pa.Table) -> list[Chunk]:
    names = table.column_names
    values = decode(table, [factor for factor in population.keys if factor.alias in names])
    if "word0" in names:
        for i, word in enumerate(key_words(_levelled(population))):
            keys = as_numbers(table[f"word{i}"]).astype(np.int64, copy=False)
            for factor, place in word:
                mask = 2 ** code_bits(factor) - 1
                values[factor.name] = (keys >> place).astype(np.min_scalar_type(mask)) & mask
    weight = next((name for name in ("w", WEIGHT) if name in names), None)
    return list(pack_rows(values, as_numbers(table[weight]).astype(float, copy=False) if weight else None))
