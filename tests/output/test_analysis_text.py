import random
import tomllib

import pytest

from cnasql import api  # noqa: F401 (it declares the keys)
from cnasql.output.analysis_text import analysis_text, without_secrets
from cnasql.publishing import file_keys
from cnasql.settings.analysis_file import read_analysis_file
from cnasql.settings.report import ReportSettings

OPTIONS = {
    "outcome": ["Y", "!Z"],
    "con": 0.85,
    "maxstep": "2,3,7",
    "ordering": [["A", "B"], ["Y"]],
    "calibrate": ['"Größe \\ ""cm""" > 1.5', "B = recode('a': 1,\n else: 0)"],
    "thresholds": "0.9,0.8",
    "memory_limit": "500MB",
    "measures": "standard",
    "acyclic_only": True,
    "where": "name <> 'x' # no comment",
    "factors": "A,B",
}


@pytest.mark.parametrize("seed", range(10))
def test_the_text_reads_back_to_the_same_settings(seed, tmp_path):
    settings = ReportSettings.read(dict(random.Random(seed).sample(sorted(OPTIONS.items()), 7)))
    path = tmp_path / "study.toml"
    path.write_text(analysis_text(str(tmp_path / "raw" / "survey.csv"), settings, tmp_path), encoding="utf-8")

    source, options = read_analysis_file(path, file_keys())
    assert path.read_text(encoding="utf-8").startswith('source = "raw/survey.csv"')
    assert (source, ReportSettings.read(options)) == (str(tmp_path / "raw" / "survey.csv"), settings)


def test_files_to_write_are_left_out():
    assert tomllib.loads(analysis_text("a.csv", ReportSettings.read({"output": "r.html"}))) == {"source": "a.csv"}


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("postgresql://ann:s3@c/r?et@db:5432/crm?sslmode=require", "postgresql://ann@db:5432/crm?sslmode=require"),
        ("postgresql://ann@db/crm?password=secret", "postgresql://ann@db/crm"),
        ("snowflake://ann@account/db?token=secret&role=reader", "snowflake://ann@account/db?role=reader"),
        ("databricks://secret@host/", "databricks://token@host/"),
        ("https://files.example/a.csv?sig=secret", "https://files.example/a.csv"),
        ("postgresql://ann:secret", "postgresql://"),
    ],
)
def test_no_password_is_written(url, kept):
    assert without_secrets(url) == kept
    assert tomllib.loads(analysis_text(url, ReportSettings.read({}))) == {"source": kept}
