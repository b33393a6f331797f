import numpy as np
import pyarrow as pa
import pytest
from reference import Reference
from support import assert_same, conditions, in_lower_case, on_statement, random_table

import cnasql
from cnasql import CnaError
from cnasql.dataset.dataset import Dataset
from cnasql.settings.data import DataSettings
from cnasql.tally.choosing import tally_of


@pytest.mark.parametrize("seed", range(6))
def test_compression_keeps_every_sum_and_the_cut_data(seed, counting):
    rng = np.random.default_rng(seed)
    table = random_table(rng, "fuzzy", 4, 2500)
    if seed % 2:
        table = table.set_column(1, "B", [rng.random(2500)]).set_column(2, "C", [rng.integers(2, size=2500)])
    weights = rng.integers(1, 9, 2500) / 4 if seed > 2 else np.ones(2500)
    reference = Reference(table)
    with (
        Dataset(table.append_column("W", [weights]), counting=counting, weight="W") as dataset,
        dataset.cases(dataset.settings) as cases,
    ):
        tally, spelling = tally_of(cases), cases.vocabulary.spelling
        assert (len(tally.weights) if counting == "memory" else tally.rows) <= 3**4
        parts = [tuple(rng.choice(8, rng.integers(1, 4), replace=False).tolist()) for _ in range(30)]
        sets = rng.integers(30, size=(40, 3))
        sides = {literal: (scores >= 0.5) * 1.0 for literal, scores in reference.scores.items()}
        for counted, scores in [(tally, reference.scores), (tally.cut, reference.cut), (tally.sides, sides)]:
            mass, tp = counted.sums(parts, sets, True, [7])
            direct = np.array(
                [reference.membership([[spelling[x] for x in parts[i]] for i in row], scores) for row in sets]
            )
            assert mass == pytest.approx(direct @ weights, rel=1e-11, abs=1e-9)
            assert tp[:, 0] == pytest.approx(np.minimum(direct, scores[spelling[7]]) @ weights, rel=1e-11, abs=1e-9)


@pytest.mark.parametrize("decimals", [3, 4])
def test_many_distinct_fuzzy_rows_give_the_direct_sums(decimals):
    values = np.random.default_rng(decimals).beta(0.2, 0.1, (10, 9001)).round(decimals)
    (row,) = cnasql.evaluate(pa.table(list(values), names=list("ABCDEFGHIY")), "A*b + C + D <-> Y").to_pylist()
    x = np.max([np.minimum(values[0], 1 - values[1]), values[2], values[3]], axis=0)
    assert [row["tp"], row["tp"] + row["fp"]] == pytest.approx([np.minimum(x, values[9]).sum(), x.sum()], rel=1e-12)


def test_coherence_survives_compression(counting):
    table = random_table(np.random.default_rng(1), "fuzzy", 4, 3000)
    a, b, c, d = (table[name].to_numpy() for name in "ABCD")
    fits = 1 - abs(a - b), 1 - abs(np.maximum(b, c) - d)
    found = cnasql.evaluate(table, "(A <-> B)*(B + C <-> D)", counting=counting)
    assert found["coherence"][0].as_py() == pytest.approx(np.minimum(*fits).sum() / np.maximum(*fits).sum())


def test_perfect_fit_stays_perfect_when_compressed(counting):
    ideal = cnasql.simulate("A*b + C <-> Y", kind="fuzzy", rows=20_000)
    assert conditions(cnasql.cna(ideal, "Y", counting=counting).asf) == ["C + A*b <-> Y"]


def test_a_weight_is_a_number_of_copies():
    rng = np.random.default_rng(2)
    table, weights = random_table(rng, "multi-value"), rng.integers(0, 5000, 24) * (rng.random(24) < 0.8)
    copies = cnasql.cna(table.take(np.arange(24).repeat(weights)), "E=1", 0.8, 0.7)
    assert len(copies.asf)
    assert_same(cnasql.cna(table.append_column("N", [weights]), "E=1", 0.8, 0.7, weight="N").asf, copies.asf)


def test_fuzzy_and_multi_value_factors_mix(counting):
    rng = np.random.default_rng(3)
    size, score = rng.choice(["S", "M", "L"], 3000), rng.random(3000).round(2)
    table = pa.table(
        {
            "SIZE": size,
            "A": score,
            "B": rng.integers(2, size=3000),
            "Y": np.where(size == "L", 1, np.minimum(size == "M", 1 - score)),
        }
    )
    assert conditions(cnasql.cna(table, "Y", counting=counting).asf) == ["SIZE=L + a*SIZE=M <-> Y"]


def test_what_the_sample_does_not_show_is_still_found(counting):
    ones = np.arange(6000) % 2 * 1.0
    late = ones.copy()
    late[-1] = 0.25
    found = cnasql.evaluate(pa.table({"A": late, "Y": ones}), "A <-> Y", counting=counting)
    assert found["tp"][0].as_py() == pytest.approx(2999.25)
    late[-1] = 1.5
    with pytest.raises(CnaError, match=r"A has values from 0 to 1\.5"):
        cnasql.cna(pa.table({"A": late, "Y": ones}), counting=counting)
    late[-1] = np.nan
    with pytest.raises(CnaError, match=r"lack a value in: A \(1\)"):
        cnasql.cna(pa.table({"A": late, "Y": ones}), counting=counting)


