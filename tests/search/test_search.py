import numpy as np
import pyarrow as pa
import pytest
from reference import Reference, measure
from support import CLINICS, CLINICS_TRUTH, DATA, assert_same, canonical, conditions, random_table

import cnasql
from cnasql.measures import NECESSITY, SUFFICIENCY
from cnasql.tally.memory import MemoryTally

KINDS = ["crisp", "fuzzy", "multi-value"]


def random_settings(rng):
    pair = (str(rng.choice(list(SUFFICIENCY))), str(rng.choice(list(NECESSITY))))
    maxstep = (int(rng.integers(2, 4)), int(rng.integers(2, 5)), int(rng.integers(4, 11)))
    con, cov = (float(value) for value in rng.choice([0.6, 0.7, 0.75, 0.8, 0.9, 1], 2))
    return {"con": con, "cov": cov, "measures": pair, "maxstep": maxstep}


@pytest.mark.parametrize("seed", range(90))
def test_the_pruned_search_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    kind = KINDS[seed % 3]
    table, settings = random_table(rng, kind, 4 if kind == "multi-value" else 5), random_settings(rng)
    reference, (con, cov, pair, maxstep) = Reference(table), settings.values()
    outcome = reference.values[table.column_names[-1]][seed % 2]
    result = cnasql.cna(table, outcome, **settings)

    expected = {frozenset([(frozenset([path]), outcome)]) for path in reference.msc(outcome, con, pair, maxstep)}
    assert set(map(canonical, conditions(result.msc))) == expected
    assert set(map(canonical, conditions(result.asf))) == {
        frozenset([asf]) for asf in reference.asf(outcome, con, cov, pair, maxstep)
    }
    for row in result.asf.to_pylist():
        ((condition, _),) = canonical(row["condition"])
        scores = [measure(name, reference.membership(condition), reference.scores[outcome]) for name in pair]
        assert [row["con"], row["cov"]] == pytest.approx(scores)


@pytest.mark.parametrize("seed", range(24))
def test_chains_equal_brute_force(seed):
    table = random_table(np.random.default_rng(seed), KINDS[seed % 2], 4, 10)
    reference, settings = Reference(table), (0.8, 0.8, ("scon", "scov"), (2, 3, 5))
    expected = reference.csf([reference.asf(outcome, *settings) for outcome in table.column_names])
    result = cnasql.cna(table, con=0.8, cov=0.8, measures="standard", maxstep=(2, 3, 5))
    assert set(map(canonical, conditions(result.csf))) == expected


