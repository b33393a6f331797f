"""Rules for many columns at once, for blanks and for ordered answers."""

import pyarrow as pa
import pyarrow.parquet
import pytest

import cnasql
from cnasql import CnaError
from cnasql.factors.rules import parse_rule

SURVEY = {
    "Q1": ["Agree", "Disagree", "strongly agree", "Neutral"],
    "Q2": ["Yes", "No", "No", "Yes"],
    "Q3": ["Neutral", "Agree", "Agree", "Strongly disagree"],
    "Q4": [1, 5, 4, 2],
    "Q5": [0, 1, 1, 0],
    "MOOD": ["Neutral", "Satisfied", "Dissatisfied", "Satisfied"],
}
AGREEMENT = 'recode(Agree: 1, "Strongly agree": 1, Neutral: 0, Disagree: 0, "Strongly disagree": 0)'


@pytest.fixture
def calibrated(tmp_path):
    def run(*rules, table=SURVEY, **options):
        cnasql.calibrate(pa.table(table), calibrate=rules, write=tmp_path / "out.parquet", **options)
        return pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pydict()

    return run


@pytest.mark.parametrize(
    "rule", [AGREEMENT, f"* = {AGREEMENT}", f"Q1..Q5 = {AGREEMENT}", "Q* >= Agree", '* > "Disagree"']
)
def test_one_rule_takes_the_columns_of_its_scale_and_no_others(rule, calibrated):
    neutral = int("*" in rule and '> "' in rule)
    changed = {"Q1": [1, 0, 1, neutral], "Q3": [neutral, 1, 1, 0], "Q2": [1, 0, 0, 1]}
    assert calibrated(rule) == SURVEY | changed


def test_a_cut_over_a_pattern_leaves_crisp_columns_and_named_ones(calibrated):
    found = calibrated("Q* >= 4")
    assert (found["Q4"], found["Q5"]) == ([0, 1, 1, 0], [0, 1, 1, 0])
    assert calibrated("Q* >= Agree", "Q3 >= Neutral")["Q3"] == [1, 1, 1, 0]


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("Q* = recode(red: 1, green: 0)", "suits none of Q1"),
        ("Q* = recode(Agree: 1, Disagree: 0)", "leaves out these values of Q1"),
        ("ALL = Q* > 3", "gives many columns one name"),
        ("MOOD >= Agree", "not on one that is known"),
        ("Z* > 1", "No column matches"),
    ],
)
def test_a_pattern_that_does_not_fit_says_why(rule, words, calibrated):
    with pytest.raises(CnaError, match=words):
        calibrated(rule)


@pytest.mark.parametrize("blank", ["blank", "NA", '""'])
def test_recode_maps_blanks(blank, calibrated):
    table = {"TICKED": ["x", None, " ", "x"], "N": [2.0, None, float("nan"), 3.0]}
    found = calibrated(f"TICKED = recode(x: 1, {blank}: 0)", f"N = recode({blank}: 0, else: 1)", table=table)
    assert found == {"TICKED": [1, 0, 0, 1], "N": [1, 0, 0, 1]}


def test_tied_quantiles_make_one_cut_and_bins_print_as_ranges(calibrated):
    table = {"X": [0] * 6 + [4, 9], "Y": [0] * 7 + [1]}
    assert calibrated("X = bins(p25, p50, p90)", table=table)["X"] == [0] * 6 + [1, 2]
    found = cnasql.cna(pa.table(table), "Y", calibrate="X = bins(0, 5)").asf["condition"].to_pylist()
    assert found == ['X="> 5" <-> Y=1']
    for formula in (found[0], "X=2 <-> Y"):
        assert cnasql.evaluate(pa.table(table), formula, calibrate="X = bins(0, 5)")["tp"].to_pylist() == [1]
    with pytest.raises(CnaError, match="cut there: 'X > 0'"):
        calibrated("X = fuzzy(p5, p50, p95)", table=table)


@pytest.mark.parametrize(
    "text",
    [
        "AGE > 0.30000000000000004",
        '"Q 1" >= "Strongly agree"',
        "OLD = mean <= 1e+21",
        "B = bins(median, 1, 2)",
        'C = fuzzy("2019", -1, 0, 1)',
        'R = recode("x, y", "else": 1, "a""b": NA, blank: 0, 1.5: low, else: 2)',
        'G = order(junior, "senior, 2")',
        "S = A + !B",
        "W = levels()",
    ],
)
def test_a_rule_is_spelt_so_that_it_parses_back(text):
    def meaning(rule):
        return rule.target, rule.function, rule.column, [anchor[1:] for anchor in rule.anchors], rule.codes, rule.answer

    assert meaning(parse_rule(parse_rule(text).spelt())) == meaning(parse_rule(text))


def test_sensitivity_keeps_the_rules_that_have_no_anchor():
    result = cnasql.sensitivity(pa.table(SURVEY), "Q5", calibrate=["Q4 > 3 [2..4]", "Q* >= Agree"], con=1, points=2)
    assert result.variants["value"].to_pylist() == [2, 4]


def test_an_open_dataset_remembers_what_other_rules_found():
    rules = ["Q* >= Agree", "N > median"]
    with cnasql.Dataset(pa.table(SURVEY | {"N": [1.5, 2, 3, 9]})) as dataset:
        first, second = (cnasql.cna(dataset, "Q5", calibrate=[*rules, f"Q4 > {cut}"]) for cut in (3, 4))
    assert second.about.usage.scans == 1 < first.about.usage.scans
    assert dict(second.about.data.calibrated)["N"] == "N > median = 2.5"
