from itertools import product

import numpy as np
import pyarrow as pa
import pytest
from support import CLINICS, DATA, assert_same, canonical, conditions

import cnasql


def flags(rows, names="ABCDEFG", share=0.5, seed=0):
    rng = np.random.default_rng(seed)
    return rng, {name: rng.random(rows) < share for name in names}


def first(columns, outcome="Y", **options):
    return cnasql.discover(pa.table(columns), outcome, **options).models.to_pylist()[0]


@pytest.mark.parametrize("kind", ["crisp", "fuzzy", "multi-value"])
def test_it_finds_the_whole_truth_in_large_data(kind, counting):
    truth = "A=0*B=1 + B=2*F=1 + C=1*D=1*E=0 <-> Y=1" if kind == "multi-value" else "A*b + B*F + C*D*e <-> Y"
    table = cnasql.simulate(truth, kind=kind, factors=7, rows=20_000, noise=0.08)
    result = cnasql.discover(table, truth.split()[-1], counting=counting)
    assert conditions(result.models) == [truth]
    assert min(result.paths["probability"].to_pylist()) > 0.99


def test_the_evidence_decides_how_long_and_how_many_the_paths_are():
    long = "A + B*c*D*E*f <-> Y"
    assert str(cnasql.discover(cnasql.simulate(long, factors=9, rows=4000, noise=0.05), "Y").best) == long
    grid = np.array(list(product((0, 1), repeat=9))).T.reshape(3, 3, -1)
    lines = [*grid, *grid.transpose(1, 0, 2), grid.diagonal().T, grid[::-1].diagonal().T]
    columns = {f"X{i}": row for i, row in enumerate(grid.reshape(9, -1))}
    assert first(columns | {"Y": np.any(np.all(lines, axis=1), axis=0)})["complexity"] == 24


def test_a_limit_that_binds_lowers_the_probability_and_is_named():
    table = cnasql.simulate("A + B*C*D*E <-> Y", factors=7, rows=2000, noise=0.05)
    result = cnasql.discover(table, "Y", maxstep=(3, 4, 10))
    model = result.models.to_pylist()[0]
    assert model["complexity"] <= 4
    assert model["probability"] < 0.01 < 0.99 < model["support"]
    assert "larger model" in result.notes[0]


def test_a_rare_strong_path_is_found_unless_the_evidence_is_capped():
    rng, x = flags(400_000, "AC")
    x["B"] = rng.random(400_000) < 0.001
    x["Y"] = (x["A"] | x["B"]) ^ (rng.random(400_000) < 0.1)
    assert first(x)["condition"] == "A + B <-> Y"
    assert first(x, max_cases=500)["condition"] == "A <-> Y"


def test_small_differences_are_left_out_however_significant():
    rng, x = flags(200_000)
    x["Y"] = rng.random(200_000) < np.where(x["A"] & x["B"], 0.9, 0.05 + 0.1 * x["C"])
    assert first(x)["condition"] == "A*B <-> Y"
    assert "not quite Boolean" in cnasql.discover(pa.table(x), "Y").notes[0]
    assert first(x, min_difference=0.05)["condition"] == "C + A*B <-> Y"


def test_tall_data_give_exact_counts_in_any_row_order():
    rng, x = flags(120_000, [f"X{i}" for i in range(30)], 0.25)
    truth = x["X1"] & x["X2"] | x["X3"] & x["X4"] & x["X5"] & ~x["X6"]
    x["Y"] = truth & (rng.random(120_000) < 0.8) | (rng.random(120_000) < 0.01)
    order = np.argsort(x["Y"])
    for model in first(x), first({name: row[order] for name, row in x.items()}):
        assert model["condition"] == "X1*X2 + X3*X4*X5*x6 <-> Y"
        assert (model["tp"], model["fp"]) == ((truth & x["Y"]).sum(), (truth & ~x["Y"]).sum())


def test_tall_data_are_thinned_in_the_engine():
    rng, x = flags(20_000, [f"X{i}" for i in range(16)])
    x["Y"] = x["X1"] & ~x["X2"] ^ (rng.random(20_000) < 0.1)
    assert_same(*(cnasql.discover(pa.table(x), "Y", counting=way).paths.select([1, 4, 5]) for way in ("sql", "memory")))


def test_each_path_has_its_rate_and_the_text_says_what_is_left():
    rng, x = flags(6000)
    fires = rng.random((3, 6000)) < np.array([[0.95], [0.4], [0.05]])
    x["Y"] = x["A"] & x["B"] & fires[0] | x["C"] & x["D"] & fires[1] | fires[2]
    result = cnasql.discover(pa.table(x), "Y")
    assert str(result.best) == "A*B + C*D <-> Y"
    rates = dict(zip(*result.paths.select(["path", "rate"]).to_pydict().values(), strict=True))
    assert (rates["A*B"], rates["C*D"]) == pytest.approx((0.95, 0.43), abs=0.04)
    assert "C*D alone goes with Y in only" in str(result)
    assert "No path covers" in str(result)


def test_with_an_unmeasured_cause_it_claims_nothing_false():
    truth = "A*B + C*H + D*e*h <-> Y"
    for seed in range(5):
        table = cnasql.simulate(truth, rows=400, noise=0.03, seed=seed).drop_columns("H")
        assert cnasql.is_submodel(cnasql.discover(table, "Y").best, truth)


def test_support_means_part_of_the_truth_for_models_paths_and_literals():
    result = cnasql.discover(cnasql.simulate("A*B + C*d <-> Y", factors=8, rows=40, noise=0.1), "Y")
    support = dict(zip(*result.paths.select(["path", "support"]).to_pydict().values(), strict=True))
    for model in result.models.to_pylist():
        assert model["probability"] <= model["support"]
        assert all(support[path] >= model["support"] - 1e-9 for path in model["condition"][:-6].split(" + "))
    assert all(row["probability"] <= row["support"] + 1e-9 for row in result.paths.to_pylist())


