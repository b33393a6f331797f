from collections import Counter
from itertools import product

import numpy as np
import pytest
from support import CLINICS, CLINICS_TRUTH, conditions, random_table

import cnasql
from cnasql.formulas.core import shared_core
from cnasql.formulas.notation import Notation

KINDS = ["crisp", "fuzzy", "multi-value"]


@pytest.mark.parametrize("seed", range(9))
def test_robust_equals_separate_runs_scored_by_the_definition(seed):
    kind, chains = KINDS[seed % 3], seed in (6, 7)
    table = random_table(np.random.default_rng(seed), kind, 4 if chains else 5)
    options = {"outcome": ["C", "D"] if chains else "E=1" if kind == "multi-value" else "E", "maxstep": (2, 3, 6)}
    thresholds = [0.65, 0.8, 0.9]
    tokens = Counter(
        text
        for con, cov in product(thresholds, repeat=2)
        for text in conditions(cnasql.cna(table, con=con, cov=cov, **options).csf)
    )
    rows = cnasql.robust(table, thresholds=thresholds, **options).models.to_pylist()
    assert {row["condition"]: row["tokens"] for row in rows} == tokens

    def related(x, y):
        small, large = sorted((x, y), key=lambda row: row["complexity"])
        return small["complexity"] < large["complexity"] and cnasql.is_causal_submodel(
            small["condition"], large["condition"]
        )

    for row in rows[:12]:
        assert row["score"] == 2 * (row["tokens"] - 1) + sum(other["tokens"] for other in rows if related(row, other))


def test_the_top_set_its_core_and_the_filters(counting):
    result = cnasql.robust(CLINICS, "ADOPTED", range=(0.6, 1), step=0.02, counting=counting)
    scores = result.models["score"].to_numpy()
    assert len(result.grid) == 21**2
    assert len(result.top) == (scores >= np.quantile(scores, 0.95)).sum()
    assert CLINICS_TRUTH in conditions(result.top)
    assert shared_core(
        [Notation(None, True).formula(text).model for text in ("A*B + C + D <-> Y", "A*E + C*F <-> Y")]
    ) == (Notation(None, True).formula("A + C <-> Y").model)

    fitting = cnasql.robust(CLINICS, "ADOPTED", range="0.6,1", step=0.02, min_con=0.9, min_cov=0.9).models
    assert fitting.to_pylist() == [row for row in result.models.to_pylist() if min(row["con"], row["cov"]) >= 0.9]
    capped = cnasql.robust(CLINICS, "ADOPTED", range=(0.6, 1), step=0.02, max_models=5)
    assert len(capped.models) == 5 and "Only 5 of" in capped.partial
