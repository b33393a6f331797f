"""What each screen shows and changes, with good data and bad."""

import io
import json
import sqlite3
import zipfile
from contextlib import closing
from html import unescape

import duckdb
import pytest
from app_user import survey_workbook
from support import CLINICS, CLINICS_TRUTH, DATA

import cnasql
from cnasql.app.draft import known_options
from cnasql.app.fields import screen_of
from cnasql.publishing import PUBLIC

SCREENS = ["start", "data", "data?tab=rows", "factors", "models", "checks", "write-up"]
SCREENS += [f"factors?tab={tab}" for tab in ("many", "screen", "check", "rules")]

ODD_TABLES = {
    "empty": "",
    "header alone": "A,B,Y\n",
    "one column": "Y\n1\n0\n",
    "constant": "A,B,Y\n1,2.5,1\n1,2.5,1\n",
    "binary": b"\x00\x01\x02\xff" * 50,
    "ragged": "A,B,Y\n1,0\n1,0,1,1,1\n",
    "messy": "id,A,A,,when,x,big,Y\n" + "".join(f"{i},1,?,3,2020-01-{i:02},,{10**i},{i % 2}\n" for i in range(1, 29)),
    "infinite": "X,Y\n" + "".join(f"{i / 3},{i % 2}\n" for i in range(30)) + "inf,1\n",
}


@pytest.mark.parametrize("table", ODD_TABLES)
def test_every_screen_stands_with_odd_data(table, user, write):
    me = user(write(ODD_TABLES[table])).set(outcome="Y")
    for screen in SCREENS:
        assert "This screen cannot be shown" not in me.visit(screen).text
    for link in [
        element["href"] for element in me.elements if element.get("id", "").startswith("factor-") and "href" in element
    ]:
        for mode in [
            e["id"] for e in me.visit(link).elements if e.get("id", "").startswith("mode-") and "data-act" in e
        ]:
            assert "This screen cannot be shown" not in me.use(mode).text
            me.use("undo")


@pytest.mark.parametrize("example", ["clinics", "districts", "schools", "chain"])
def test_each_example_gives_a_model_to_check(example, user):
    me = user().use(f"example-{example}")
    assert me.visit("models").models
    assert "Solution table" in me.use("next").text


@pytest.mark.parametrize("method", ["run", "robust", "discover"])
def test_each_option_of_a_method_has_a_field_where_advice_points(method, user):
    me = user(CLINICS).set(outcome="ADOPTED", method=method, holdout=0.3, model=CLINICS_TRUTH)
    names = PUBLIC[method].settings.options().keys() & known_options().keys()
    for screen in set(map(screen_of, names)):
        fields = {element.get("id") for element in me.visit(screen).elements}
        assert {f"option-{name}" for name in names if screen_of(name) == screen} <= fields


def test_a_refusal_has_its_fix_one_click_away(user, write):
    me = user(write("A,B,Y\n" + "1,,1\n0,1,0\n1,1,1\n0,0,0\n" * 3)).set(outcome="Y", method="run").visit("models")
    assert "some lack a value in: B (3)" in me.text
    assert me.use("Blanks: drop").models == ["A <-> Y"]


def test_a_bad_value_is_refused_beside_its_field_and_changes_nothing(user):
    me = user(DATA / "districts.toml").visit("models")
    before = me.options
    assert "Consistency takes a number from 0 to 1" in me.use("option-con", value="90").text
    assert "is not an anchor" in me.visit("factors").use("anchor-2", value="seventy").text
    assert "no other column has" in me.use("rename", value="doctors").text
    assert me.options == before


def test_a_rule_that_the_data_refuse_leaves_the_screen_that_mends_it(user):
    me = user(DATA / "districts.toml").visit("factors").use("anchor-2", value="99")
    assert "must all rise or all fall" in me.text
    assert "fuzzy(55, 99 [67..73], 85)" in me.element("option-calibrate")["text"]
    assert me.use("take-back").models == ["DOCTORS*remote + OUTREACH*RICH <-> VACCINATED"]


