"""The script and the data for a check in R. Where R has cna and frscore, the script is run."""

import shutil
import subprocess
from functools import cache

import pyarrow as pa
import pytest
from documents import ANALYSES
from support import CLINICS, DATA

import cnasql
from cnasql import CnaError

RUN = {name: ANALYSES[name] for name in ("crisp", "fuzzy", "multi-value", "chain", "empty")} | {
    "calibrated": (lambda: DATA / "districts.toml", {"cutoff": 0.55, "con_msc": 0.85, "holdout": 0.2}),
    "every outcome": (
        lambda: DATA / "chain.csv",
        {"con": 0.9, "acyclic_only": True, "ordering": "D < F", "strict": True},
    ),
    "configurations": (lambda: CLINICS, {"outcome": "adopted", "con": 0.8, "cov": 0.8, "anonymous": True}),
}


@cache
def has_r():
    return bool(shutil.which("Rscript")) and not rscript(["-e", "library(frscore)"]).returncode


def rscript(arguments, folder=None):
    return subprocess.run(["Rscript", *arguments], cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("name", RUN)
def test_r_gives_our_models(name, tmp_path):
    if not has_r():
        pytest.skip("needs Rscript with cna and frscore")
    source, options = RUN[name]
    cnasql.report(source(), output=tmp_path / "check.R", **options)
    done = rscript(["check.R"], tmp_path)
    assert "These are the models that cnasql found." in done.stdout, done.stderr


def test_the_script_stops_if_the_models_differ(tmp_path):
    if not has_r():
        pytest.skip("needs Rscript with cna and frscore")
    script = cnasql.report(CLINICS, "ADOPTED", tmp_path / "check.R", con=0.85, cov=0.9)
    script.write_text(script.read_text().replace("CHAMPION*turnover", "CHAMPION*TURNOVER"))
    assert "is not TRUE" in rscript(["check.R"], tmp_path).stderr


def test_the_exported_data_give_the_models_that_the_script_expects(tmp_path):
    options = {"con": 0.9, "cov": 0.9}
    script = cnasql.report(
        DATA / "schools.csv", "improved=1", tmp_path / "check.R", anonymous=True, **options
    ).read_text()
    again = cnasql.cna(tmp_path / "check-data.csv", "IMPROVED=1", weight="n", **options)
    assert f'expected <- c("{str(again.best).replace(" ", "")}"' in script
    assert '# SIZE is "size", 0 = "large", 1 = "medium", 2 = "small"' in script
    assert again.cases == 90


def test_a_name_never_becomes_code(tmp_path):
    table = pa.table({'A\nstop("x")': [0, 1, 0, 1], "if": [0, 0, 1, 1], "F1": [0, 1, 0, 1]})
    script = cnasql.report(table, "F1", tmp_path / "check.R", con=1).read_text()
    assert all(line.startswith("#") for line in script.splitlines() if 'stop(\\"' in line or 'stop("' in line)
    assert 'factors <- c("F1", "F1X", "F3")' in script


@pytest.mark.parametrize(
    ("columns", "options", "words"),
    [
        ({"A": [0, 1, None, 1]}, {"missing": "absent"}, "no missing values"),
        ({"A": [0.1, 0.9, 0.2, 0.8], "B": [0, 1, 2, 2]}, {}, "fuzzy and multi-value"),
        ({"A": [0, 1, 0, 1], "w": [1, 0.5, 1, 1]}, {"weight": "w"}, "whole numbers"),
    ],
)
def test_what_r_cannot_take_is_refused(columns, options, words, tmp_path):
    with pytest.raises(CnaError, match=words):
        cnasql.report(pa.table(columns | {"Y": [0, 1, 0, 1]}), "Y=1", tmp_path / "check.R", con=1, **options)
    assert not list(tmp_path.iterdir())
