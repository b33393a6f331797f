from itertools import combinations

import numpy as np
import pytest

from cnasql.factors.vocabulary import Factor, Vocabulary
from cnasql.tally import cubes
from cnasql.tally.memory import MemoryTally


@pytest.mark.parametrize("incomplete", [False, True])
@pytest.mark.parametrize("fractional", [False, True])
def test_triples_from_the_table_equal_direct_sums_and_unknowns_bypass_it(incomplete, fractional, monkeypatch):
    monkeypatch.setattr(cubes, "WORTHWHILE", 0)
    rng = np.random.default_rng(0)
    factors = [Factor(name, "crisp", ("0", "1"), ((0,), (1,)), incomplete=incomplete) for name in "ABCDEF"]
    values = {factor.name: rng.integers(2 + incomplete, size=40) for factor in factors}
    tally = MemoryTally(Vocabulary(factors), values, rng.random(40) if fractional else np.ones(40))
    sets = np.array([triple for triple in combinations(range(12), 3) if len({i // 2 for i in triple}) == 3])

    counter = cubes.conjunction_counter(tally, [10, 3])
    found = np.column_stack(counter(sets[:, :2], np.arange(len(sets)), sets[:, 2]))
    direct = np.column_stack(tally.sums([(i,) for i in range(12)], sets, False, [10, 3]))
    assert found == pytest.approx(direct)
    assert ((found == 0) == (direct == 0)).all()
    assert (getattr(counter, "table", None) is None) == incomplete
