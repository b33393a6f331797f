"""Cut points, blanks and predictions on every engine."""

import numpy as np
import pyarrow as pa
import pytest
from comparing import agree
from customers import customers

import cnasql
from cnasql import Model
from cnasql.engines.base import Engine


def test_raw_discover_and_its_hold_out(warehouse, counting):
    if counting == "sql" and warehouse.is_slow:
        pytest.skip("some 60 long statements")
    table = pa.table(customers(240)).drop_columns(["name", "tenure"] if counting == "sql" else ["name"])
    options = {"outcome": "churned", "holdout": 0.3, "maxstep": "2,2,3" if counting == "sql" else None}
    assert len(agree(warehouse, table, lambda **data: cnasql.discover(**options, **data), counting).holdout)


def test_folds_with_anchors_from_training(warehouse):
    table = pa.table(customers(200)).select(["age", "plan", "churned"])
    options = {"outcome": "churned", "con": 0.3, "cov": 0.3, "measures": "standard", "missing": "absent", "folds": 2}
    agree(warehouse, table, lambda **data: cnasql.cna(calibrate="age > p40", **options, **data))


def test_blanks_in_given_formulas(warehouse, counting):
    table = pa.table(
        {
            "x": [1.5, None, 3.25, 7, 9, 2],
            "f": [0.9, 0.2, None, 0.4, 0.5, 1],
            "r": ["a", "b", "", None, "c", "a"],
            "y": [1, 0, 1, 1, None, 0],
        }
    )
    formulas = ["(x < 3.25)*!f + r!=a <-> y", "2 <= x <= 7 + f*r=a <-> y"]
    agree(warehouse, table, lambda **data: cnasql.evaluate(formulas=formulas, **data), counting)


def new_cases(rng, rows):
    def drawn(*values):
        return [values[i] for i in rng.integers(len(values), size=rows)]

    return pa.table(
        {
            "id": range(rows),
            "age": drawn(29, 30, 31, 50, 51, None),
            "charges": drawn(10.5, 69.99, 70.0, 200.25, None),
            "tenure": drawn(0, 12, 13, None),
            "region": drawn("West", "west ", "North", "Mars", "", "NA", None),
            "plan": drawn("Yes", "No", "yes", "", None),
            "mood": drawn("Agree", "strongly agree", "Neutral", "Don't know", None),
        }
    )


def models():
    training = pa.table(customers(600))
    rules = ["costly = fuzzy(charges, p5, p50, p95)", "west = recode(region, West: 1, else: 0)", "tenure = bins(12)"]
    options = {"factors": "costly,west,tenure,plan", "calibrate": rules, "measures": "standard", "maxstep": "2,3,5"}
    found = cnasql.cna(training, "churned", con=0.3, cov=0.6, **options).answer
    yield max(found, key=lambda model: len(model.calibration))
    yield cnasql.discover(training, "churned").best
    yield Model.parse("plan*(mood >= Agree) + !plan*(charges < 70)*region!=North <-> churned")


@pytest.fixture(scope="module")
def fitted():
    return list(models())


def test_predict_and_the_sql_agree_row_for_row(warehouse, fitted):
    new = new_cases(np.random.default_rng(0), 120)
    stored = warehouse.put(new)
    for model in fitted:
        expected = model.predict(new)
        assert 0 < sum(expected["prediction"].to_pylist()) < len(new)
        found = sorted(model.predict(**stored).to_pylist(), key=lambda row: int(row["case"]))
        assert found == [row | {"membership": pytest.approx(row["membership"])} for row in expected.to_pylist()]
        queries = [
            cnasql.to_sql(model, **stored),
            cnasql.to_sql(model, table=stored["table"], dialect=warehouse.dialect),
        ]
        for query in queries:
            rows = sorted(map(tuple, warehouse.execute(query)), key=lambda row: row[0])
            assert [float(row[-2]) for row in rows] == pytest.approx(expected["membership"].to_pylist())
            assert [bool(row[-1]) for row in rows] == expected["prediction"].to_pylist()


@pytest.mark.only("postgres", "duckdb", "sqlite", "mysql", "mariadb")
def test_no_raw_value_leaves_a_database(warehouse, monkeypatch):
    rng, data = np.random.default_rng(0), customers(500)
    data["salary"] = (rng.integers(200_000, 900_000, 500) * 10 + 7) / 100
    data["insurance"] = rng.integers(10**7, 10**8, 500) * 10 + 7
    stored, fetched, fetch = warehouse.put(pa.table(data)), set(), Engine.fetch

    def recording(engine, *arguments, **keywords):
        table = fetch(engine, *arguments, **keywords)
        fetched.update(value for column in table.columns for value in column.to_pylist())
        return table

    monkeypatch.setattr(Engine, "fetch", recording)
    assert cnasql.discover(outcome="churned", **stored).best is not None
    assert fetched and fetched.isdisjoint([*data["name"], *data["salary"].tolist(), *data["insurance"].tolist()])
