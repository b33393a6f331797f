"""The examples in the manual run, and print what it says. In expected output, … stands for any text."""

import re
import runpy
import shlex
import shutil

import pytest
import typer.main
from support import DATA, ROOT

from cnasql import limits
from cnasql.cli.app import build_app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, *languages):
    return re.findall(rf"^```({'|'.join(languages)})\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "console", "python")], ids=lambda page: page.name
)
def test_the_examples(page, cli, tmp_path, monkeypatch):
    shutil.copytree(DATA, tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    for language, block in blocks(page, "console", "python"):
        if language == "python":
            exec(block, {})
            continue
        for example in block.split("$ cnasql ")[1:]:
            command, *expected = example.splitlines()
            output = cli(*shlex.split(command), code=2 if "Error:" in example else 0).output
            for line in expected:
                assert re.search(".*".join(map(re.escape, map(str.strip, line.split("…")))), output), (command, line)


def test_the_tutorial_shows_the_real_settings():
    assert blocks(ROOT / "docs/tutorial.md", "toml") == [("toml", (DATA / "districts.toml").read_text())]


def test_links_lead_somewhere_and_every_page_and_command_is_reachable():
    for page in PAGES:
        for target in re.findall(r"\]\(([^):#]+)(?:#[^)]*)?\)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
    assert all(f"docs/{page.name}" in PAGES[0].read_text() for page in PAGES[1:])
    manual = "".join(page.read_text() for page in PAGES)
    assert [
        name for name in typer.main.get_command(build_app()).commands if not re.search(f"(`|cnasql ){name}", manual)
    ] == []


def test_the_stated_limits_are_the_real_ones():
    page = (ROOT / "docs/limits.md").read_text()
    in_words = {"CONFIGURATIONS", "SEARCH_WORK", "PASSING_SETS", "OPTIMA_WORK"}
    assert [
        name
        for name, value in vars(limits).items()
        if name.isupper() and name not in in_words and f"{value:,}" not in page
    ] == []


def test_the_reference_is_current():
    made = runpy.run_path(str(ROOT / "docs/make_reference.py"))["reference"]()
    assert made == (ROOT / "docs/reference.md").read_text(), "run python docs/make_reference.py"
