"""Which of many models are causal submodels of which.

An asf is a submodel of another if each of its conjunctions lies within a different one there, its *host*. Bit masks
first find the pairs in which every conjunction has some host, and only those are matched one to one.
"""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from cnasql.formulas.submodel import CausalTarget, matchable
from cnasql.formulas.values import literals
from cnasql.search.asf import Solutions
from cnasql.search.csf import Combination
from cnasql.search.grid import occupied, pack
from cnasql.search.models import Catalogue
from cnasql.tally.base import Indices, Parts, padded
from cnasql.tally.kernels import spans

Pairs = tuple[float, Indices, Indices]
"""The share of the work done, submodels, and the more complex models that they belong to."""


def related_pairs(catalogue: Catalogue, models: Sequence[Combination], complexity: Indices) -> Iterator[Pairs]:
    """Batches of all pairs in which the less complex model is a causal submodel of the other."""
    rows = {model[0]: row for row, model in enumerate(models) if len(model) == 1}
    for solutions, numbers in zip(catalogue.solutions, catalogue.numbers, strict=True):
        scored = [i for i, number in enumerate(numbers) if number in rows]
        place = np.array([rows[numbers[i]] for i in scored], np.intp)
        for done, small, large in atomic_pairs(solutions, scored):
            yield done, place[small], place[large]
    if len(rows) < len(models):
        yield from _chain_pairs(catalogue, models, complexity)


def atomic_pairs(solutions: Solutions, chosen: list[int]) -> Iterator[Pairs]:
    """The pairs among some asf of one outcome, which stand in order of complexity."""
    if len(chosen) < 2:
        return
    used, members = np.unique(padded([solutions.members[i] for i in chosen]), return_inverse=True)
    members = members.reshape(len(chosen), -1)
    is_real = np.ones(members.shape, bool)  # and not the padding of a short row
    is_real[:, 1:] = members[:, 1:] != members[:, :-1]
    complexity, paths = solutions.complexity[chosen], is_real.sum(axis=1)
    inside = _containment([solutions.parts[i] for i in used.tolist()], len(solutions.vocabulary.literals))

    for large in spans(len(chosen), max(64, 2**24 // len(used))):
        hosts = _hosts(inside, members[large], is_real[large])
        hosted = pack(hosts != 0)
        simpler = int(complexity.searchsorted(complexity[large][-1]))
        for small in spans(simpler, max(1, 2**18 // hosted.shape[1])):
            x, y = _set_bits(np.bitwise_and.reduce(hosted[members[small]], axis=1))
            x += small.start
            possible = (complexity[x] < complexity[large][y]) & (paths[x] <= paths[large][y])
            x, y = x[possible], y[possible]
            related = _have_distinct_hosts(np.where(is_real[x], hosts[members[x], y[:, None]], 0), paths[x])
            yield large.start / len(chosen), x[related], y[related] + large.start


def _containment(parts: Parts, literal_count: int) -> np.ndarray:
    """Entry (i, j): whether all literals of conjunction i are in conjunction j."""
    holds = np.zeros((len(parts), literal_count), np.float32)
    holds[np.arange(len(parts))[:, None], padded(parts)] = 1
    return holds @ holds.T == holds.sum(axis=1)[:, None]


def _hosts(inside: np.ndarray, members: Indices, is_real: np.ndarray) -> np.ndarray:
    """For each conjunction and each model, a bit for each place in that model whose conjunction contains it."""
    bits = (is_real << np.arange(members.shape[1])).astype(np.min_scalar_type(1 << members.shape[1]))
    return reduce(np.add, (inside[:, parts] * bit for parts, bit in zip(members.T, bits.T, strict=True)))


def _set_bits(words: np.ndarray) -> tuple[Indices, Indices]:
    """The row and the place of each bit that is set, where few are.

    >>> [numbers.tolist() for numbers in _set_bits(np.array([[0], [0b10_0000_0001]], np.uint16))]
    [[1, 1], [0, 9]]
    """
    occupied_words = np.flatnonzero(words.ravel() != 0)
    bits = np.unpackbits(words.ravel()[occupied_words].view(np.uint8), bitorder="little")
    found, bit = np.divmod(np.flatnonzero(bits.view(bool)), 8 * words.itemsize)
    row, word = np.divmod(occupied_words[found], words.shape[1])
    return row, word * 8 * words.itemsize + bit


def _have_distinct_hosts(options: np.ndarray, paths: Indices) -> np.ndarray:
    """For each row of conjunctions' possible hosts, whether they can all have different ones."""
    any_host = np.bitwise_or.reduce(options, axis=1)
    matched = options.sum(axis=1) == any_host  # no two compete for a place
    contested = np.flatnonzero(~matched & (np.bitwise_count(any_host) >= paths))
    matched[contested] = [matchable(tuple(filter(None, row))) for row in options[contested].tolist()]
    return matched


def _chain_pairs(catalogue: Catalogue, models: Sequence[Combination], complexity: Indices) -> Iterator[Pairs]:
    """The pairs in which the larger model is a chain. A submodel needs its outcomes and factors among the chain's."""
    vocabulary = catalogue.vocabulary
    count = len(vocabulary.literals)
    marks = np.zeros((len(catalogue.formulas), count + len(vocabulary.factors)), bool)
    for row, asf in enumerate(catalogue.formulas):
        marks[row, vocabulary.index[asf.outcome]] = True
        marks[row, count + vocabulary.owner[[vocabulary.index[x] for x in literals(asf.condition)]]] = True
    needs = np.bitwise_or.reduce(pack(marks)[padded(models)], axis=1)
    formulas = [catalogue.model(model) for model in models]
    for y, model in enumerate(formulas):
        if len(model) > 1:
            possible = complexity < complexity[y]
            possible[occupied(needs & ~needs[y])] = False
            target = CausalTarget(model, catalogue.linking.domain)
            small = np.array([x for x in possible.nonzero()[0].tolist() if target.includes(formulas[x])], np.intp)
            yield y / len(models), small, np.full(len(small), y)
