from itertools import product

import numpy as np
import pyarrow as pa
import pytest
from reference import measure

import cnasql


@pytest.mark.parametrize("seed", range(12))
def test_optima_equal_trying_every_union(seed):
    rng = np.random.default_rng(seed)
    pair = [("scon", "scov"), ("PAcon", "PACcov"), ("AACcon", "AAcov"), ("ccon", "ccov")][seed % 4]
    x, y = rng.integers(2, size=(3, 40)), rng.integers(2, size=40)
    group = 4 * x[0] + 2 * x[1] + x[2]
    unions = [np.array(chosen)[group] for chosen in product([0, 1], repeat=8)]
    points = {tuple(round(measure(name, union, y), 9) for name in pair) for union in unions if (union & y).any()}
    points = {point for point in points if not np.isnan(point).any()}
    best = sorted(p for p in points if not any(q != p and q[0] >= p[0] and q[1] >= p[1] for q in points))

    table = pa.table([*x, y], names=list("ABCY"))
    found = cnasql.optima(table, "Y", pair).to_pylist()
    assert sorted((round(row["con"], 9), round(row["cov"], 9)) for row in found) == best
    for row, check in zip(found, cnasql.evaluate(table, [row["condition"] for row in found]).to_pylist(), strict=True):
        assert [row["con"], row["cov"]] == pytest.approx([check[name] for name in pair])
        assert check["inus"] or row["condition"] == "1 <-> Y"


def noisy_table(rows, factors):
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=(factors, rows))
    y = (x[0] & x[1] | x[2]) ^ (rng.random(rows) < 0.1)
    return pa.table([*x, y], names=[*(f"X{i}" for i in range(factors)), "Y"])


def test_models_built_from_their_neighbours_reach_their_optima_with_nothing_to_spare():
    table = noisy_table(700, 9)
    found = cnasql.optima(table, "Y", "standard").to_pylist()
    assert len(found) > 20
    for row, check in zip(found, cnasql.evaluate(table, [row["condition"] for row in found]).to_pylist(), strict=True):
        assert (row["tp"], row["fp"], True) == (check["tp"], check["fp"], check["inus"])


@pytest.mark.parametrize(("factors", "why"), [(16, "both with and without the outcome"), (40, "too long to build")])
def test_optima_that_are_out_of_reach_are_refused(factors, why):
    with pytest.raises(cnasql.CnaError, match=why):
        cnasql.optima(noisy_table(200_000, factors), "Y")
