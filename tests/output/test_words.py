"""A model in words, wherever it is shown."""

import pyarrow as pa
import pytest
from support import CLINICS, DATA

import cnasql
from cnasql import Model

CLINICS_WORDS = (
    "In these data, ADOPTED was usually present when AUDIT and TRAINING were both present, or when CHAMPION was "
    "present and TURNOVER was absent. This covers 32 of the 34 cases with the outcome, and 2 of the 46 without it."
)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("A*b + C <-> y", "Y is absent when A is present and B is absent, or when C is present."),
        ("A=1*B=2 <-> Y=0", "Y is 0 when A is 1 and B is 2."),
        (
            "(30 < age <= 50)*region!=West <-> Y",
            "Y is present when age is above 30 and at most 50 and region is not West.",
        ),
        ("(A <-> B)*(B*C <-> D)", "B is present when A is present.\nD is present when B and C are both present."),
    ],
)
def test_what_a_model_claims(formula, words):
    assert Model.parse(formula).words == words


@pytest.mark.parametrize(
    ("method", "options"),
    [(cnasql.cna, {"con": 0.85, "cov": 0.9}), (cnasql.robust, {"thresholds": [0.9]}), (cnasql.discover, {})],
)
def test_each_method_says_its_first_model_in_the_terminal_and_the_notebook(method, options):
    result = method(CLINICS, "ADOPTED", **options)
    assert CLINICS_WORDS in repr(result) and CLINICS_WORDS in result._repr_html_()


@pytest.mark.parametrize("method", [cnasql.cna, cnasql.discover])
def test_fuzzy_data_count_whole_cases(method):
    result = method(DATA / "districts.toml")
    verdicts = cnasql.cases(DATA / "districts.toml", result.best)["verdict"].to_pylist()
    assert verdicts.count("covered") == verdicts.count("neither") == 30
    assert "covers 30 of 30 cases" in repr(result)
    assert "always high when DOCTORS was high and REMOTE was low" in repr(result)


def test_each_link_of_a_chain_has_its_own_counts():
    text = repr(cnasql.cna(DATA / "chain.csv", ["D", "F"], ordering="D < F"))
    assert text.count("In these data") == text.count("This covers all") == 2


def test_labels_are_used_and_long_ones_make_a_list():
    question = "Did your site, at any time in this year, get help from the regional office with its records? " * 2
    labels = {"ADOPTED": "adoption", "CHAMPION": "a champion", "AUDIT": question.strip()}
    words = cnasql.solution(
        CLINICS, "AUDIT*TRAINING + CHAMPION*turnover <-> ADOPTED", labels=labels, unit="sites"
    ).words
    assert words.splitlines() == [
        "In these data, “adoption” was usually present when any one of these held:",
        f"  1. “{question.strip()}” (AUDIT) was present and TRAINING was present",
        "  2. “a champion” was present and TURNOVER was absent",
        "This covers 32 of the 34 sites with the outcome, and 2 of the 46 without it.",
    ]


def test_a_poor_model_is_not_said_to_hold():
    words = cnasql.solution(pa.table({"A": [1, 1, 1, 0], "Y": [1, 0, 0, 1]}), "A <-> Y").words
    assert words.startswith("The model expects Y") and "usually" not in words