def test_a_word_among_numbers_can_be_made_a_missing_code(user, write):
    me = user(write("A,Y\n" + "1,1\n0,0\n2,1\n" * 4 + "skipped,1\n"))
    assert "Mixed values" in me.text
    assert "Mixed values" not in me.use("“skipped” means missing").text


def test_roles_change_also_within_patterns(user):
    me = user(CLINICS).set(ignore="T*", outcome="ADOPTED")
    assert me.use("Role of TRAINING", value="factor").options["ignore"] == "TURNOVER"
    assert me.use("Role of RURAL", value="label").options["case"] == "RURAL"
    me.use("Role of RURAL", value="factor").visit("factors").use("Use TURNOVER", value=True)
    assert me.options == {"outcome": "ADOPTED"}
    assert me.use("Use AUDIT", value=False).options["ignore"] == "AUDIT"


def test_a_cut_shows_the_cases_on_either_side_and_warns_of_imbalance(user, write):
    me = user(write("A,X\n" + "".join(f"{i % 2},{i + 0.5}\n" for i in range(100)))).visit("factors")
    assert "50 absent 50 present" in me.use("outcome", value="X").text
    assert "Imbalanced" not in me.text
    assert "5 absent 95 present" in me.use("handle-1", value="5").text
    assert "Imbalanced" in me.text


def test_all_raw_numbers_become_factors_at_once(user):
    me = user(DATA / "districts.csv").set(outcome="VACCINATED", con=0.8, cov=0.8).visit("factors?tab=many")
    assert "DOCTORS > median" in me.use("INCOME > median").text  # the refusal goes on to the next column
    assert me.use("undo").use("Make each fuzzy").models
    assert "INCOME = fuzzy(p5, median, p95)" in me.options["calibrate"]


def test_passing_over_an_outcome_leaves_no_cut_behind(user):
    me = user(DATA / "districts.csv").visit("factors").use("outcome", value="INCOME").use("outcome", value="OUTREACH")
    assert me.options == {"outcome": "OUTREACH"}


def test_an_anchor_keeps_its_range_and_a_renamed_outcome_stays_the_outcome(user):
    me = user(DATA / "districts.toml").visit("factors").use("handle-2", value="71").use("rename", value="COVERED")
    assert "COVERED = fuzzy(VACCINATED, 55, 71 [67..73], 85)" in me.options["calibrate"]
    assert me.models == ["DOCTORS*remote + OUTREACH*RICH <-> COVERED"]


def test_answers_are_recoded_one_by_one(user):
    me = user(DATA / "schools.csv").visit("factors?factor=area").use("Present or absent")
    me.use("city counts as", value="1").use("town counts as", value="0").use("rural counts as", value="NA")
    assert me.options["calibrate"] == ['area = recode("city": 1, "rural": "NA", "town": 0)']


def test_wide_data_are_screened_and_then_checked_by_standard_cna(user, tmp_path):
    me = user(survey_workbook(tmp_path / "survey.xlsx")).use("Wave 1").use("Treat it as missing").use("next")
    me.use("outcome", value='"Patients treated"').use("anchor-1", value="100")
    me.use("Short list").use("screen").use("adopt")
    assert {"Q1", "Q2", "Q3"} <= set(me.options["factors"])
    (model,) = me.visit("models").use("standardise").set(con=1, cov=1).models
    assert (me.options["method"], cnasql.Model.parse(model).complexity) == ("run", 3)


def test_the_threshold_map_sets_the_thresholds_and_rivals_stand_side_by_side(user):
    me = user(DATA / "districts.toml").visit("models")
    count = int(me.element("cell-0.85-0.85")["text"])
    assert len(me.use("cell-0.85-0.85").models) == count > 1
    assert "side by side" in me.text
    second = me.models[1]
    assert me.use("choose-2").visit("checks").element("option-model")["value"] == second
    assert "is not among those below" in me.visit("models").use("cell-0.95-0.75").text


