import numpy as np
import pytest

from cnasql.factors.vocabulary import Factor, Vocabulary
from cnasql.formulas.truth import Space
from cnasql.formulas.values import literals
from cnasql.search import redundancy
from cnasql.search.redundancy import Redundancy


@pytest.mark.parametrize("levels", [[2, 2, 2, 2, 2], [2, 3, 3, 4], [1, 2, 3]])
@pytest.mark.parametrize("size", [1, 2, 3, 4])
@pytest.mark.parametrize("shared", [True, False])
def test_bulk_redundancy_agrees_with_a_truth_table_for_each(levels, size, shared, monkeypatch):
    rng = np.random.default_rng(size)
    vocabulary = Vocabulary(Factor.numbered(name, range(count)) for name, count in zip("ABCDE", levels, strict=False))

    def conjunction():
        factors = np.sort(rng.choice(len(levels), rng.integers(1, 4), replace=False))
        return tuple(int(rng.choice(np.flatnonzero(vocabulary.owner == factor))) for factor in factors)

    parts = list({conjunction() for _ in range(40)})
    sets = np.array([rng.choice(len(parts), size, replace=False) for _ in range(300)])
    conditions = [tuple(vocabulary.conjunction(parts[i]) for i in row) for row in sets]
    expected = [Space(literals(condition), vocabulary.domain).redundancy_free(condition) for condition in conditions]
    if not shared:
        monkeypatch.setattr(redundancy, "SHARED_WORDS", 0)
    assert Redundancy(vocabulary, vocabulary.domain, parts).free(sets).tolist() == expected
