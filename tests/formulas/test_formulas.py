import random
from itertools import permutations, product

import numpy as np
import pyarrow as pa
import pytest
from support import CLINICS, conditions

import cnasql
from cnasql import CnaError
from cnasql.factors.rules import parse_rule
from cnasql.formulas.notation import Notation, is_upper
from cnasql.formulas.submodel import matchable
from cnasql.formulas.values import Asf, Literal

NAMES = [
    "A",
    "AB",
    "V10",
    "churned",
    "Has plan (2024)",
    "a-b",
    'a"b',
    "<b>",
    "=1+1",
    "1",
    "年龄",
    "Straße",
    "İ",
    "x.y",
    "É",
]
LEVELS = ("0", "-1", "New York", "a=b", '"', "1st", "2.5")


@pytest.mark.parametrize("seed", range(200))
def test_whatever_is_printed_parses_back(seed):
    rng = random.Random(seed)
    names = rng.sample(NAMES if seed % 2 else [name for name in NAMES if is_upper(name)], 4)
    domain = {name: LEVELS if rng.random() < 0.3 else None for name in names}
    notation = Notation(domain, all(map(is_upper, names)))

    def literal():
        name = rng.choice(names)
        return Literal(name, rng.choice(LEVELS)) if domain[name] else Literal(name, None, rng.random() < 0.5)

    def some(make):
        return tuple(make() for _ in range(rng.randint(1, 3)))

    model = some(lambda: Asf(some(lambda: some(literal)), literal()))
    assert notation.formula(notation.model(model)).model == model


@pytest.mark.parametrize("seed", range(20))
def test_parentheses_and_negation_mean_min_max_and_complement(seed):
    rng = random.Random(seed)
    columns = dict(zip("ABCY", np.random.default_rng(seed).random((4, 30)), strict=True))

    def expression(depth):
        if not depth:
            name = rng.choice("ABC")
            return rng.choice([(name, columns[name]), (name.lower(), 1 - columns[name])])
        (left, x), (right, y) = expression(depth - 1), expression(rng.randrange(depth))
        text, value = rng.choice([(f"({left} + {right})", np.maximum(x, y)), (f"({left}*{right})", np.minimum(x, y))])
        return rng.choice([(text, value), (f"!{text}", 1 - value), (f"!!{text}", value)])

    text, value = expression(3)
    assert cnasql.evaluate(pa.table(columns), f"{text} -> Y")["tp"][0].as_py() == pytest.approx(
        np.minimum(value, columns["Y"]).sum()
    )


def test_lower_case_names_mean_presence():
    table = pa.table({"a": [1, 1, 0, 0], "b": [1, 0, 1, 0], "churned": [0, 1, 0, 0]})
    result = cnasql.cna(table, "churned")
    assert conditions(result.asf) == ["a*!b <-> churned"]
    assert "churned (churned is present)" in repr(result)
    assert conditions(cnasql.evaluate(table, "A*!B <-> CHURNED")) == ["a*!b <-> churned"]
    with pytest.raises(CnaError, match=r"as in a\*!b"):
        cnasql.evaluate(table, "A*b <-> churned")


