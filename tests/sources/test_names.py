"""Patterns, short names, labels, and stacked sheets and files."""

import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
from support import conditions

import cnasql
from cnasql import CnaError

TABLE = {
    "town": ["Ayr", "Bath", "Cork", "Dale"],
    "Q1. Is there a plan?": [1, 1, 0, 0],
    "Q1_why": ["x", "x", "y", "y"],
    "Q2: Is there a budget (any size)?": [1, 0, 1, 0],
    "Q10 Is there a coach?": [0, 1, 1, 1],
    "CO2 per head": [0, 0, 1, 1],
    "Q3a) Was it adopted?": [1, 0, 0, 0],
}


def factors(source=TABLE, **options):
    return {
        factor.name: factor
        for factor in cnasql.cna(source, maxstep=(1, 1, 1), max_combinations=1, **options).about.data.factors
    }


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"factors": "q*"}, ["Q1", "Q1_why", "Q2", "Q10", "Q3a"]),
        ({"factors": "Q1..Q10"}, ["Q1", "Q2", "Q10", "Q3a"]),
        ({"factors": "Q2..Q3a"}, ["Q2", "Q10", "CO2 per head", "Q3a"]),
        ({"factors": ["*is there*", "CO2 per head"], "ignore": "Q2"}, ["Q1", "Q10", "CO2 per head"]),
        ({"ignore": "Q1*,town"}, ["Q2", "CO2 per head", "Q3a"]),
        ({"factors": "Q2", "ignore": "Q*", "outcome": ["Q1", "Q10"]}, ["Q1", "Q10"]),
        ({"factors": "*", "case": "Q1_why", "ignore": "Q1..Q2"}, ["Q10", "CO2 per head", "Q3a"]),
    ],
)
def test_patterns_and_ranges(options, names):
    assert list(factors(**options)) == names


def test_a_name_that_looks_like_a_pattern_is_a_name():
    assert list(factors({"a*b": [0, 1], "a_b": [0, 1], "1..2": [1, 0]}, factors="a*b,1..2")) == ["a*b", "1..2"]
    with pytest.raises(CnaError, match="No column matches 'Z"):
        factors(ignore="Z*")


def test_a_question_has_a_short_name_and_keeps_its_long_one():
    short = cnasql.cna(TABLE, "Q3a", factors="Q1,Q2")
    long = cnasql.cna(
        TABLE, '"Q3a) Was it adopted?"', factors=["Q1. Is there a plan?", "Q2: Is there a budget (any size)?"]
    )
    assert conditions(short.asf) == conditions(long.asf) == ["Q1*Q2 <-> Q3a"]
    assert factors()["Q2"].label == "Is there a budget (any size)?"
    for where in ("Q1 = 1", '"Q1. Is there a plan?" = 1'):
        assert cnasql.cases(TABLE, "Q2 <-> Q3a", where=where)["case"].to_pylist() == ["Ayr", "Bath"]


def test_a_short_name_is_not_taken_from_another_column():
    assert list(factors({"Q1": [0, 1], "Q1. Is it so?": [1, 0]})) == ["Q1", "Q1. Is it so?"]


def test_choosing_factors_keeps_the_case_labels(counting):
    found = cnasql.cases(TABLE, "Q1 <-> Q3a", factors="Q2", counting=counting)
    assert found["case"].to_pylist() == TABLE["town"]


@pytest.mark.parametrize(
    "labels",
    [
        {"Q1": "a plan", "BIG": "a large budget", "Q1_why": {"x": "asked to"}},
        ["q1: a plan", "BIG: a large budget", "Q1_why=x: asked to"],
    ],
)
def test_labels_from_the_option(labels):
    found = factors(labels=labels, calibrate="BIG = Q2 > 0.5")
    assert (found["Q1"].label, found["BIG"].label) == ("a plan", "a large budget")
    assert found["Q1_why"].level_names == {"x": "asked to"}


@pytest.mark.parametrize("save", [pyreadstat.write_dta, pyreadstat.write_sav])
def test_labels_from_stata_and_spss(save, tmp_path):
    path = tmp_path / f"data.{save.__name__[-3:]}"
    levels = {1: "small", 2: "medium", 3: "large", 9: "Refused"}
    frame = pd.DataFrame({"size": [1, 2, 3, 9], "Y": [0, 0, 1, 1]})
    save(frame, path, column_labels={"size": "Size of the clinic"}, variable_value_labels={"size": levels})
    size = factors(path, na="refused", missing="drop")["size"]
    assert (size.label, size.levels, size.level_names["3"]) == ("Size of the clinic", ("1", "2", "3"), "large")
    by_label, by_code = (cnasql.evaluate(path, f"size={level} <-> Y") for level in ("large", 3))
    assert by_label.equals(by_code)


@pytest.fixture
def workbook(tmp_path):
    sheets = {
        "2023": [["unit", "Has a plan", "K", "Y"], *([f"u{i}", i % 2, 1 + i % 3, i % 2] for i in range(6))],
        "2024": [
            ["Second wave"],
            ["Y", "unit", "K", "Has a plan"],
            *([1, f"u{i}", "?" if i else 2, 1] for i in range(6)),
        ],
        "Code book": [
            ["name", "question", "values"],
            ["P", "Has a plan"],
            ["K", "Kind of unit", "1 = ward; 2 = lab, or clinic"],
        ],
    }
    with xlsxwriter.Workbook(path := tmp_path / "waves.xlsx") as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for i, row in enumerate(rows):
                sheet.write_row(i, 0, row)
    return path


def test_labels_from_a_codebook(workbook):
    found = factors(workbook, sheet=2023)
    assert (found["P"].label, found["K"].label) == ("Has a plan", "Kind of unit")
    assert found["K"].level_names == {"1": "ward", "2": "lab, or clinic"}
    assert "Has a plan" in factors(workbook, sheet=2023, codebook="")


@pytest.mark.parametrize("options", [{"sheet": "2023,2024"}, {"sheet": "20*", "stack": "year"}, {"stack": "year"}])
def test_stacked_sheets(workbook, options, counting):
    found = cnasql.cases(workbook, "P <-> Y", missing="drop", counting=counting, **options)
    assert sorted(found["case"].to_pylist()) == [f"u{i} / {year}" for i in range(6) for year in (2023, 2024)]
    by = options.get("stack", "sheet")
    assert list(factors(workbook, factors=["P", "Y", by], **options)) == ["P", "Y", by]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "dta"])
def test_stacked_files(suffix, tmp_path):
    for name, frame in {"east": {"A": [0, 1], "Y": [0, 1]}, "west": {"Y": [0.0, 1.0], "A": [1, 0]}}.items():
        frame, path = pd.DataFrame(frame), tmp_path / f"{name}.{suffix}"
        frame.to_stata(path, write_index=False) if suffix == "dta" else getattr(frame, f"to_{suffix}")(
            path, index=False
        )
    result = cnasql.cna(tmp_path / f"*.{suffix}", "Y", stack="site", by="site")
    assert {site: conditions(group.asf) for site, group in result.groups.items()} == {
        "east": ["A <-> Y"],
        "west": ["a <-> Y"],
    }
