from itertools import combinations, product

import numpy as np
import pyarrow as pa
from support import CLINICS, assert_same, conditions

import cnasql


def proposed(table):
    return [row["factor"] for row in table.to_pylist() if row["proposed"]]


def test_it_finds_causes_without_pairwise_correlation_and_fills_the_list():
    table = cnasql.simulate("V1*V2 + v1*v2 + V3*V4*v5 <-> Y", factors=80, rows=1500, noise=0.1)
    found = cnasql.screen(table, "Y")
    assert set(found["factor"].to_pylist()[:5]) == {"V1", "V2", "V3", "V4", "V5"}
    assert len(proposed(found)) == 8
    assert {"V1*V2", "v1*v2", "V3*V4*v5"} <= set(conditions(cnasql.screen(table, "Y", ladder=True)))


def test_it_proposes_whole_conditions():
    table = cnasql.simulate("V1*V2 + V3*V4*V5 + V6 <-> Y", factors=30, rows=600, noise=0.05)
    assert set(proposed(cnasql.screen(table, "Y", keep=3))) == {"V1", "V2", "V6"}
    assert set(proposed(cnasql.screen(table, "Y", keep=6))) == {f"V{i}" for i in range(1, 7)}


def test_it_proposes_nothing_on_noise(cli, tmp_path):
    rng = np.random.default_rng(0)
    names = [*(f"X{i}" for i in range(40)), "Y"]
    tables = [pa.table(list(rng.random((41, 80)) < 0.5), names=names) for _ in range(20)]
    assert sum(bool(proposed(cnasql.screen(table, "Y"))) for table in tables) <= 1
    path = tmp_path / "noise.csv"
    np.savetxt(path, np.array(tables[0]).astype(int), "%d", ",", header=",".join(names), comments="")
    assert "nothing, since no condition beats chance" in cli("screen", str(path), "--outcome", "Y").output


def test_both_countings_agree():
    assert_same(cnasql.screen(CLINICS, "ADOPTED", counting="sql"), cnasql.screen(CLINICS, "ADOPTED"))


def test_the_ladder_has_every_minimally_sufficient_condition_at_its_highest_rung():
    rng = np.random.default_rng(2)
    values = dict(zip("ABCDE", rng.random((5, 60)) < 0.5, strict=True))
    outcome = (values["A"] & values["B"] | values["C"] & ~values["D"]) ^ (rng.random(60) < 0.1)
    values |= {name.lower(): ~row for name, row in values.items()}

    def holds(condition):
        return np.all([values[name] for name in condition], axis=0)

    def passes(condition, rung):
        return holds(condition).any() and outcome[holds(condition)].mean() >= rung - 1e-12

    expected = {}
    for rung, length in product((0.75, 0.8, 0.85, 0.9, 0.95, 1), (1, 2, 3)):
        for factors in combinations("ABCDE", length):
            for condition in product(*((name, name.lower()) for name in factors)):
                parts = (part for size in range(1, length) for part in combinations(condition, size))
                if passes(condition, rung) and not any(passes(part, rung) for part in parts):
                    expected["*".join(condition)] = rung, length, outcome[holds(condition)].sum()

    table = pa.table({name: values[name] for name in "ABCDE"} | {"Y": outcome})
    rows = cnasql.screen(table, "Y", ladder=True).to_pylist()
    assert {row["condition"]: (row["threshold"], row["complexity"], row["cases"]) for row in rows} == expected
    assert rows == sorted(rows, key=lambda row: (-row["threshold"], row["complexity"], -round(row["cov"], 9)))
    assert rows[0]["threshold"] == 1
