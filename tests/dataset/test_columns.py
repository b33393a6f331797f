"""Sources in memory, the roles of columns, and bad input."""

from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest
from support import CLINICS, assert_same, conditions, on_statement

import cnasql
from cnasql import CnaError
from cnasql.output.showing import document

BASE = {"A": [1, 1, 0, 0], "B": [1, 0, 1, 0], "Y": [1, 0, 0, 0]}


def models(source, **options):
    return cnasql.cna(source, "ADOPTED", 0.8, 0.8, **options).asf


def test_every_kind_of_source_gives_one_result(tmp_path, counting):
    table, expected = pyarrow.csv.read_csv(CLINICS), models(CLINICS)
    pyarrow.parquet.write_table(table[:30], tmp_path / "part[1].parquet")
    pyarrow.parquet.write_table(table[30:].select([6, 5, 4, 3, 2, 1, 0]), tmp_path / "part2.parquet")
    connection = duckdb.connect()
    connection.from_arrow(table).create("clinics")
    sources = [
        table,
        table.to_reader(),
        pd.read_csv(CLINICS),
        pd.read_csv(CLINICS, index_col=0),
        pl.read_csv(CLINICS),
        pl.scan_csv(CLINICS),
        tmp_path / "*.parquet",
        connection,
        connection.table("clinics"),
    ]
    for source in sources:
        assert_same(models(source, counting=counting), expected)
    assert connection.sql("SHOW TABLES").fetchall() == [("clinics",)]
    assert "30 cases" in repr(cnasql.cna(tmp_path / "part[1].parquet"))


def test_a_duckdb_file_is_never_changed(tmp_path, counting):
    path = tmp_path / "data.db"
    with duckdb.connect(path) as connection:
        connection.execute(f"CREATE TABLE clinics AS FROM '{CLINICS}'; CREATE TABLE other (i INT)")
    before = path.read_bytes()
    assert_same(models(path, table="clinics", counting=counting), models(CLINICS))
    assert_same(
        models(f"duckdb:///{path}", query="SELECT * FROM clinics WHERE RURAL = 0; -- city"),
        models(CLINICS, where="RURAL = 0"),
    )
    with pytest.raises(CnaError, match="It has: clinics, other"):
        models(path)
    for options in (
        {"query": "DELETE FROM clinics"},
        {"query": "SELECT 1; DROP TABLE other"},
        {"table": "clinics", "where": "1) OR (1"},
    ):
        with pytest.raises(CnaError, match="must be"):
            models(path, **options)
    assert path.read_bytes() == before
    assert [own.name for own in tmp_path.iterdir()] == ["data.db"]


def test_a_file_that_changes_meanwhile_is_refused(write):
    path = write(CLINICS.read_text())

    def append(_):
        path.write_text(path.read_text() + "late,1,1,1,1,1,1\n")

    with on_statement(append), pytest.raises(CnaError, match="changed during the analysis"):
        models(path, case="case")


@pytest.mark.parametrize(
    "values",
    [
        [True, True, False, False],
        ["yes", "Yes ", "NO", "no"],
        ["TRUE", "true", "false", "False"],
        ["1", "1.0", "0", " 0"],
        [1.0, 1.0, 0.0, -0.0],
        [Decimal(1), Decimal(1), Decimal(0), Decimal(0)],
        pa.array(["y", "y", "n", "n"]).dictionary_encode(),
    ],
    ids=str,
)
def test_spellings_of_crisp_values(values, counting):
    assert conditions(cnasql.cna(pa.table(BASE | {"A": values}), "Y", counting=counting).asf) == ["A*B <-> Y"]


def test_levels_need_not_start_at_zero(counting):
    table = pa.table({"A": [2, 2, 1, 1, 2], "B": [-5, 10, -5, 10, 300], "Y": [2, 1, 1, 1, 1]})
    assert conditions(cnasql.cna(table, "Y=2", counting=counting).asf) == ["A=2*B=-5 <-> Y=2"]


