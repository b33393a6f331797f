"""The whole state is the analysis file: saving, undo, restarts, and results that follow their settings."""

import csv
import io
import random
import shlex
import shutil
import threading
import tomllib

import pytest
from app_user import survey_workbook
from support import CLINICS, CLINICS_TRUTH, DATA

from cnasql import progress
from cnasql.app import questions
from cnasql.app.found import LISTED_MODELS


@pytest.fixture
def districts(tmp_path):
    shutil.copy(DATA / "districts.csv", tmp_path)
    path = tmp_path / "study.toml"
    path.write_text("# Agreed with the team\n" + (DATA / "districts.toml").read_text())
    return path


def printed_models(cli, command):
    table = ["--show", "top"] if command.startswith("cnasql robust") else []
    printed = cli(*shlex.split(command)[1:], *table, "--format", "csv").stdout
    return [row["condition"] for row in csv.DictReader(io.StringIO(printed))][:LISTED_MODELS]


def assert_repeatable(me, cli):
    """The command, the Python and the saved file all give the models that the app shows."""
    shown = me.visit("models").models
    with_flags = me.visit("write-up").element("command")["text"]
    with_file = me.use("save").element("command")["text"]
    assert with_file.endswith(".toml")
    assert printed_models(cli, with_flags) == printed_models(cli, with_file) == shown
    variables = {}
    exec(me.element("python")["text"], variables)
    assert [str(model) for model in variables["result"].answer][:LISTED_MODELS] == shown
    return shown


@pytest.mark.parametrize("seed", range(6))
def test_the_saved_file_gives_the_same_models(seed, user, districts, cli):
    rng, me = random.Random(seed), user(districts)
    me.visit("factors?factor=INCOME").use("handle-2", value=str(rng.randint(28, 36)))
    me.visit("factors?factor=ELDERLY").use(rng.choice(["Cut in two", "Reverse"])).use("rename", value="old age")
    me.use("describe", value='share aged 65+, "elderly"')
    me.visit("models").use("slide-con", value=rng.choice(["0.8", "0.85"])).use("slide-cov", value="0.8")
    me.use("option-exclude", value="RICH -> VACCINATED" if seed > 3 else "").use("option-maxstep", value="2,3,6")
    me.use("method-" + ["run", "robust", "discover"][seed % 3])
    assert assert_repeatable(me, cli)


def test_a_survey_goes_from_its_workbook_to_a_file_that_repeats_it(user, tmp_path, cli):
    me = user().upload("survey.xlsx", survey_workbook(tmp_path / "made.xlsx").read_bytes())
    me.use("Wave 2").use("Treat it as missing").use("next").use("outcome", value='"Patients treated"')
    me.use("anchor-1", value="100").use("Many at once").use("Agree")
    assert assert_repeatable(me, cli)[0] == 'Q1 + Q2*Q3 <-> "Patients treated"'


def test_saving_keeps_comments_and_never_replaces_the_work_of_another(user, districts):
    me = user(districts).set(con=0.8, cov=None).use("save")
    assert me.element("save")["text"] == "Saved"
    assert districts.read_text().startswith('# Agreed with the team\nsource = "districts.csv"')
    assert (tomllib.loads(districts.read_text())["con"], "cov" in tomllib.loads(districts.read_text())) == (0.8, False)

    districts.write_text(edited := districts.read_text() + "top = 5\n")
    assert "study-2.toml" in me.set(con=0.7).use("save").text
    assert districts.read_text() == edited


def test_new_keys_do_not_fall_into_a_table_of_the_file(user, districts):
    districts.write_text(districts.read_text() + '\n[labels]\nRICH = "well off"  # as in the grant\n')
    me = user(districts).set(top=2).use("save")
    assert tomllib.loads(districts.read_text())["top"] == 2
    assert "# as in the grant" in districts.read_text()
    me.visit("factors").use("describe", value="well covered").use("save")
    assert tomllib.loads(districts.read_text())["labels"] == ["RICH: well off", "VACCINATED: well covered"]