def test_auto_spills_a_table_that_would_not_fit_and_memory_refuses_it():
    table = random_table(np.random.default_rng(4), "fuzzy", 16, 400_000)
    small = DataSettings.read({"memory_limit": "64MB"})
    with Dataset(table) as dataset, dataset.cases(dataset.settings) as roomy, dataset.cases(small) as tight:
        assert tally_of(tight).chunks.size > 0.1 * small.memory_limit
        assert tally_of(tight).masses == pytest.approx(tally_of(roomy).masses)
    with pytest.raises(CnaError, match="too many for the memory limit"):
        cnasql.cna(table, counting="memory", memory_limit="64MB")


def test_sql_counting_sends_batches_and_not_candidates():
    statements = []
    with on_statement(statements.append):
        found = cnasql.cna(random_table(np.random.default_rng(5), "crisp", 10, 40), "J", 0.9, 0.9, counting="sql")
    assert len(found.asf) > 10
    assert sum(text.startswith("SELECT") for text in statements) < 15


def test_the_holdout_is_seeded_and_splits_cases_not_configurations(counting):
    table = cnasql.simulate("A*b + C <-> Y", rows=20_000, noise=0.1)

    def held_out(table, seed):
        (row,) = cnasql.evaluate(table, "A*b + C <-> Y", holdout=0.3, seed=seed, counting=counting).to_pylist()
        return [row[name] for name in ("tp", "fp", "fn", "tn")]

    whole = cnasql.evaluate(table, "A*b + C <-> Y").to_pylist()[0]
    assert held_out(table, 1) == pytest.approx([0.3 * whole[name] for name in ("tp", "fp", "fn", "tn")], rel=0.15)
    assert (
        held_out(table, 1)
        == held_out(table.take(np.arange(20_000)[::-1]).select([3, 2, 1, 0]), 1)
        != held_out(table, 2)
    )

    result = cnasql.cna(table, "Y", 0.8, 0.8, holdout=0.3, seed=1, counting=counting)
    (training,), (check,) = result.asf.to_pylist(), result.holdout.to_pylist()
    assert [training["tp"] + check["tp"], training["tn"] + check["tn"]] == [whole["tp"], whole["tn"]]
    assert check["con_low"] < check["con"] < check["con_high"] < check["con_low"] + 0.05


def test_intervals_cover_the_true_value():
    rng, covered = np.random.default_rng(6), 0
    for _ in range(100):
        x = rng.integers(2, size=120)
        (row,) = cnasql.evaluate(
            pa.table({"X": x, "Y": x ^ (rng.random(120) < 0.2)}), "X <-> Y", intervals=True
        ).to_pylist()
        covered += row["scon_low"] <= 0.8 <= row["scon_high"]
    assert 88 <= covered <= 99


def test_groups_equal_separate_analyses_from_one_scan(counting):
    parts = {"north": "A*B <-> Y", "south": "A + C <-> Y", "west": "A*B <-> Y"}
    tables = [
        cnasql.simulate(truth, factors="A,B,C,Y").append_column("site", [[site] * 8]) for site, truth in parts.items()
    ]
    table = pa.concat_tables(part.replace_schema_metadata() for part in tables)
    result = cnasql.cna(table, "Y", by="site", counting=counting)
    assert {site: conditions(group.csf) for site, group in result.groups.items()} == {
        site: [truth] for site, truth in parts.items()
    }
    assert [(row["condition"], row["group"]) for row in result.comparison.to_pylist() if row["found"]] == [
        ("A*B <-> Y", "north"),
        ("A*B <-> Y", "west"),
        ("A + C <-> Y", "south"),
    ]
    assert result.asf["group"].to_pylist() == list(parts)
    assert "Which models hold where" in repr(result)
    assert counting == "sql" or result.about.usage.scans == 1


@pytest.mark.parametrize("function", [cnasql.cna, cnasql.robust, cnasql.discover])
def test_tiny_and_constant_groups_divide_by_nothing(function):
    table = pa.table(
        {"A": [1, 0, 1, 1, 0], "B": [0, 1, 2, 1, 0], "Y": [1, 0, 1, 1, 0], "year": [2020, 2020, 2021, 2021, 2022]}
    )
    result = function(table, "Y", by="year")
    assert list(result.groups) == ["2020", "2021", "2022"]
    assert not result.groups["2021"].best
    assert "2022" in repr(result)


@pytest.mark.parametrize("kind", ["crisp", "multi-value"])
def test_sql_counting_looks_ahead_to_save_scans(warehouse, kind):
    table = in_lower_case(random_table(np.random.default_rng(6), kind, 6, 3000))
    options = {"outcome": "f=1" if kind == "multi-value" else "f", "con": 0.85, "cov": 0.7}
    found = cnasql.cna(**warehouse.put(table), counting="sql", **options)
    assert len(found.asf)
    assert_same(found.asf, cnasql.cna(table, **options).asf)
    assert found.about.usage.scans <= 7