def test_labels_are_recognised_and_stated(counting):
    table = pa.table(BASE | {"ID": [7, 8, 9, 10], "city": ["北京", "上海", "深圳", "西安"], "K": [1, 1, 1, 1]})
    header = dict(document(cnasql.cna(table, "Y", counting=counting), 0).header)
    assert (header["Labels"], header["Crisp"]) == ("ID, city", "A, B, Y, K")
    assert (
        "city (" in dict(document(cnasql.cna(table, "Y", factors="A,city", counting=counting), 0).header)["Multi-value"]
    )


def test_missing_values_are_refused_or_dropped_and_empty_rows_are_no_cases(counting):
    table = pa.table(
        {"A": [1, 1, 0, 0, None, None], "B": [1.0, 0, 1, 0, np.nan, None], "Y": ["yes", "no", "no", "no", "yes", " "]}
    )
    with pytest.raises(CnaError, match=r"Of 5 rows, some lack a value in: A \(1\), B \(1\)\."):
        cnasql.cna(table, counting=counting)
    result = cnasql.cna(table, "Y", missing="drop", counting=counting)
    assert conditions(result.asf) == ["A*B <-> Y"]
    assert "4 cases; 1 incomplete rows dropped" in repr(result)


@pytest.mark.parametrize(
    ("columns", "options", "words"),
    [
        ({"AGE": [31.5, 40, 2, 77]}, {}, r"AGE has values from 2 to 77.*\n.*calibrate=.AGE > median"),
        ({"A": [0.5, float("inf"), 0, 1]}, {}, "A has values from 0 to inf"),
        ({"A": ["1", "0", "x", "1"]}, {}, "A mixes numbers with text, such as 'x'"),
        ({"A": ["north", "North", "south", "south"]}, {}, "differ only in letter case"),
        ({"DAY": np.arange(4).astype("datetime64[D]")}, {}, "DAY holds neither numbers nor text, such as '1970-01-01'"),
        ({"a": [1, 0, 0, 1]}, {}, "Two columns are named"),
        ({"Y": [1, 1, 1, 1]}, {"outcome": "Y"}, "The outcome is constant: Y is present in every case"),
        ({}, {"where": "A > 1"}, "no cases that meet where="),
        ({}, {"where": "Z > 1"}, '"Z" not found'),
        ({}, {"outcome": "Z"}, "Unknown factor 'Z'"),
        ({}, {"factors": "A,Z"}, "Unknown column 'Z'"),
        ({}, {"factors": "A"}, "the only factor is A"),
        ({}, {"con": 1.2}, "con= takes a number from 0 to 1"),
        ({}, {"cov": float("nan")}, "cov= takes a number from 0 to 1"),
        ({}, {"maxstep": (3, 4)}, "three whole numbers"),
        ({}, {"maxstep": "30,30,30"}, "at most 20"),
        ({}, {"measures": "scov,scon"}, "Unknown sufficiency measure"),
        ({}, {"ordering": "A < A"}, "each factor at most once"),
        ({}, {"exclude": "A, B"}, "a comma or ->"),
        ({}, {"counting": "fast"}, "auto, sql or memory"),
        ({}, {"memory_limit": "lots"}, "such as 500MB"),
        ({}, {"wieght": "A"}, "Did you mean weight"),
        ({}, {"table": "t"}, "table= is for databases"),
        ({"W": [1, -2, 1, 1]}, {"weight": "W"}, "W holds -2"),
        ({"W": [1, None, 1, 1]}, {"weight": "W"}, r"lack a value in: W \(1\)"),
        ({"W": [0, 0, 0, 0]}, {"weight": "W"}, "no cases with a weight above 0"),
    ],
)
def test_bad_input_names_the_cause(columns, options, words, counting):
    with pytest.raises(CnaError, match=words):
        cnasql.cna(pa.table(BASE | columns), **{"counting": counting} | options)


@pytest.mark.parametrize(
    ("source", "words"), [("nothing.csv", "No file matches"), (".", "is a folder"), (42, "Cannot read a int")]
)
def test_a_bad_source(source, words):
    with pytest.raises(CnaError, match=words):
        cnasql.cna(source)


def test_raw_whole_numbers_are_not_levels(counting):
    with pytest.raises(CnaError, match="AGE has 30 or more different whole numbers"):
        cnasql.cna(pa.table({"AGE": range(20, 50), "Y": [0, 1] * 15}), counting=counting)