def test_an_analysis_keeps_its_file_through_undo_and_a_restart(user, tmp_path):
    user().use("example-clinics").set(outcome="ADOPTED").set(top=1).use("save").use("undo").use("save").set(top=2)
    user().use("save")
    assert [tomllib.loads(path.read_text())["top"] for path in tmp_path.rglob("*.toml")] == [2]


def test_undo_takes_back_a_whole_drag(user, districts):
    me = user(districts).visit("models")
    before = me.models
    for value in ("0.85", "0.8", "0.75"):
        me.act("set_option", gesture="one drag", name="con", value=value)
    assert me.models != before
    assert (me.use("undo").models, me.options["con"]) == (before, 0.9)
    assert "disabled" in me.element("undo")
    assert me.use("redo").options["con"] == 0.75


def test_a_restart_loses_no_work(user, districts):
    user().use("example-clinics").set(outcome="ADOPTED")
    user(districts).set(con=0.8)
    assert user().visit("models").models[0] == CLINICS_TRUTH
    assert user(districts).options["con"] == 0.8
    assert "0.8" not in districts.read_text()

    districts.write_text(districts.read_text().replace("con = 0.9", "con = 0.95"))
    me = user(districts)
    assert me.options["con"] == 0.95
    assert me.use("undo").options["con"] == 0.8


def test_an_autosave_of_format_1_opens_and_a_damaged_one_is_passed_over(user, tmp_path):
    user().use("example-clinics")
    (stored,) = (tmp_path / "home" / ".autosave").iterdir()
    stored.write_text(
        '{"format": 1, "opened": {"source": null, "options": {}, "file": null}, "position": 0, "drafts": '
        f'[{{"source": "{CLINICS.as_posix()}", "options": {{"outcome": "ADOPTED"}}, "file": null}}]}}'
    )
    assert user().visit("models").models[0] == CLINICS_TRUTH
    stored.write_text('{"format": 1, "draf')
    assert "Drop a file here" in user().text


def test_results_follow_a_file_that_changes(user, write):
    path = write("A,B,Y\n" + "1,0,1\n0,1,0\n1,1,1\n0,0,0\n" * 5)
    me = user(path).set(outcome="Y", method="run")
    assert me.visit("models").models == ["A <-> Y"]
    write("A,B,Y\n" + "1,0,0\n0,1,1\n1,1,1\n0,0,0\n" * 6)
    assert me.visit("models").models == ["B <-> Y"]


@pytest.fixture
def endless_search(monkeypatch):
    """A search with `top = 7` goes on until it is cancelled, and then sets this event."""
    stopped, call = threading.Event(), questions.call

    def slow_call(command, dataset, options, *arguments):
        with progress.track("Searching") as report:
            try:
                while options.get("top") == 7:
                    report(0.25)
                    stopped.wait(0.01)
            except KeyboardInterrupt:
                stopped.set()
                raise
        return call(command, dataset, options, *arguments)

    monkeypatch.setattr(questions, "call", slow_call)
    return stopped


def test_long_work_shows_progress_and_no_old_result_and_can_be_cancelled(user, endless_search):
    me = user(CLINICS).set(outcome="ADOPTED").visit("models")
    me.act("set_option", name="top", value="7", wait=False)
    while not [element for element in me.elements if element["tag"] == "progress" and element.get("value") == "0.25"]:
        me.poll()
    assert me.models == []
    assert "80 rows" in me.visit("data").text  # the other screens go on working
    assert "Cancelled" in me.visit("models", wait=False).use("Cancel").text
    assert endless_search.wait(60)
    assert me.use("undo").models[0] == CLINICS_TRUTH


def test_a_change_cancels_the_work_that_it_makes_needless(user, endless_search):
    me = user(CLINICS).set(outcome="ADOPTED", top=7).visit("models", wait=False)
    while "0.25" not in me.html:
        me.poll()
    assert me.set(top=1).models == [CLINICS_TRUTH]
    assert endless_search.is_set()


def test_cancelling_stops_a_statement(user):
    me = user(CLINICS)
    me.act("set_option", name="query", value="SELECT sum(i % 7) % 2 AS A FROM range(10000000000000) t(i)", wait=False)
    assert me.is_busy
    assert "80 rows" in me.use("Cancel").use("undo").text