def test_a_factor_is_ruled_out_whether_present_or_absent(user):
    me = user(CLINICS).set(outcome="ADOPTED").visit("models")
    turnover = next(element["value"] for element in me.elements if element["text"] == "TURNOVER" and "value" in element)
    assert "turnover" not in " ".join(me.use("ruling-out", cause=turnover, effect="ADOPTED").models).lower()


def test_where_nothing_passes_the_nearest_settings_are_one_click_away(user):
    me = user(CLINICS).set(outcome="ADOPTED", con=1, cov=1).visit("models")
    assert not me.models
    advice = next(element["text"] for element in me.elements if element.get("data-act") == "follow_advice")
    assert me.use(advice).models


def test_a_renamed_question_keeps_its_words_and_what_a_pattern_made_of_it(user, tmp_path):
    me = user(survey_workbook(tmp_path / "survey.xlsx"))
    me.set(
        sheet="1", na="Don't know", calibrate=["Q* >= Agree", '"Patients treated" >= 100'], outcome="Patients treated"
    )
    me.visit("factors?factor=Q2").use("rename", value="CHAMPION").visit("factors?factor=Q1").use("rename", value="HELP")
    me.visit("factors").use("rename", value="BUSY").visit("models")
    assert cnasql.Model.parse(me.models[0]) == cnasql.Model.parse("HELP + CHAMPION*Q3 <-> BUSY")
    assert "step number 2 to improve" in me.text


def test_a_typed_model_is_checked_and_a_wrong_one_explained(user):
    me = user(CLINICS).set(outcome="ADOPTED").visit("checks")
    assert "2 with a path but not the outcome: clinic" in me.text
    assert "20 of the 34" in me.use("option-model", value="CHAMPION*turnover <-> ADOPTED").text
    assert "Did you mean CHAMPION?" in me.use("option-model", value="CHAMPON <-> ADOPTED").text


def test_sensitivity_and_hold_out(user):
    me = user(DATA / "districts.toml").visit("checks")
    survival = cnasql.sensitivity(DATA / "districts.toml").models["survival"][0].as_py()
    assert f"comes back in {survival:.0%}" in me.use("vary").text
    model = me.use("hold").element("option-model")["value"]
    fit = cnasql.evaluate(DATA / "districts.toml", model, holdout=0.3, intervals=True).to_pylist()[0]
    assert f"{fit['scon']:.2f} {fit['scon_low']:.2f} to {fit['scon_high']:.2f}" in me.text


def test_the_downloads_are_about_the_chosen_model(user, tmp_path):
    chosen = "CHAMPION*turnover <-> ADOPTED"
    me = user().use("example-clinics").set(outcome="ADOPTED", model=chosen).visit("write-up")
    page = me.download("html").decode()
    assert "20 of the 34" in page
    assert 'source = "clinics.csv"' in unescape(page)
    assert "word/document.xml" in zipfile.ZipFile(io.BytesIO(me.download("docx"))).namelist()
    assert zipfile.is_zipfile(io.BytesIO(me.download("xlsx")))
    (tmp_path / "model.json").write_bytes(me.download("model"))
    assert str(cnasql.Model.load(tmp_path / "model.json")) == chosen
    assert duckdb.sql(
        f"SELECT sum(prediction) FROM ({me.download('sql').decode().rstrip().rstrip(';')})"
    ).fetchall() == [(20,)]
    assert json.loads(me.download("model"))["formula"]


def test_a_database_file_offers_its_tables(user, tmp_path):
    with closing(sqlite3.connect(tmp_path / "study.db")) as database:
        database.executescript(
            "CREATE TABLE notes (n); CREATE TABLE sites (A, Y); INSERT INTO sites VALUES (1, 1), (0, 0);"
        )
    me = user(tmp_path / "study.db")
    assert "Which table has your cases?" in me.text
    assert "2 rows, 2 columns" in me.use("sites").text


def test_data_that_have_moved_are_replaced_under_the_same_settings(user):
    me = user().upload("study.toml", 'source = "gone.csv"\noutcome = "ADOPTED"')
    assert "No file matches" in me.text
    me.use("Use other data with these settings").use("by-path", place=str(CLINICS))
    assert me.visit("models").models[0] == CLINICS_TRUTH