def test_one_name_inside_another_and_minus_signs():
    table = pa.table({"A": [1, 1, 0, 0], "A-1": [1, 0, 1, 0], "AA": [0, 1, 0, 0], "Has plan (2024)": [0, 1, 0, 0]})
    assert conditions(cnasql.cna(table, "Has plan (2024)").asf) == [
        'AA <-> "Has plan (2024)"',
        'A*!"A-1" <-> "Has plan (2024)"',
    ]


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("AUDIT + <-> ADOPTED", "character 9: expected a factor"),
        ("(AUDIT + RURAL <-> ADOPTED", r"expected \) after the outcome"),
        ("AUDIT & RURAL <-> ADOPTED", "unexpected '&'"),
        ("AUDIT*RURAL", "an arrow and an outcome"),
        ("AUDIT <-> RURAL + ADOPTED", "the outcome, which is one literal"),
        ("AUDITS <-> ADOPTED", "Did you mean AUDIT"),
        ("Audit <-> ADOPTED", "Write AUDIT for the presence"),
        ("AUDIT=2 <-> ADOPTED", "no level '2'"),
        ('"AUDIT <-> ADOPTED', "quote is not closed"),
        ("case <-> ADOPTED", "it labels the cases"),
        ("(" * 60 + "AUDIT" + ")" * 60 + " <-> ADOPTED", "nest 50 deep"),
        ("*".join(["(AUDIT + RURAL)"] * 40) + " <-> ADOPTED", "more than 2,000 conjunctions"),
        ("AUDIT + " * 20_000, "100,000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_formula_names_the_fault(formula, words):
    with pytest.raises(CnaError, match=words):
        cnasql.evaluate(CLINICS, formula)


PIECES = [
    *'AaBbY01+*!()<>,="-:[]. \n\t\0%\\é',
    "<->",
    "->",
    "..",
    "p5",
    "mean",
    "sd",
    "fuzzy(",
    "bins(",
    "recode(",
    "else",
    "1e999",
    "A=1",
    "\ud800",
]


def fuzzed(seed, count, samples):
    rng = random.Random(seed)
    for _ in range(count):
        text = rng.choice(samples) if rng.random() < 0.7 else "".join(rng.choices(PIECES, k=rng.randrange(8)))
        for _ in range(rng.randrange(3)):
            at = rng.randint(0, len(text))
            text = text[:at] + rng.choice(["", *PIECES]) + text[at + rng.randrange(3) :]
        yield text


def outcomes_of(call, texts):
    """Whether each text was accepted. Anything but a CnaError fails the test."""
    accepted = set()
    for text in texts:
        try:
            call(text)
            accepted.add(True)
        except CnaError:
            accepted.add(False)
    return accepted


def test_any_text_gives_a_value_or_a_clear_error():
    table = pa.table({"A": [1, 0, 1, 0], "B": [0, 0, 1, 1], "Y": [1, 0, 0, 1], "X": [3.5, 1, 8, 2]})
    formulas = ["A*b + !(a + B) <-> Y", "(A <-> B)*(B + a <-> Y)", "A=1*B=0 -> Y=1", "A*B + a*b", '"A"*1']
    rules = [
        "X > 2",
        "X = fuzzy(p5, mean, mean + 1 sd)",
        "X = bins(2 [1..3], 4)",
        "X = recode(1: a, else: b)",
        "X = A + b",
        "Z = X <= p50",
    ]
    calls = [
        (cnasql.minimalize, formulas, 3000),
        (cnasql.to_sql, formulas, 1000),
        (lambda text: cnasql.graph(text).svg, formulas, 1000),
        (lambda text: cnasql.is_causal_submodel(text, text), formulas, 2000),
        (parse_rule, rules, 5000),
        (lambda text: cnasql.evaluate(table, text, factors="A,B,Y"), formulas, 150),
        (lambda text: cnasql.msc(table, ordering=text, factors="A,B,Y"), ["A, B < Y", "A < B < Y"], 150),
        (lambda text: cnasql.msc(table, exclude=text, factors="A,B,Y"), ["A, b -> Y"], 100),
        (lambda text: cnasql.calibrate(table, calibrate=text), rules, 200),
    ]
    for seed, (call, samples, count) in enumerate(calls):
        assert outcomes_of(call, fuzzed(seed, count, samples)) == {True, False}


@pytest.mark.parametrize(
    ("condition", "forms"),
    [
        ("A*B + A*b", ["A"]),
        ("A + a", ["1"]),
        ("A*a", ["0"]),
        ("A*B + A + c*D*A + c", ["A + c"]),
        (
            "A*b + a*B + B*c + b*C",
            [
                "A*b + a*C + B*c",
                "A*c + a*B + b*C",
                "A*b + A*c + a*B + a*C",
                "A*b + a*B + B*c + b*C",
                "A*c + a*C + B*c + b*C",
            ],
        ),
        ("A=1*B=1 + A=2*B=1 + A=0*B=1", ["B=1"]),
        ("smoker*!old + smoker*old", ["smoker"]),
    ],
)
def test_minimalize(condition, forms):
    assert cnasql.minimalize(condition) == forms


def test_submodels():
    assert cnasql.is_submodel("A + D <-> Y", "A*b + c*D <-> Y")
    assert not cnasql.is_submodel("A + b <-> Y", "A*b + c*D <-> Y")
    assert not cnasql.is_submodel("A <-> Y", "A <-> Z")
    chain = "(A + B <-> C)*(C*D <-> E)"
    assert cnasql.is_causal_submodel("A*D + B <-> E", chain) and not cnasql.is_submodel("A*D + B <-> E", chain)
    assert not cnasql.is_causal_submodel("A*B <-> E", chain)
    assert cnasql.is_causal_submodel("a*b <-> E", "(A + B <-> C)*(c*D <-> E)")


def test_matching_equals_trying_every_assignment():
    for options in product(range(16), repeat=3):
        expected = any(
            all(mask >> place & 1 for mask, place in zip(options, places, strict=True))
            for places in permutations(range(4), 3)
        )
        assert matchable(options) == expected
