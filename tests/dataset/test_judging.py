"""What the survey of columns fetches, and how many scans it takes."""

import re

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

import cnasql
from cnasql import CnaError
from cnasql.dataset.dataset import Dataset
from cnasql.engines.base import Engine
from cnasql.settings.data import DataSettings


@pytest.fixture
def fetched(monkeypatch):
    values, fetch = set(), Engine.fetch

    def recording(self, query, scans=1):
        table = fetch(self, query, scans)
        values.update(value for column in table.columns for value in column.to_pylist())
        return table

    monkeypatch.setattr(Engine, "fetch", recording)
    return values


def people(rows, visits):
    """Sorted by person, so that the first rows show only a few of them."""
    person = np.arange(rows) // visits
    columns = {
        "name": [f"Person {i}" for i in person],
        "insured": (700_000_000 + person**2 * 7919).tolist(),
        "phone": [f"0{170_000_000 + i * 104_729}" for i in person],
        "pay": (30_000.5 + person * 13.25).tolist(),
    }
    return columns, pa.table(columns | {"a": np.arange(rows) % 2, "y": np.arange(rows) % 2})


@pytest.mark.only("duckdb", "sqlite", "postgres")
@pytest.mark.parametrize("rows", [9, 300, 3000])
@pytest.mark.parametrize("factors", [None, "name,a", "insured,a", "phone,a", "a"])
def test_at_most_three_personal_values_leave_a_database(rows, factors, warehouse, counting, fetched):
    personal, table = people(rows, 1)
    try:
        cnasql.cna(outcome="y", factors=factors, counting=counting, **warehouse.put(table))
    except CnaError as error:
        assert len(re.findall(r"Person|\d{5,}", str(error))) <= 3
    else:
        if factors != "a":  # few enough for levels, and the user asked for them
            return
    assert len(fetched & {value for values in personal.values() for value in values}) <= 3


@pytest.mark.only("duckdb", "sqlite", "postgres", "mysql", "clickhouse")
@pytest.mark.parametrize("name", ["name", "insured"])
def test_first_rows_that_look_like_levels_give_nothing_away(name, warehouse, fetched):
    first, rest = people(2100, 700)[1], people(900, 1)[1]
    with pytest.raises(CnaError, match=name):
        cnasql.cna(outcome="y", factors=f"{name},a", **warehouse.put(pa.concat_tables([first, rest])))
    assert len(fetched & set(rest[name].to_pylist())) <= 3


def population_and_usage(source, **options):
    settings = DataSettings.read(options)
    with Dataset.unread(source, settings) as dataset, dataset.cases(settings) as cases:
        return cases.population, dataset.source.engine.usage


def test_a_wide_table_that_does_not_collapse_takes_one_scan(tmp_path):
    rng = np.random.default_rng(0)
    columns = [*rng.integers(2, size=(100, 3000)), *rng.integers(4, size=(30, 3000)), *rng.random((30, 3000))]
    pyarrow.parquet.write_table(pa.table(columns, [f"X{i}" for i in range(160)]), path := tmp_path / "wide.parquet")
    population, usage = population_and_usage(path)
    assert (population.table, usage.scans) == (None, 1)
    assert [factor.levels for factor in population.factors[99:132:16]] == [tuple("01"), tuple("0123"), ()]


def test_a_narrow_table_in_a_database_takes_one_scan():
    connection = duckdb.connect()
    connection.execute(
        "CREATE TABLE t AS SELECT i % 2 AS a, i % 5 AS b, ['no', 'yes'][1 + i % 2] AS y FROM range(9000) r(i)"
    )
    population, usage = population_and_usage(connection)
    assert (len(population.table), usage.scans) == (10, 1)


def test_a_nan_far_down_a_parquet_file_is_missing(tmp_path):
    scores = np.append(np.random.default_rng(0).random(90_000), np.nan)
    pyarrow.parquet.write_table(pa.table({"A": scores, "Y": scores.round()}), path := tmp_path / "tall.parquet")
    with pytest.raises(CnaError, match=r"lack a value in: A \(1\), Y \(1\)"):
        population_and_usage(path, query="SELECT *, 1 AS K FROM source")
    assert population_and_usage(path)[0].rows == 90_000


@pytest.mark.parametrize(("weights", "effective"), [([1, 2, 3, 4], None), ([0.5, 0.5, 1.5, 1.5], 3.2)])
def test_the_effective_number_of_cases(weights, effective, counting):
    settings = DataSettings.read({"weight": "W", "counting": counting})
    table = {"A": [0, 1, 0, 1], "Y": [0, 1, 1, 1], "W": weights}
    with Dataset.unread(table, settings) as dataset, dataset.cases(settings) as cases:
        assert cases.population.effective_cases == pytest.approx(effective)


def test_a_group_that_turns_out_to_be_text(write, counting):
    path = write("G,A,Y\n" + "1,0,0\n1,1,1\n" * 3000 + "other,0,0\nother,1,1\n")
    assert list(cnasql.cna(path, "Y", by="G", counting=counting).groups) == ["1", "other"]