@pytest.mark.parametrize("kind", ["crisp", "fuzzy", "raw"])
def test_it_seldom_finds_a_model_in_noise(kind):
    rng, found = np.random.default_rng(1), 0
    for rows in [40] * 22 + [3000] * 2:
        values = rng.random((6, rows))
        columns = {"crisp": values < 0.5, "fuzzy": values, "raw": [*values[:5] * 100, values[5] < 0.5]}[kind]
        found += bool(cnasql.discover(pa.table(list(columns), names=list("ABCDEY")), "Y").best)
    assert found <= 2


def test_sampling_weights_count_as_their_effective_cases():
    rng, x = flags(200)
    noise = x | {"Y": rng.random(200) < 0.5, "W": rng.lognormal(9, 0.5, 200)}
    assert cnasql.discover(pa.table(noise), "Y", weight="W").best is None
    x["Y"] = x["A"] & x["B"] ^ (rng.random(200) < 0.05)
    weighed, plain = first(x | {"W": np.full(200, 1 / 200)}, weight="W"), first(x)
    assert weighed["condition"] == plain["condition"] == "A*B <-> Y"
    assert weighed["evidence"] == pytest.approx(plain["evidence"], rel=1e-3)


def test_it_learns_cuts_intervals_and_any_level_but_one():
    rng = np.random.default_rng(0)
    age, tenure, region = rng.integers(18, 80, 4000), rng.integers(0, 70, 4000), rng.choice(list("NESW"), 4000)
    outcome = ((age > 30) & (age <= 50) | (tenure <= 12) & (region != "W")) ^ (rng.random(4000) < 0.05)
    found = cnasql.discover(pa.table({"age": age, "tenure": tenure, "region": region, "Y": outcome}), "Y")
    assert all(part in str(found.best) for part in ("30 < age <= 50", "tenure <= 12", "region!=W"))
    assert found.best.complexity == 4


def test_a_respelling_is_no_rival():
    assert not any("!=" in text for text in conditions(cnasql.discover(DATA / "schools.csv", "improved", 9).models)[:2])


def test_presence_only():
    _, x = flags(500, ["Q1", "Q2", "Q3", "B"])
    x["Y"] = x["Q1"] & ~x["B"] | ~x["Q2"] & x["Q3"]
    assert first(x)["condition"] == "b*Q1 + q2*Q3 <-> Y"
    for chosen in ("Q*", "Q1..Q3", ["q2"]):
        assert first(x, presence_only=chosen)["condition"] == "Q3 + b*Q1 <-> Y"
    with pytest.raises(cnasql.CnaError, match=r"presence_only.*No factor matches"):
        first(x, presence_only="Z*")


def test_it_honours_the_search_options():
    table = cnasql.simulate("(A + B <-> C)*(C*D <-> E)", rows=500)
    assert conditions(cnasql.discover(table, "E", exclude="C -> E").models)[0] == "A*D + B*D <-> E"
    assert conditions(cnasql.discover(table, ["C", "E"], ordering="E < C").asf)[-1] == "A*D + B*D <-> E"
    assert max(cnasql.discover(table, "E", maxstep=(1, 1, 1)).models["complexity"].to_pylist()) == 1
    assert len(cnasql.discover(CLINICS, "ADOPTED", top=1).models) == 1
    assert_same(cnasql.discover(CLINICS, "ADOPTED", counting="sql").models, cnasql.discover(CLINICS, "ADOPTED").models)


def test_it_finds_both_outcomes_of_a_small_ideal_chain():
    assert str(cnasql.discover(DATA / "chain.csv").best) == "(C + A*b <-> D)*(B*e + D*E <-> F)"


@pytest.mark.parametrize(("link", "second"), [("M", "D*M + E"), ("A", "A*D + E")])
def test_it_tells_a_chain_from_a_common_cause_among_many_factors(link, second):
    rng, x = flags(600, [*"ABCDE", *(f"X{i}" for i in range(20))])
    x["M"] = (x["A"] & x["B"] | x["C"]) ^ (rng.random(600) < 0.05)
    x["Y"] = (x[link] & x["D"] | x["E"]) ^ (rng.random(600) < 0.05)
    assert canonical(first(x, None)["condition"]) == canonical(f"(A*B + C <-> M)*({second} <-> Y)")


def test_it_says_when_directions_tie():
    rng, x = flags(400, "ABC")
    x["D"] = x["A"] ^ (rng.random(400) < 0.05)
    result = cnasql.discover(pa.table(x))
    assert set(conditions(result.models)[:2]) == {"A <-> D", "D <-> A"}
    assert max(result.models["support"].to_pylist()) < 0.75
    assert "direction is a tie" in result.notes[0]
    ordered = cnasql.discover(pa.table(x), ordering="A < D")
    assert (str(ordered.best), ordered.notes) == ("A <-> D", ())


def test_a_crisp_factor_beside_levels_is_an_outcome_once():
    assert cnasql.discover(DATA / "schools.csv").models["outcome"].to_pylist()[0] == "improved=yes"


def test_copies_of_cases_are_discounted():
    rng, x = flags(120, "ABCDEFGH")
    x["Y"] = (x["A"] & x["B"] | x["C"]) ^ (rng.random(120) < 0.1)
    result = cnasql.discover(pa.table({name: np.repeat(row, 8) for name, row in x.items()}), "Y")
    assert cnasql.is_submodel(result.best, "A*B + C <-> Y")
    assert "clusters or copies" in result.notes[0]
