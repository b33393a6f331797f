import pickle
import random

import pytest
from support import CLINICS, DATA

import cnasql
from cnasql import CnaError
from cnasql.publishing import PUBLIC
from cnasql.settings.analyses import CnaSettings, RobustSettings
from cnasql.settings.data import DataSettings


def test_texts_from_a_command_line_read_as_python_values_do():
    typed = CnaSettings.read({"con": "0.8", "maxstep": "2, 3,6", "measures": "pacon,SCOV", "memory_limit": "1GB"})
    passed = CnaSettings.read({"con": 0.8, "maxstep": [2, 3, 6], "measures": ("PAcon", "scov"), "memory_limit": 10**9})
    assert typed == passed and hash(typed) == hash(passed)
    assert pickle.loads(pickle.dumps(typed)).chosen() == passed.chosen()
    assert typed != CnaSettings.read({"con": 0.8})


def test_settings_are_frozen_and_narrow_to_a_group():
    settings = CnaSettings.read({"con": 0.8, "weight": "W"})
    with pytest.raises(AttributeError):
        settings.con = 1
    assert settings.to(DataSettings).chosen() == {"weight": "W"}


@pytest.mark.parametrize(
    ("options", "grid"),
    [
        ({}, (0.65, 0.75, 0.85, 0.95, 1)),
        ({"thresholds": "1,0.8,0.8"}, (0.8, 1)),
        ({"range": (1, 0.9)}, (0.9, 0.95, 1)),
        ({"step": 0.2}, (0.65, 0.85)),
    ],
)
def test_the_grid(options, grid):
    assert RobustSettings.read(options).grid == grid


ODD_VALUES = [-1, 0, 2.5, float("nan"), float("inf"), 10**30, True, "", "x", "1,2", b"x", [], [[]], [1], {}, object()]


@pytest.mark.parametrize("function", [f for f in PUBLIC.values() if f.settings.options()], ids=lambda f: f.command)
def test_any_value_is_taken_or_refused_in_words(function):
    rng, names = random.Random(0), list(function.settings.options())
    refused = 0
    for _ in range(400):
        try:
            hash(
                function.settings.read({name: rng.choice(ODD_VALUES) for name in rng.sample(names, rng.randint(1, 2))})
            )
        except CnaError:
            refused += 1
    assert 0 < refused < 400


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: cnasql.sensitivity(CLINICS, method="discover", con=0.5), "con= does not apply to the method discover"),
        (lambda: cnasql.sensitivity(CLINICS, con=0.8, step=0.1), "step= does not apply to the method run"),
        (lambda: cnasql.cna(CLINICS, seed=3), "seed= does not apply"),
        (lambda: cnasql.cna(CLINICS, strict=True), "strict= does not apply"),
        (lambda: cnasql.robust(CLINICS, con=0.8), "Unknown option 'con'"),
        (lambda: cnasql.cna(CLINICS, strict="no"), "strict= takes true or false"),
    ],
)
def test_an_option_that_does_not_apply_is_refused(call, words):
    with pytest.raises(CnaError, match=words):
        call()


def test_an_analysis_file_lends_only_the_keys_that_apply():
    assert "con" not in cnasql.sensitivity(DATA / "districts.toml", method="discover", points=2).settings.given


FORMAT_1 = """
source = "clinics.csv"
outcome = ["ADOPTED"]
factors = "AUDIT,TRAINING,CHAMPION,TURNOVER"
case = "case"
where = "RURAL >= 0"
missing = "drop"
con = 0.85
cov = 0.9
con-msc = 0.85
maxstep = [3, 4, 10]
measures = "PAcon,PACcov"
ordering = "AUDIT, TRAINING < ADOPTED"
strict = false
exclude = ["audit -> ADOPTED"]
acyclic_only = true
cycle_type = "value"
max_combinations = 1000
range = [0.8, 1]
step = 0.1
min_con = 0.5
max_models = 500
top = 2
max_cases = 5000
seed = 4
keep = 4
noise_free = true
cutoff = 0.5
border = "up"
encoding = "utf-8"
counting = "auto"
memory_limit = "1GB"
"""


@pytest.mark.parametrize("command", ["run", "robust", "discover", "msc", "screen", "diagnose", "optima", "report"])
def test_a_file_of_format_1_still_opens(command, write, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(CLINICS.read_text(), "clinics.csv")
    printed = cli(command, write(FORMAT_1, "analysis.toml")).stdout
    assert "Wrote report.html" in printed if command == "report" else "where RURAL >= 0" in printed


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('outcome = "Y"', "must name its data"),
        ('source = "a.csv"\ncon = 0,8', "not valid TOML"),
        ('source = "a.csv"\noutput = "a.csv"', "Unknown option"),
        ('source = "a.csv"\ncon = 1\nCON = 0.5', "sets con twice"),
        ('source = "é.csv"'.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_analysis_file(content, words, write):
    with pytest.raises(CnaError, match=words):
        cnasql.cna(write(content, "analysis.toml"))
