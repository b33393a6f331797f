"""No output replaces an input or another output, and a run that fails leaves none."""

import sqlite3
from contextlib import closing

import duckdb
import openpyxl
import pytest
from support import CLINICS

import cnasql
from cnasql import CnaError
from cnasql.output import datasets
from cnasql.output.files import all_or_none, replacing


def put(path, text):
    with replacing(path) as draft:
        draft.write_text(text)


def test_files_appear_together_when_the_run_ends(tmp_path):
    with all_or_none():
        put(tmp_path / "a.txt", "a")
        put(tmp_path / "b.txt", "b")
        assert not list(tmp_path.glob("?.txt"))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.txt": "a", "b.txt": "b"}


@pytest.mark.parametrize("failure", [CnaError, KeyboardInterrupt, SystemExit])
def test_a_run_that_fails_leaves_things_as_they_were(failure, write, tmp_path):
    old = write("old", "a.txt")
    with pytest.raises(failure), all_or_none():
        put(old, "new")
        put(tmp_path / "b.txt", "b")
        raise failure
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.txt": "old"}


def test_two_outputs_cannot_share_a_file(tmp_path):
    (tmp_path / "link.csv").symlink_to(tmp_path / "x.csv")
    with pytest.raises(CnaError, match="Two outputs"), all_or_none([tmp_path / "x.csv", tmp_path / "link.csv"]):
        pytest.fail("the run must not start")
    with pytest.raises(CnaError, match="Two outputs"), all_or_none():
        cnasql.calibrate(CLINICS, write=tmp_path / "x.csv")
        put(tmp_path / "x.csv", "summary")
    assert [path.name for path in tmp_path.iterdir()] == ["link.csv"]


@pytest.mark.parametrize(
    "reader", ["'{}.csv'", '"{}.csv"', "read_csv('{}*')", "read_csv(['{}.csv'])", "read_csv('{}' || '.csv')"]
)
@pytest.mark.parametrize("way", ["query", "where", "view", "macro", "relation"])
def test_a_file_that_sql_reads_is_an_input(way, reader, write, tmp_path):
    other = write(CLINICS.read_text(), "other.csv")
    query = "SELECT * FROM " + reader.format(tmp_path / "other")
    with duckdb.connect(tmp_path / "data.duckdb") as connection:
        connection.execute(f"CREATE VIEW v AS {query}" if way == "view" else f"CREATE MACRO m() AS TABLE {query}")
    source, options = {
        "query": (CLINICS, {"query": query}),
        "where": (CLINICS, {"where": f"EXISTS ({query})"}),
        "view": (tmp_path / "data.duckdb", {}),
        "macro": (tmp_path / "data.duckdb", {"query": "SELECT * FROM m()"}),
        "relation": (duckdb.connect().sql(query), {}),
    }[way]
    with pytest.raises(CnaError, match="is an input"):
        cnasql.calibrate(source, write=other, **options)
    assert other.read_text() == CLINICS.read_text()


def test_the_file_of_a_lent_connection_is_an_input(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "data.csv")) as connection:
        connection.executescript("CREATE TABLE t (A, Y); INSERT INTO t VALUES (0, 0), (1, 1);")
        with pytest.raises(CnaError, match="is an input"):
            cnasql.calibrate(connection, write=path)


def test_an_input_that_is_opened_after_the_draft_is_still_safe(write):
    data = write(CLINICS.read_text())
    with pytest.raises(CnaError, match="is an input"), all_or_none():
        put(data, "result")
        cnasql.cna(data, "ADOPTED")
    assert data.read_text() == CLINICS.read_text()


def test_a_workbook_of_cases_keeps_text_as_text_and_has_a_limit(tmp_path, monkeypatch):
    table = {"case": ["=1+1", "{=A1}", "007"], "A": [0, 1, 1], "Y": [0.25, 1, 0]}
    cnasql.calibrate(table, write=tmp_path / "x.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "x.xlsx").active.iter_rows(min_row=2))
    assert [(row[0].value, row[0].data_type, row[2].value) for row in rows] == [
        ("=1+1", "s", 0.25),
        ("{=A1}", "s", 1),
        ("007", "s", 0),
    ]
    monkeypatch.setattr(datasets, "SHEET_CELLS", 8)
    with pytest.raises(CnaError, match="3 columns may have 2 rows"):
        cnasql.calibrate(table, write=tmp_path / "y.xlsx")
    assert [path.name for path in tmp_path.iterdir()] == ["x.xlsx"]