@pytest.mark.parametrize("seed", range(18))
def test_both_tallies_agree(seed):
    rng = np.random.default_rng(100 + seed)
    table, settings = (
        random_table(rng, KINDS[seed % 3], 4),
        random_settings(rng) | {"details": True, "max_combinations": 30},
    )
    if seed % 2:
        table, settings["weight"] = table.append_column("W", [rng.integers(1, 900, 24) / (1 + seed % 4 // 2)]), "W"
    in_memory, in_sql = (cnasql.cna(table, counting=counting, **settings) for counting in ("memory", "sql"))
    for name in in_memory.names:
        assert_same(in_sql.table(name), in_memory.table(name))


@pytest.mark.parametrize("seed", range(4))
def test_small_batches_and_separate_truth_tables_change_nothing(seed, monkeypatch):
    table, settings = (
        random_table(np.random.default_rng(seed), "crisp", 8, 30),
        {"con": 0.8, "cov": 0.9, "max_combinations": 300},
    )
    expected = cnasql.cna(table, ["G", "H"], **settings)
    assert len(expected.csf) > 1
    monkeypatch.setattr(MemoryTally, "batch", 1)
    monkeypatch.setattr("cnasql.search.csf.SHARED_SPACE", 0)
    monkeypatch.setattr("cnasql.search.redundancy._literal_tables", lambda *_: None)
    assert_same(cnasql.cna(table, ["G", "H"], **settings).csf, expected.csf)


def test_the_examples_give_their_truths(counting):
    assert CLINICS_TRUTH in conditions(cnasql.cna(CLINICS, "ADOPTED", 0.85, 0.85, counting=counting).asf)
    assert "(C + A*b <-> D)*(B*e + D*E <-> F)" in conditions(cnasql.cna(DATA / "chain.csv", counting=counting).csf)
    found = cnasql.cna(DATA / "schools.csv", "improved", 0.9, 0.9, counting=counting)
    assert "size=small + area=city*tutoring=yes <-> improved=yes" in conditions(found.asf)


def test_auto_measures_depend_on_the_kind():
    rng = np.random.default_rng(0)
    pairs = [cnasql.cna(random_table(rng, kind)).question.measures for kind in KINDS]
    assert pairs == [("PAcon", "PACcov"), ("scon", "scov"), ("PAcon", "PACcov")]


def test_ordering_strictness_and_exclusions():
    chain = cnasql.simulate("(A + B <-> C)*(C + D <-> E)")

    def models(**options):
        return set(conditions(cnasql.cna(chain, **options).asf))

    assert models() == {"A + B <-> C", "C + D <-> E", "A + B + D <-> E"}
    assert models(ordering="C, E", strict=True) == {"A + B <-> C", "A + B + D <-> E"}
    assert models(ordering=[["C"], ["E"]], strict=True) == models()
    assert models(exclude="A -> E, C") == {"C + D <-> E"}
    assert models(outcome="e", exclude=["c -> e"]) == {"a*b*d <-> e"}


def test_con_msc_binds_single_paths_only():
    strict = cnasql.cna(CLINICS, "ADOPTED", 0.7, 0.7, con_msc=0.9)
    assert conditions(strict.msc) == conditions(cnasql.msc(CLINICS, "ADOPTED", 0.9))
    assert len(strict.asf)


def test_acyclic_only_drops_cycles():
    table = random_table(np.random.default_rng(2), "fuzzy", 5, 12)
    every, acyclic = (
        cnasql.cna(table, con=0.8, cov=0.8, details=True, max_combinations=500, acyclic_only=flag).csf
        for flag in (False, True)
    )
    assert any(every["cyclic"].to_pylist())
    assert len(acyclic) and not any(acyclic["cyclic"].to_pylist())


def test_functional_minimality():
    found = cnasql.cna(cnasql.simulate("(A + B <-> E1)*(A*b + A*C <-> E2)"), measures="standard", details=True).csf
    assert [len(found), sum(found["fm_structural"].to_pylist()), sum(found["fm_empirical"].to_pylist())] == [4, 3, 2]


def test_a_score_of_one_half_is_present_and_so_is_its_negation():
    table = pa.table({"A": [0.1, 0.9], "Y": [0.5, 0.9]})
    assert conditions(cnasql.cna(table, "y", 0.5, 0.5).asf) == ["a <-> y"]
    assert conditions(cnasql.cna(table, "y", 0.5, 0.5, border="down").asf) == []
    assert conditions(cnasql.cna(table, "Y", 0.5, 0.5, cutoff=0.7).asf) == ["A <-> Y"]


def test_a_bare_name_excludes_every_level_of_its_factor():
    options = {"outcome": "improved", "con": 0.7}
    assert any("size=" in text for text in conditions(cnasql.msc(DATA / "schools.csv", **options)))
    found = conditions(cnasql.msc(DATA / "schools.csv", exclude="size -> improved", **options))
    assert found
    assert not any("size=" in text for text in found)


@pytest.mark.parametrize("kind", KINDS)
def test_row_and_column_order_do_not_matter(kind):
    rng = np.random.default_rng(5)
    table = random_table(rng, kind, 5, 40)
    shuffled = table.take(rng.permutation(40)).select([3, 0, 4, 2, 1])
    outcome = "E=1" if kind == "multi-value" else "E"
    assert_same(cnasql.cna(shuffled, con=0.8, cov=0.8).csf, cnasql.cna(table, con=0.8, cov=0.8).csf)
    for function in (cnasql.robust, cnasql.discover):
        assert_same(function(shuffled, outcome).models, function(table, outcome).models)
