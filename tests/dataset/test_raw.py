"""Raw numbers, text answers and blanks, taken as they are."""

import numpy as np
import pyarrow as pa
import pytest
from customers import TRUTH, customers

import cnasql
from cnasql import CnaError, Model
from cnasql.factors.cuts import roundest
from cnasql.output.showing import document
from cnasql.settings.data import DataSettings


def header(result):
    return dict(document(result, 0).header)


def counts(table):
    return table.select(["tp", "fp", "fn", "tn"]).to_pylist()[0]


def test_discover_finds_round_cuts_a_range_and_an_excluded_level():
    result = cnasql.discover(pa.table(customers()), "churned")
    assert result.best == Model.parse(TRUTH) == Model.parse(str(result.best))
    assert "30 < age <= 50" in str(result.best)


def test_the_header_lists_blanks_and_what_is_left_out():
    data = customers(400)
    data["churned"][:7] = [None] * 7
    data["joined"] = np.arange(400).astype("datetime64[D]")
    data["remark"] = [f"remark {i % 300}" for i in range(400)]
    data["account"] = np.random.default_rng(0).permutation(1000)[:400] + 5000
    lines = header(cnasql.discover(pa.table(data), "churned"))
    assert "393 cases; 7 rows without an outcome left out" in lines["Data"]
    assert f"age ({data['age'][7:].count(None)})" in lines["Blanks"]
    assert all(f"{name} (" in lines["Left out"] for name in ("joined", "remark", "account"))


def test_the_order_of_rows_does_not_matter():
    table = pa.table(customers(600))
    shuffled = table.take(np.random.default_rng(1).permutation(600))
    assert cnasql.discover(table, "churned").models.equals(cnasql.discover(shuffled, "churned").models)


def test_a_printed_model_has_the_same_counts_everywhere(counting):
    table = pa.table(customers(800))
    result = cnasql.discover(table, "churned")
    for formula in (result.best, str(result.best)):
        assert counts(cnasql.evaluate(table, formula, counting=counting)) == counts(result.models)
        verdicts = cnasql.cases(table, formula)["verdict"].to_pylist()
        assert verdicts.count("covered") == counts(result.models)["tp"]
        assert len(cnasql.paths(table, formula)) == len(result.best.paths)
        assert "tenure" in cnasql.graph(formula).svg


BLANKS = pa.table(
    {
        "A": [1, 1, 0, None, 0, 1],
        "F": [0.9, None, 0.2, 0.4, 0.1, 0.8],
        "Z": [None, 1, 0, 0, 1, 1],
        "Y": [1, 1, 0, 1, 0, None],
    }
)


def test_a_blank_makes_neither_presence_nor_absence_true(counting):
    found = cnasql.evaluate(BLANKS, ["A <-> Y", "a <-> Y", "F <-> Y", "f <-> Y"], missing="absent", counting=counting)
    assert found["tp"].to_pylist() == pytest.approx([2, 0, 1.3, 0.7])
    assert found["fp"].to_pylist() == pytest.approx([0, 2, 0.3, 1.7])


def test_standard_cna_refuses_blanks_unless_told(counting):
    with pytest.raises(CnaError, match='missing="absent"'):
        cnasql.cna(BLANKS, "Y")
    result = cnasql.cna(BLANKS, "Y", cov=0.6, factors="A,Z", missing="absent", measures="standard", counting=counting)
    assert "A <-> Y" in result.asf["condition"].to_pylist()


def test_only_a_model_s_own_factors_drop_cases():
    assert sum(counts(cnasql.evaluate(BLANKS, "A <-> Y")).values()) == 4
    assert len(cnasql.cases(BLANKS.slice(0, 3), "A <-> Y")) == 3
    with pytest.raises(CnaError, match=r"lack a value in: A \(1\), Y \(1\)\."):
        cnasql.paths(BLANKS, "A <-> Y", missing="refuse")


def test_ordered_answers_are_cut_by_their_scale():
    rng = np.random.default_rng(0)
    scale = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree", "Don't know"]
    steps, grade = rng.integers(6, size=300), rng.integers(5, size=300)
    table = {"q": np.take(scale, steps), "grade": np.take(list("xbdac"), grade)}
    table["Y"] = (np.isin(steps, [3, 4]) & (grade < 3)).astype(int)
    best = cnasql.discover(pa.table(table), "Y", calibrate="grade = order(x, b, d, a, c)").best
    assert str(best) == "(grade < a)*(q >= Agree) <-> Y=1"


def test_pandas_intervals_keep_their_order():
    pd = pytest.importorskip("pandas")
    x = np.random.default_rng(0).uniform(0, 120, 400)
    frame = pd.DataFrame({"band": pd.cut(x, [0, 5, 20, 50, 100, 120]), "Y": x > 20})
    best = cnasql.discover(frame, "Y").best
    assert str(best) == 'band >= "(20, 50]" <-> Y=1'
    assert best.predict(frame)["prediction"].to_pylist() == (x > 20).tolist()


def test_an_outcome_may_be_a_comparison():
    data = customers(300)
    data["spend"] = [150 + 100 * churned + i % 40 for i, churned in enumerate(data.pop("churned"))]
    assert cnasql.discover(pa.table(data), "spend >= 200").best.outcomes == ("spend >= 200",)
    with pytest.raises(CnaError, match="spend has"):
        cnasql.discover(pa.table(data), "spend")


