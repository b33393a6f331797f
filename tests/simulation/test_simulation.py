from xml.etree import ElementTree

import duckdb
import numpy as np
import pyarrow.parquet
import pytest
from support import canonical, conditions

import cnasql
from cnasql import CnaError
from cnasql.formulas.values import complexity
from cnasql.studies import designs

KINDS = ["crisp", "fuzzy", "multi-value"]


def truth_of(table):
    return table.schema.metadata[b"truth"].decode()


@pytest.mark.parametrize("ratio", [None, 0.02, 0.1, 0.5, 0.9, 0.98])
@pytest.mark.parametrize("kind", KINDS)
def test_ideal_data_give_back_their_truth_at_any_imbalance(kind, ratio):
    for seed in range(3):
        table = cnasql.simulate(factors=5, kind=kind, ratio=ratio, seed=seed)
        truth = truth_of(table)
        outcome = truth.split()[-1]
        assert cnasql.against_truth(table, truth).select(["noise", "fragmentation"]).to_pylist() == [
            {"noise": 0, "fragmentation": 0}
        ]
        assert canonical(truth) in map(canonical, conditions(cnasql.cna(table, outcome).asf))
        if ratio and kind != "multi-value":
            assert cnasql.diagnose(table)["membership_ratio"][-1].as_py() == pytest.approx(ratio, abs=0.03)


@pytest.mark.parametrize("kind", KINDS)
def test_noise_size_and_seed(kind, counting):
    table = cnasql.simulate(kind=kind, outcomes=2, rows=2000, noise=0.15, seed=3)
    assert len(table) == 2000
    assert cnasql.against_truth(table, truth_of(table), counting=counting)["noise"][0].as_py() == pytest.approx(
        0.15, abs=0.003
    )
    assert table.equals(cnasql.simulate(kind=kind, outcomes=2, rows=2000, noise=0.15, seed=3))
    assert not table.equals(cnasql.simulate(kind=kind, outcomes=2, rows=2000, noise=0.15, seed=4))


def test_fragmentation_and_a_target_ratio_together():
    truth = "A*b + C <-> Y"
    assert (
        cnasql.against_truth(cnasql.simulate(truth, factors=6, fragmentation=0.25, rows=500), truth)["fragmentation"][
            0
        ].as_py()
        == 0.25
    )
    table = cnasql.simulate(truth, factors=6, rows=1000, noise=0.1, ratio=0.8, ratio_of="C")
    assert table["C"].to_numpy().mean() == 0.8
    assert cnasql.against_truth(table, truth)["noise"][0].as_py() == 0.1


def test_files_are_written_in_batches(tmp_path, monkeypatch):
    monkeypatch.setattr("cnasql.simulation.generating.BATCH_CELLS", 1)
    expected = cnasql.simulate(rows=3500, noise=0.1)
    for name in ("out.parquet", "out.duckdb", "out.csv", "out.xlsx"):
        cnasql.simulate(rows=3500, noise=0.1, output=tmp_path / name)
        assert cnasql.configurations(tmp_path / name).equals(cnasql.configurations(expected))
    assert pyarrow.parquet.ParquetFile(tmp_path / "out.parquet").num_row_groups == 4
    with pytest.raises(CnaError, match="never replaces"):
        cnasql.simulate(output=tmp_path / "out.duckdb")


@pytest.mark.parametrize(
    ("models", "expected"),
    [
        (["A*C", "A + D"], (True, 0.4, 0.4, True, False)),
        (["A + C"], (False, 0.2, 0, False, False)),
        (["A*C + A*D", "D"], (True, 0.6, 0.2, True, False)),
        (["D + a*c + A*C"], (True, 1, 1, True, True)),
        ([], (False, 0, 0, True, False)),
    ],
)
def test_scores_against_a_truth(models, expected):
    (row,) = cnasql.score_models([f"{model} <-> B" for model in models], "A*C + a*c + D <-> B").to_pylist()
    assert tuple(row[name] for name in ("correct", "complete", "complete_correct", "error_free", "exact")) == expected
    assert (row["ambiguity"], row["empty"]) == (len(models), not models)


