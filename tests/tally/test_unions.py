"""The counters of `discover` agree with a case-by-case count, and thinning keeps a fair sample."""

import numpy as np
import pyarrow as pa
import pytest

import cnasql
from cnasql.dataset.request import Purpose
from cnasql.factors.vocabulary import Factor, Vocabulary
from cnasql.methods.discover.paths import ALWAYS, NEVER, Paths
from cnasql.tally.choosing import tally_of
from cnasql.tally.memory import MemoryTally
from cnasql.tally.thinning import thinned
from cnasql.tally.unions import BitCounter, ScoreCounter
from cnasql.tally.unions_sql import SqlUnionCounter

NAMES = "ABCDY"
OUTCOME = 8


def random_unions(rng):
    paths = Paths(10)

    def path():
        factors = np.sort(rng.choice(4, rng.integers(1, 4), replace=False))
        return paths.number(tuple((2 * factors + rng.integers(2, size=len(factors))).tolist()))

    places = [(tuple(path() for _ in range(size)), stem) for size in range(4) for stem in (ALWAYS, NEVER, path())]
    items = [ALWAYS, NEVER, *(path() for _ in range(5))]
    return paths, places, items


def by_hand(paths, places, items, values, weights, unknown):
    literals = np.nan_to_num(np.array([side for row in values for side in (row, 1 - row)]), nan=unknown)

    def holds(path):
        return literals[list(paths.members[path])].min(axis=0, initial=1) * (path != NEVER)

    scores = np.array(
        [
            [np.max([np.minimum(holds(stem), holds(item)), *map(holds, base)], axis=0) for item in items]
            for base, stem in places
        ]
    )
    return np.array([scores @ weights, (scores * values[-1]) @ weights, scores**2 @ weights])


@pytest.mark.parametrize("weighing", ["none", "counts", "fractions"])
@pytest.mark.parametrize("kind", ["crisp", "hopeful", "fuzzy"])
def test_the_sums_are_those_of_the_cases(kind, weighing, counting):
    rng = np.random.default_rng(3)
    values = rng.random((5, 300)).round(2 if kind == "fuzzy" else 0)
    values[:2][rng.random((2, 300)) < 0.1] = np.nan
    weights = {"none": np.ones(300), "counts": rng.integers(1, 900, 300) * 1.0, "fractions": rng.lognormal(size=300)}
    columns = {name: pa.array(row, from_pandas=True) for name, row in zip(NAMES, values, strict=True)}
    paths, places, items = random_unions(rng)

    dataset = cnasql.Dataset(pa.table(columns | {"W": weights[weighing]}), weight="W", counting=counting)
    with dataset, dataset.cases(dataset.settings, ["Y"], purpose=Purpose.RAW) as cases:
        tally = tally_of(cases)
        if counting == "sql":
            counter = SqlUnionCounter(tally, OUTCOME, graded=kind == "fuzzy", hopeful=kind == "hopeful")
        elif kind == "fuzzy":
            counter = ScoreCounter(tally, OUTCOME, np.arange(8))
        else:
            counter = BitCounter(tally, OUTCOME, np.arange(8), hopeful=kind == "hopeful")
        sums = counter.sums(paths.unions(places, items))
    expected = by_hand(paths, places, items, values, weights[weighing], unknown=kind == "hopeful")
    np.testing.assert_allclose(sums, expected[: len(sums)], rtol=1e-4, atol=1e-6)


def skewed_tally(order):
    rng = np.random.default_rng(0)
    values = {f"X{i}": (rng.random(20_000) < 0.3).astype(np.uint8) for i in range(20)}
    values["Y"] = (rng.random(20_000) < 0.01).astype(np.uint8)
    weights = np.where(values["X0"], 3.0, 1.0)
    vocabulary = Vocabulary(Factor.numbered(name, [0, 1]) for name in values)
    return MemoryTally(vocabulary, {name: row[order] for name, row in values.items()}, weights[order])


def test_thinning_keeps_a_rare_outcome_whole_and_follows_the_weights():
    whole = skewed_tally(np.arange(20_000))
    outcome = whole.vocabulary.spelling.index("Y")
    sample = thinned(whole, outcome, 2000)
    assert sample.masses[outcome] == whole.masses[outcome]
    assert sample.total - sample.masses[outcome] == pytest.approx(2000, abs=1)
    assert sample.masses[0] / sample.total == pytest.approx(whole.masses[0] / whole.total, abs=0.03)
    assert thinned(whole, outcome, 10_000) is whole


def test_thinning_does_not_depend_on_the_order_of_rows():
    forward, backward = skewed_tally(np.arange(20_000)), skewed_tally(np.arange(20_000)[::-1])
    np.testing.assert_allclose(thinned(forward, 40, 2000).masses, thinned(backward, 40, 2000).masses, atol=3)
