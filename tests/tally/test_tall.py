"""Packed chunks, the compiled kernel, regrouping and the sieve, each against plain arrays summed directly."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
from support import CLINICS, assert_same, in_lower_case, random_table

import cnasql
from cnasql.dataset import grouping
from cnasql.dataset.chunks import Chunks, pack_rows
from cnasql.errors import TooLarge
from cnasql.factors.compiling import Cut
from cnasql.factors.vocabulary import Factor, Vocabulary
from cnasql.formulas.values import Asf
from cnasql.search.asf import find_asf
from cnasql.search.grid import grid_of
from cnasql.search.msc import find_msc
from cnasql.search.problem import pose
from cnasql.settings.search import SearchSettings
from cnasql.tally import sieve, tall, vectors
from cnasql.tally.budget import work_budget
from cnasql.tally.kernels import spans
from cnasql.tally.memory import MemoryTally
from cnasql.tally.sampling import sum_bounds
from cnasql.tally.tall import TallTally

WEIGHTS = {
    "none": lambda rng, rows: np.ones(rows),
    "counts": lambda rng, rows: rng.geometric(0.4, rows).astype(float),
    "skewed": lambda rng, rows: rng.lognormal(0, 2.5, rows),
}


def packed(vocabulary, values, weights, rows=1000, memory=10**9):
    pieces = (
        chunk
        for some in spans(len(weights), rows)
        for chunk in pack_rows({name: column[some] for name, column in values.items()}, weights[some])
    )
    return TallTally(vocabulary, Chunks(pieces, memory), Cut())


def mixed(rng, kind, rows):
    """Crisp factors, some with unknown values, one of many levels and, unless `kind` is "levels", two of scores."""
    factors = [Factor.numbered(name, [0, 1]) for name in "AY"]
    factors.append(Factor("B", "crisp", ("0", "1"), ((0,), (1,)), incomplete=True))
    factors.append(Factor("C", "multi-value", tuple("012345"), tuple((i,) for i in range(6)), incomplete=True))
    values = {
        name: rng.integers(codes, size=rows).astype("u1") for name, codes in zip("AYBC", (2, 2, 3, 7), strict=True)
    }
    if kind != "levels":
        factors += [Factor("D", "fuzzy"), Factor("E", "fuzzy", incomplete=kind == "scores")]
        values |= {name: rng.integers(11, size=rows) / 10 for name in "DE"}
    if kind == "scores":
        values["E"] = np.where(rng.random(rows) < 0.1, np.nan, rng.random(rows))
    return Vocabulary(factors, raw=True), values


@pytest.fixture(params=["numpy", "compiled"])
def kernel(request, monkeypatch):
    monkeypatch.setattr(vectors, "WORTH_LOADING", 0)
    monkeypatch.setattr(vectors, "WORTH_CALLING", 0 if request.param == "compiled" else np.inf)


@pytest.mark.parametrize("weighting", WEIGHTS)
@pytest.mark.parametrize("kind", ["levels", "thousandths", "scores"])
@pytest.mark.parametrize("memory", [0, 10**9])
def test_chunks_give_the_direct_sums(kind, weighting, memory, kernel):
    rng = np.random.default_rng(1)
    (vocabulary, values), weights = mixed(rng, kind, 3333), WEIGHTS[weighting](rng, 3333)
    plain, chunked = MemoryTally(vocabulary, values, weights), packed(vocabulary, values, weights, memory=memory)
    count = len(vocabulary.literals)
    parts = [tuple(rng.choice(count, rng.integers(1, 3)).tolist()) for _ in range(30)]
    sets, outcomes = rng.integers(30, size=(60, 3)), [count - 1, 0]

    for cut in (None, Cut(), Cut(0.3, strict=True, by_literal=True)):
        rows, tally = (plain.sharpened(cut), chunked.cut_at(cut)) if cut else (plain, chunked)
        scores = np.array([rows.membership(literal) for literal in vocabulary.literals], float)
        assert [*tally.masses, tally.total] == pytest.approx([*scores @ weights, weights.sum()], rel=1e-12)
        members = np.array([scores[list(part)].min(axis=0) for part in parts])[sets]
        for disjunctive, direct in ((True, members.max(axis=1)), (False, members.min(axis=1))):
            for counting in (rows, tally):
                mass, tp = counting.sums(parts, sets, disjunctive, outcomes)
                assert mass == pytest.approx(direct @ weights, rel=1e-12)
                assert tp == pytest.approx(np.minimum(direct[:, None], scores[outcomes]) @ weights, rel=1e-12)


@pytest.mark.parametrize("kind", ["levels", "thousandths", "scores"])
def test_chunks_give_the_same_attributes_and_groups(kind):
    rng = np.random.default_rng(2)
    (vocabulary, values), weights = mixed(rng, kind, 300), WEIGHTS["counts"](rng, 300)
    site = Factor.numbered("site", range(3))
    values["site"] = rng.integers(3, size=300).astype("u1")
    plain, chunked = MemoryTally(vocabulary, values, weights), packed(vocabulary, values, weights, 100)
    literals = vocabulary.literals
    model = (Asf(((literals[0], literals[4]), (literals[-3],)), literals[-1]), Asf(((literals[2],),), literals[0]))
    questions = [(frozenset(vocabulary.factors), model), (frozenset("BC"), ())]

    assert chunked.diversity(questions) == plain.diversity(questions)
    assert plain.diversity(questions)[1] == (12, 12)  # an unknown value is no configuration
    assert chunked.fits([model])[0] == pytest.approx(plain.fits([model])[0])
    assert chunked.within(site, 2).masses == pytest.approx(plain.within(site, 2).masses)


def world(rng, rows, fuzzy, prevalence):
    """Y follows A*b + C*D, and is thinned to about this prevalence."""
    x = rng.beta(0.4, 0.4, (9, rows)).round(3) if fuzzy else (rng.random((9, rows)) < 0.5).astype("u1")
    x[0], x[2] = (np.where(rng.random(rows) < prevalence / 0.4, column, 0) for column in (x[0], x[2]))
    truth = np.maximum(np.minimum(x[0], 1 - x[1]), np.minimum(x[2], x[3]))
    x[-1] = np.where(rng.random(rows) < prevalence / 4, x[-1], truth).round(3)
    factors = [Factor(name, "fuzzy") if fuzzy else Factor.numbered(name, [0, 1]) for name in "ABCDEFGHY"]
    return Vocabulary(factors), dict(zip("ABCDEFGHY", x, strict=True))


def searched(tally, con, cov):
    problem = pose(tally, SearchSettings.read({"outcome": "Y", "maxstep": "3,3,7", "measures": "standard"}))
    (msc,) = find_msc(problem, [con])
    return msc, find_asf(problem, msc, grid_of((con,), (cov,)))


@pytest.mark.parametrize("order", ["as drawn", "sorted"])
@pytest.mark.parametrize("prevalence", [0.4, 0.004])
@pytest.mark.parametrize("weighting", ["none", "skewed"])
@pytest.mark.parametrize("fuzzy", [False, True])
def test_the_sieve_changes_no_model_and_no_count_even_at_a_tie(fuzzy, weighting, prevalence, order, monkeypatch):
    rng = np.random.default_rng(3)
    (vocabulary, values), weights = world(rng, 20_000, fuzzy, prevalence), WEIGHTS[weighting](rng, 20_000)
    if order == "sorted":
        rows = np.lexsort([weights, values["A"], values["Y"]])
        values, weights = {name: column[rows] for name, column in values.items()}, weights[rows]
    plain = MemoryTally(vocabulary, values, weights)
    _, loose = searched(plain, 0.7, 0.5)
    best = np.argmax(loose.cov)
    msc, asf = searched(plain, 0.7, loose.cov[best])
    assert loose.texts[best] in asf.texts

    monkeypatch.setattr(sieve, "SIZES", (2**11, 2**14))
    monkeypatch.setattr(tall, "SAMPLE_GAIN", 0)
    for constant in ("JUDGING_COST", "DRAWING_COST", "GUIDE_GAIN"):
        monkeypatch.setattr(sieve, constant, 0)
    dropped, survivors = [], sieve.Sieve.survivors

    def watched(self, prefixes, parent, item, hopeful):
        rows, work = survivors(self, prefixes, parent, item, hopeful)
        dropped.append(len(item) - len(rows))
        return rows, work

    monkeypatch.setattr(sieve.Sieve, "survivors", watched)
    sieved_msc, sieved_asf = searched(packed(vocabulary, values, weights, 2**13), 0.7, loose.cov[best])
    assert sum(dropped) > 0
    assert (sieved_msc.conjunctions, sieved_asf.texts) == (msc.conjunctions, asf.texts)
    assert np.array(sieved_msc.counts) == pytest.approx(np.array(msc.counts), rel=1e-9)
    assert np.array(sieved_asf.counts) == pytest.approx(np.array(asf.counts), rel=1e-9)


@pytest.mark.parametrize("fuzzy", [False, True])
@pytest.mark.parametrize("outcomes", [[16], [16, 0]])
def test_a_sample_bounds_the_true_counts(fuzzy, outcomes, monkeypatch):
    monkeypatch.setattr(tall, "SAMPLE_GAIN", 0)
    rng = np.random.default_rng(4)
    tally = packed(*world(rng, 20_000, fuzzy, 0.1), WEIGHTS["skewed"](rng, 20_000), 2**12)
    parts, sets = [(i,) for i in range(16)], rng.integers(16, size=(200, 2))
    sample = tally.sample(outcomes, 2**14)
    assert sample.tally.total == pytest.approx(tally.total)
    mass, tp = sample.tally.sums(parts, sets, True, [16])
    (worst, best), true = sample.bounds(mass, tp[:, 0], 16), tally.disjunctions(parts, sets, 16)
    rounding = 1e-9 * tally.total
    assert ((worst.tp - rounding <= true.tp) & (true.tp <= best.tp + rounding)).all()
    assert ((best.fp - rounding <= true.fp) & (true.fp <= worst.fp + rounding)).all()
    assert (worst.fp - best.fp).max() < 0.2 * tally.total


@pytest.mark.parametrize("mean", [0.5, 30, 3000])
def test_the_bounds_fail_no_more_often_than_stated(mean, monkeypatch):
    monkeypatch.setattr("cnasql.tally.sampling.SURPRISE", 4)
    low, high = sum_bounds(np.random.default_rng(5).poisson(mean, 100_000) * 2.0, 2.0)
    assert max((low > 2 * mean).mean(), (high < 2 * mean).mean()) < np.exp(-4)


def test_rows_are_regrouped_once_few_factors_are_in_play(monkeypatch):
    monkeypatch.setattr(tall, "GROUPING_COST", 0)
    rng = np.random.default_rng(6)
    (vocabulary, values), weights = world(rng, 9000, False, 0.4), WEIGHTS["skewed"](rng, 9000)
    tally, parts, sets = packed(vocabulary, values, weights), [(0, 3), (4, 6)], np.array([[0, 1], [1, 1]])
    counter = tally.counter(parts, True, [16])
    monkeypatch.setattr(TallTally, "_whole_blocks", None)  # so that counting row by row would fail
    expected = MemoryTally(vocabulary, values, weights).sums(parts, sets, True, [16])
    assert np.column_stack(counter(sets[:, :1], np.arange(2), sets[:, 1])) == pytest.approx(np.column_stack(expected))


@pytest.mark.parametrize("kind", ["crisp", "fuzzy", "multi-value"])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_streamed_table_gives_what_a_fetched_one_does(warehouse, kind, weighted, monkeypatch):
    rng = np.random.default_rng(7)
    table = random_table(rng, kind, 16, 2500)
    for name in "QRSTUVWXYZ" if kind == "crisp" else ():
        table = table.append_column(name * 2, [rng.integers(2, size=2500)])
    table = table.append_column("site", [rng.choice(["x", "y"], 2500)])
    options = {"con": 0.8, "cov": 0.8, "maxstep": "2,2,4", "details": True, "by": "site"}
    if weighted:
        table, options = table.append_column("W", [rng.integers(1, 9, 2500) / 4]), options | {"weight": "w"}
    options["outcome"] = "p=1" if kind == "multi-value" else "p"
    table = in_lower_case(table)
    expected = cnasql.cna(table, **options)

    streams = []
    monkeypatch.setattr(grouping, "TALL", 100)
    monkeypatch.setattr(grouping, "Chunks", lambda *arguments: streams.append(1) or Chunks(*arguments))
    found = cnasql.cna(**warehouse.put(table), **options)
    assert streams
    assert len(found.asf)
    assert_same(found.asf, expected.asf)
    assert_same(found.msc, expected.msc)


def test_an_outcome_alone_in_its_class_and_a_last_short_word():
    rng = np.random.default_rng(8)
    x = rng.integers(2, size=(30, 70_001)).astype("i1")
    x[0], x[1], x[-1] = 0, 0, 0
    x[0, -1] = x[-1, -1] = x[1, 0] = 1
    found = cnasql.cna(pa.table(list(x), names=[*(f"X{i}" for i in range(29)), "Y"]), "Y", maxstep="2,2,2")
    assert [(row["condition"], row["tp"], row["tn"]) for row in found.asf.to_pylist()] == [("X0 <-> Y", 1, 70_000)]


def test_a_budget_refuses_work_and_budgets_nest():
    table = random_table(np.random.default_rng(9), "crisp", 16, 200)
    with work_budget(100):
        with pytest.raises(TooLarge), work_budget(1e-5):
            cnasql.cna(table, "P", 0.8, 0.8)
        assert len(cnasql.cna(table, "P", 0.8, 0.8).asf)


def test_small_analyses_never_load_the_compiled_kernel():
    program = f"import cnasql, sys\nfor _ in range(20): cnasql.robust({str(CLINICS)!r})\nprint('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "False\n"