def test_shares_beside_raw_numbers_are_cut_too():
    rng = np.random.default_rng(0)
    share = rng.uniform(0, 1, 500)
    table = pa.table({"share": share, "size": rng.normal(50, 9, 500), "Y": share > 0.2})
    assert str(cnasql.discover(table, "Y").best) == "share > 0.2 <-> Y"


def test_a_dataset_is_not_scanned_again():
    clean = pa.table({name: values for name, values in customers(300).items() if name in ("region", "plan", "churned")})
    with cnasql.Dataset(clean) as dataset:
        assert cnasql.cna(dataset, "churned", con=0.7, cov=0.3).about.usage.scans == 0
        assert cnasql.discover(dataset, "churned").about.usage.scans == 0
        cnasql.evaluate(dataset, "region!=West <-> churned")
        assert len(dataset._prepared) == 1
    with cnasql.Dataset(pa.table(customers(300))) as dataset:
        best = cnasql.discover(dataset, "churned").best
        assert cnasql.discover(dataset, "churned").about.usage.scans == 0
        cnasql.evaluate(dataset, best)
        assert len(dataset._prepared) == 1


@pytest.mark.parametrize(
    ("low", "end", "expected"),
    [
        (47, 53, 50),
        (12, 13, 12),
        (-3, 9, 0),
        (0.0123, 0.0161, 0.015),
        (-19.2, -14, -15),
        (0.3, 0.31, 0.3),
        (41, 50, 45),
    ],
)
def test_the_roundest_number(low, end, expected):
    assert roundest(low, end).value == expected


def test_hold_out_anchors_and_cuts_come_from_the_training_part():
    rng = np.random.default_rng(0)
    x = rng.permutation(200) + 0.5
    table = pa.table({"case": [f"c{value}" for value in x], "X": x, "Y": x > 100})
    result = cnasql.cna(table, "Y", con=0.8, cov=0.8, calibrate="X > mean", holdout=0.4, seed=3)
    (rule,) = result.best.calibration
    # Each formula picks one value of X, so its count tells whether that case was held out.
    probes = [f"{value - 0.5} < X <= {value + 0.5} <-> Y" for value in x]
    held = cnasql.evaluate(table, probes[:120], holdout=0.4, seed=3).to_pylist()
    held += cnasql.evaluate(table, probes[120:], holdout=0.4, seed=3).to_pylist()
    training = x[[row["tp"] + row["fp"] == 0 for row in held]]
    assert len(training) == result.cases
    assert float(rule.removeprefix("X > ")) == pytest.approx(training.mean())
    assert counts(cnasql.evaluate(table, result.best, holdout=0.4, seed=3)) == counts(result.holdout)


@pytest.mark.parametrize("method", [cnasql.cna, cnasql.robust, cnasql.discover])
def test_folds_partition_the_cases_and_count_the_paths(method):
    options = {"con": 0.8, "cov": 0.8} if method is cnasql.cna else {}
    result = method("data/clinics.csv", "ADOPTED", folds=4, **options)
    assert sum(result.folds["cases"].to_pylist()) == 80
    first = [text for text in result.folds["condition"].to_pylist() if text]
    for row in result.recurrence.to_pylist():
        assert row["folds"] == sum(row["path"] in Model.parse(text).paths for text in first)
    assert "How often each path recurs" in result.text()


def test_folds_on_raw_columns():
    result = cnasql.discover(pa.table(customers(900)), "churned", folds=3)
    assert min(result.folds["balanced_accuracy"].to_pylist()) > 0.9
    assert result.recurrence.select(["folds", "in_best"]).to_pylist()[:2] == [{"folds": 3, "in_best": True}] * 2
    with pytest.raises(CnaError, match="too few cases for 50 folds"):
        cnasql.cna("data/chain.csv", "D", folds=50)


def test_a_tall_table_is_read_only_for_a_formula_s_own_factors():
    values = np.random.default_rng(0).integers(2, size=(20, 70_000))
    table = pa.table(list(values), names=[*(f"X{i}" for i in range(19)), "other"])
    with cnasql.Dataset.unread(table, DataSettings()) as dataset:
        found = cnasql.evaluate(dataset, "X1*!X2 <-> X3")
        assert found["condition"].to_pylist() == ["X1*!X2 <-> X3"]
        assert counts(found)["tp"] == (values[1] & ~values[2] & values[3]).sum()
        assert len(dataset._prepared[0].population.factors) == 3
        assert len(cnasql.diagnose(dataset, "X3")) == 20


def test_dates_and_comments_are_left_out():
    days = [f"2020-01-{i % 9 + 1:02}" for i in range(90)]
    comments = ["Short of staff", None, "New lead hired"] * 30
    table = pa.table({"day": days, "Any comments?": comments, "A": np.arange(90) % 2, "Y": np.arange(90) % 2})
    assert header(cnasql.discover(table, "Y"))["Left out"] == "day (holds dates), Any comments? (holds free text)"


def test_a_table_of_counts_has_measurements_and_no_ids():
    ages = np.delete(np.arange(18, 80), 3)
    table = pa.table({"age": ages, "n": np.full(len(ages), 9), "Y": ages > 40})
    assert str(cnasql.discover(table, "Y", weight="n").best) == "age > 40 <-> Y"