def test_the_measures_design_has_the_published_characteristics():
    firsts = [next(designs.measures(np.random.default_rng(seed), "crisp", "outcome")) for seed in range(1200)]
    assert np.mean([complexity(sample.world.truth) for sample in firsts]) == pytest.approx(4.37, abs=0.3)
    assert np.mean([sample.world.errors(sample.values).mean() for sample in firsts]) == pytest.approx(0.16, abs=0.02)
    assert np.mean([len(sample.values["A"]) for sample in firsts]) == pytest.approx(597, rel=0.12)


def test_a_study_resumes_and_does_not_depend_on_the_workers(tmp_path):
    store, options = tmp_path / "trials.duckdb", {"measures": ["standard", "ccon,ccov"], "method": "both", "seed": 2}
    cnasql.study("measures", truths=2, workers=1, store=store, **options)
    resumed = cnasql.study("measures", truths=6, workers=2, store=store, figure=tmp_path / "figure.svg", **options)
    assert "2 truths were there already" in repr(resumed)
    assert resumed.trials.equals(cnasql.study("measures", truths=6, workers=1, **options).trials)
    assert resumed.summary["analysis"].to_pylist() == ["A", "ccon,ccov", "discover"]
    assert resumed.summary["published_overall"].to_pylist() == [pytest.approx(0.456, abs=0.001), None, None]
    assert "published" in "".join(ElementTree.parse(tmp_path / "figure.svg").getroot().itertext())


@pytest.mark.parametrize(
    ("design", "options", "trials"),
    [
        ("imbalance", {}, 2 * 108),
        ("imbalance", {"kind": "crisp", "measures": "PAcon,PACcov"}, 2 * 108),
        ("measures", {"kind": "multi-value", "measures": "standard", "errors": "causes"}, 9),
        ("measures", {"kind": "fuzzy", "method": "discover", "errors": "one-sided"}, 9),
        ("measures", {"method": "discover", "errors": "omitted"}, 9),
        ("noise", {}, 16),
    ],
)
def test_the_other_designs(design, options, trials, tmp_path):
    assert len(cnasql.study(design, truths=1, workers=1, figure=tmp_path / "figure.png", **options).trials) == trials


def test_a_study_never_writes_to_another_database(tmp_path):
    with duckdb.connect(path := tmp_path / "mine.duckdb") as connection:
        connection.execute("CREATE TABLE trials (i INT)")
    before = path.read_bytes()
    with pytest.raises(CnaError, match="not a study file"):
        cnasql.study("measures", truths=1, store=path)
    assert path.read_bytes() == before


def test_a_study_file_of_format_1_opens_whole(tmp_path):
    plan = '{"design": "measures", "seed": 0, "kind": "crisp", "errors": "outcome", "analyses": [["discover", null]], '
    with duckdb.connect(path := tmp_path / "old.duckdb") as connection:
        connection.execute(f"""
            CREATE TABLE cnasql_study AS SELECT 1 AS format;
            CREATE TABLE trials AS SELECT '{plan}"max_models": 150}}' AS plan, 'discover' AS analysis, 0 AS truth,
              '' AS setting, 'outcome' AS leg, 0.5::DOUBLE AS level, 4 AS truth_complexity, 99 AS "rows",
              0.1::DOUBLE AS noise, 0.2::DOUBLE AS fragmentation, true AS correct, 0.75::DOUBLE AS complete,
              0.5::DOUBLE AS complete_correct, true AS error_free, false AS empty, 2 AS ambiguity, false AS exact,
              true AS first_correct, 0.5::DOUBLE AS first_complete
        """)
    options = {"truths": 1, "method": "discover", "store": path}
    assert cnasql.study("measures", old_trials=True, **options).summary["overall"].to_pylist() == [0.75]
    assert cnasql.study("measures", **options).recomputed == 1
    with duckdb.connect(path) as connection:
        assert connection.sql("SELECT \"rows\", complete FROM trials WHERE producer = 'unknown'").fetchall() == [
            (99, 0.75)
        ]
