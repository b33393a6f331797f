import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
from support import conditions

import cnasql
from cnasql import CnaError

X = np.array([1, 2, 3.5, 5, 8, 13, 21.0])
RAW = pa.table({"X": X, "Y": [0, 0, 0, 1, 1, 1, 1]})


@pytest.fixture
def calibrated(tmp_path):
    def run(*rules, table=RAW, **options):
        cnasql.calibrate(table, calibrate=rules, write=tmp_path / "out.parquet", **options)
        return pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pydict()

    return run


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("X > 5", X > 5),
        ("X>=5", X >= 5),
        ("x < mean", X.mean() > X),
        ("X <= p25", np.percentile(X, 25) >= X),
        ("X > mean - 0.5*SD", X.mean() - 0.5 * X.std(ddof=1) < X),
        ("X = bins(2, median)", [0, 0, 1, 1, 2, 2, 2]),
        ("X = linear(2, 5, 13)", [0, 0, 0.25, 0.5, 0.6875, 1, 1]),
        ("X = linear(max, 5, min)", [1, 0.875, 0.6875, 0.5, 0.40625, 0.25, 0]),
        ("X = recode(1: 0, 2: 0.4, else: 1)", [0, 0.4, 1, 1, 1, 1, 1]),
    ],
)
def test_rules(rule, expected, calibrated):
    assert calibrated(rule)["X"] == pytest.approx(np.array(expected, float).tolist())


def test_the_logistic_score_at_its_anchors(calibrated):
    scores = calibrated("X = fuzzy(2, 5, 13)")["X"]
    assert [scores[1], scores[3], scores[5]] == pytest.approx([0.05, 0.5, 0.95])
    assert scores[2] == pytest.approx(1 / (1 + 19**0.5))
    assert calibrated("X = fuzzy(13, 5, 2)")["X"] == pytest.approx([1 - score for score in scores])


def test_anchors_are_stated_and_follow_weights(counting):
    weights = np.array([3, 1, 0, 2, 5, 1, 1])
    found = cnasql.calibrate(
        RAW.append_column("W", [weights]), calibrate="X = fuzzy(p10, mean, p95)", weight="W", counting=counting
    )
    copies = X.repeat(weights)
    assert list(map(float, found["anchors"][0].as_py().split(","))) == pytest.approx(
        [np.percentile(copies, 10), copies.mean(), np.percentile(copies, 95)]
    )
    assert "X > median = 5" in repr(cnasql.cna(RAW, calibrate="X > median"))


def test_new_names_and_derived_factors_replace_their_inputs(calibrated):
    table = pa.table({"AGE": [70, 30, 80, 20], "A": [1, 0, 0, 0], "B": ["no", "yes", "no", "no"], "Y": [1, 0, 0, 0]})
    rules = ["OLD = AGE > 65", "SUPPORT = A + B"]
    assert calibrated(*rules, table=table) == {"Y": [1, 0, 0, 0], "OLD": [1, 0, 1, 0], "SUPPORT": [1, 1, 0, 0]}
    assert conditions(cnasql.cna(table, "Y", calibrate=rules).asf) == ["OLD*SUPPORT <-> Y"]
    assert list(calibrated(*rules, table=table, factors="A,SUPPORT,Y")) == ["A", "Y", "SUPPORT"]


def test_recoding_labels(calibrated):
    table = pa.table({"Risk level": ["Low", "high ", "very high", "n.a.", "low"], "Y": [0, 1, 1, 0, 0]})
    found = calibrated('"Risk level" = recode(low: 0, high: 1, "very high": 1, n.a.: NA)', table=table, missing="drop")
    assert found["Risk level"] == [0, 1, 1, 0]


def test_a_column_without_values(write):
    with pytest.raises(CnaError, match="has no cases"):
        cnasql.cna(write("X,Y\n"), calibrate="X > 1")


def test_a_missing_raw_value_stays_missing(counting):
    table = pa.table({"X": [1, None, np.nan, 9.5], "Y": [0, 1, 1, 1]})
    for rule in ("X > 5", "X = fuzzy(1, 5, 9)", "X = bins(mean)", "X = recode(1: 0, else: 1)"):
        with pytest.raises(CnaError, match=r"lack a value in: X \(2\)"):
            cnasql.cna(table, calibrate=rule, counting=counting)


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        (["X > 2,5"], "not an anchor"),
        (["X"], "Rules look like"),
        (["X = fuzzy(1, 2)"], "three anchors"),
        (["X = fuzzy(1, 5, 3)"], "all rise or all fall"),
        (["X = bins(5, 2)"], "must rise"),
        (["X = fuzzi(1, 2, 3)"], "Did you mean fuzzy"),
        (["Z > 1"], "Unknown column 'Z'"),
        (["X > 1", "X > 2"], "Two calibrations define X"),
        (["X = recode(1: 0)"], "Use a cut point, bins or else"),
        (["Z = X + Y"], "X has values from 1 to 21"),
    ],
)
def test_a_bad_rule_names_the_fault(rules, words):
    with pytest.raises(CnaError, match=words):
        cnasql.cna(RAW, calibrate=rules)


def test_sensitivity_equals_separate_runs():
    table = pa.table({"X": np.tile(X, 2), "B": [0] * 7 + [1] * 7, "Y": [0, 0, 0, 1, 1, 1, 1] + [1] * 7})
    result = cnasql.sensitivity(table, "Y", calibrate=["X > 4 [2.5..6.5]"], con=1, cov=1)
    cuts = result.variants["value"].to_pylist()
    kept = [conditions(cnasql.cna(table, "Y", calibrate=f"X > {cut}").csf) == ["B + X <-> Y"] for cut in cuts]
    assert cuts == [2.5, 3.5, 4.5, 5.5, 6.5]
    assert result.variants["same_as_stated"].to_pylist() == kept == [False, True, True, False, False]
    assert result.models.select(["condition", "survival"]).to_pylist() == [
        {"condition": "B + X <-> Y", "survival": 0.4}
    ]
    assert conditions(result.paths) == ["B -> Y", "X -> Y"]


def test_sensitivity_skips_variants_that_leave_nothing_to_analyse():
    result = cnasql.sensitivity(RAW, "X", calibrate=["X > 4 [0..8]"], method="discover", points=3)
    assert [bool(reason) for reason in result.variants["skipped"].to_pylist()] == [True, False]
    assert len(cnasql.sensitivity(RAW, "Y", calibrate="X = fuzzy(1, 4, 9)").variants) == 12
