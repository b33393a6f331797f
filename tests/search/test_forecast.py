import numpy as np
import pytest
from support import assert_same, random_table

import cnasql
from cnasql.errors import TooLarge
from cnasql.search import walk
from cnasql.tally import vectors
from cnasql.tally.memory import MemoryTally


def test_a_pilot_batch_changes_no_model(monkeypatch):
    table = random_table(np.random.default_rng(0), "crisp", 10, 40)
    expected = cnasql.cna(table, "J", 0.85, 0.85, maxstep="4,4,10")
    monkeypatch.setattr(walk, "PILOT_WORK", 50)
    found = cnasql.cna(table, "J", 0.85, 0.85, maxstep="4,4,10")
    assert len(found.asf)
    assert_same(found.asf, expected.asf)
    assert_same(found.msc, expected.msc)


def test_a_hopeless_search_is_refused_before_a_costly_level_is_counted(monkeypatch):
    counted = []
    monkeypatch.setattr(MemoryTally, "cost", 2e9)
    monkeypatch.setattr(MemoryTally, "_kernel_for", lambda _, sums: counted.append(sums) or vectors.kernels.block_sums)
    with pytest.raises(TooLarge, match="an hour or more"):
        cnasql.msc(random_table(np.random.default_rng(1), "fuzzy", 16, 200), "P")
    assert sum(counted) < 200  # there are 420 pairs
