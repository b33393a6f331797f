import numpy as np
import pyarrow as pa
import pytest
from support import DATA

import cnasql

KINDS = ["crisp", "fuzzy", "multi-value"]


def by_factor(table):
    return {row["factor"]: row for row in table.to_pylist()}


def test_diagnosis_and_its_remedies(counting):
    rows = np.arange(100)
    table = pa.table(
        {
            "A": rows < 75,
            "B": rows % 2,
            "B2": 1 - rows % 2,
            "K": rows * 0,
            "F": rows / 400 + (rows >= 90) / 2,
            "Y": rows < 90,
        }
    )
    found = cnasql.diagnose(table, "Y", counting=counting)
    y, a, f = (by_factor(found)[name] for name in "YAF")
    assert [y["membership_ratio"], y["correctness_risk"], y["completeness_risk"], y["negating_helps"]] == [
        0.9,
        True,
        True,
        False,
    ]
    assert (y["add_cases"], y["remove_cases"]) == (50, 75)  # 90 of 150, and 15 of 25
    assert (a["correctness_risk"], a["completeness_risk"]) == (False, True)
    assert (table["F"].to_numpy() > f["crossover"]).mean() == 0.2
    assert by_factor(found)["K"]["constant"] and by_factor(found)["B2"]["duplicate_of"] == "B"
    assert b"6 of 32 configurations" in found.schema.metadata[b"cnasql"]
    assert not any(cnasql.diagnose(table, "Y", noise_free=True)["completeness_risk"].to_pylist())
    assert by_factor(cnasql.diagnose(table, "A"))["A"]["negating_helps"]


def test_a_score_of_one_half_is_not_above_it():
    table = pa.table({"A": [0.5, 0.5, 0.9, 0.1], "Y": [0.5, 0.2, 0.2, 0.9]})
    assert cnasql.diagnose(table, "y")["membership_ratio"].to_pylist() == [0.25, 0.5]


def test_multi_value_factors_get_level_shares():
    size = by_factor(cnasql.diagnose(DATA / "schools.csv", "improved"))["size"]
    assert size["membership_ratio"] is None and "small: 0." in size["level_shares"] and "do not cover" in size["advice"]


@pytest.mark.parametrize("function", [cnasql.cna, cnasql.robust])
def test_imbalance_is_mentioned_only_where_the_measures_suffer(function):
    table = cnasql.simulate("A*b + C <-> Y", rows=200, noise=0.05, ratio=0.9)
    assert "Y 90%" in function(table, "Y", measures="standard").notes[0]
    assert not function(table, "Y").notes
