"""Hold-outs and folds: they partition the cases, at random, and alike on every engine."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

import cnasql
from cnasql.dataset.holdout import PART_WEIGHT, Splitter
from cnasql.sources.settling import settle


def splitter(seed, weight=None, **data):
    dataset = cnasql.Dataset(**data)
    source = settle(dataset.source, dataset.source.columns)
    columns = [column for column in source.columns if column.name != weight]
    return dataset, Splitter(source, columns, weight and source.column(weight), seed)


def counts(part):
    """The weight of each row of values."""
    *values, weights = (column.to_pylist() for column in part.engine.fetch(part.cases(part.columns)).columns)
    assert part.columns[-1].name == PART_WEIGHT
    return Counter(dict(zip(zip(*values, strict=True), weights, strict=True)))


def mixed_table(rows):
    rng = np.random.default_rng(0)
    return pa.table(
        {
            "flag": pa.array(rng.integers(-1, 1, rows), mask=rng.random(rows) < 0.1),
            "amount": rng.choice([-2.5, 0.1, 0.100001, 3e12, 1e300], rows),
            "town": rng.choice(["Zürich", "O'Hare", "site 1", "site 2"], rows),
        }
    )


@pytest.mark.parametrize("folds", [2, 5])
def test_folds_partition_the_cases(folds):
    table = mixed_table(600)
    _dataset, split = splitter(1, source=table)
    whole = Counter(tuple(row.values()) for row in table.to_pylist())
    parts = [tuple(map(counts, split.fold(index, folds))) for index in range(folds)]
    assert sum((held_out for _, held_out in parts), Counter()) == whole
    assert all(training + held_out == whole for training, held_out in parts)
    assert [held_out.total() for _, held_out in parts] == pytest.approx([600 / folds] * folds, abs=45)


def test_consecutive_numbers_are_drawn_independently():
    rows = 20_000
    drawn = []
    for seed in (0, 1):
        _dataset, split = splitter(seed, source=pa.table({"serial": np.arange(rows)}))
        drawn.append(np.isin(np.arange(rows), [serial for (serial,) in counts(split.holdout(0.3)[1])]))
    noise = 4 / rows**0.5
    assert drawn[0].mean() == pytest.approx(0.3, abs=noise / 2)
    assert abs(np.corrcoef(*drawn)[0, 1]) < noise
    assert all(abs(np.corrcoef(drawn[0][lag:], drawn[0][:-lag])[0, 1]) < noise for lag in (1, 2, 10, 64))


def test_a_row_with_a_weight_splits_as_its_cases_would():
    rows = mixed_table(600)
    weighted = rows.group_by(rows.column_names).aggregate([([], "count_all")])
    (_first, one), (_second, other) = splitter(3, source=rows), splitter(3, "count_all", source=weighted)
    assert counts(one.holdout(0.3)[1]) == counts(other.holdout(0.3)[1])


def test_every_engine_makes_the_same_fold(warehouse):
    table = mixed_table(200)
    (_first, theirs), (_second, ours) = splitter(2, **warehouse.put(table)), splitter(2, source=table[::-1])
    assert counts(theirs.fold(3, 5)[1]) == counts(ours.fold(3, 5)[1])
