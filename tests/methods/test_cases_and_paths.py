"""The cases behind a model, its paths, and the configurations."""

import pyarrow as pa
import pytest

import cnasql


def test_cases_and_paths():
    table = pa.table({"case": list("pqrst"), "A": [1, 1, 0, 0, 0], "B": [1, 0, 1, 0, 0], "Y": [1, 1, 0, 1, 0]})
    rows = cnasql.cases(table, "A + B <-> Y").select(["case", "paths", "verdict"]).to_pylist()
    assert [tuple(row.values()) for row in rows] == [
        ("p", "A, B", "covered"),
        ("q", "A", "covered"),
        ("r", "B", "counterexample"),
        ("s", "", "uncovered"),
        ("t", "", "neither"),
    ]
    assert cnasql.cases(table, "A + B <-> Y", deviant=True)["case"].to_pylist() == ["r", "s"]
    found = cnasql.paths(table, "A + B <-> Y").to_pydict()
    assert [*found["raw_coverage"], *found["unique_coverage"]] == pytest.approx([2 / 3, 1 / 3, 1 / 3, 0])
    assert cnasql.configurations(table, factors="A").to_pylist() == [
        {"A": 0, "n": 3, "cases": "r, s, t"},
        {"A": 1, "n": 2, "cases": "p, q"},
    ]
