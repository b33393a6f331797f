"""What a report says: read back from its file, and compared with the results."""

import shutil
import tomllib

import pyarrow as pa
import pytest
from documents import ANALYSES, read_page, read_word
from support import CLINICS, CLINICS_TRUTH, DATA

import cnasql
from cnasql import CnaError

METHODS = {"crisp": cnasql.cna, "fuzzy": cnasql.cna, "multi-value": cnasql.robust, "chain": cnasql.cna}


@pytest.fixture
def report(tmp_path):
    return lambda source, **options: read_page(cnasql.report(source, output=tmp_path / "report.html", **options))


def number(text):
    return float(text.replace(",", ""))


@pytest.mark.parametrize("name", [name for name in ANALYSES if name != "empty"])
def test_the_numbers_in_word_are_the_results(name, tmp_path):
    source, options = ANALYSES[name][0](), ANALYSES[name][1]
    read = read_word(cnasql.report(source, output=tmp_path / "paper.docx", **options))
    model = METHODS.get(name, cnasql.discover)(source, **options).best
    assert str(model) in read.paragraphs
    for outcome, asf in zip(model.outcomes, model.formula, strict=True):
        formula = model.notation.model((asf,))
        *paths, whole = read.table(f"fit of each path to {outcome}.")
        for shown, path in zip(paths, cnasql.paths(source, formula).to_pylist(), strict=True):
            assert shown["Conditions"] == path["path"]
            for column in ("Consistency", "Raw coverage", "Unique coverage"):
                assert shown[column] == f"{path[column.lower().replace(' ', '_')]:.3f}"
        (fit,) = cnasql.evaluate(source, formula).to_pylist()
        assert (whole["Consistency"], whole["Raw coverage"]) == (f"{fit['scon']:.3f}", f"{fit['scov']:.3f}")

        cases, rows = cnasql.cases(source, formula).to_pylist(), read.table(f"Solution table for {outcome}")
        verdicts = [case["verdict"] for case in cases]
        assert [number(whole["Covered"]), number(whole["Against"])] == list(
            map(verdicts.count, ["covered", "counterexample"])
        )
        if name == "large":
            assert sum(number(row["With the outcome"]) for row in rows if row["Path"] == "none") == verdicts.count(
                "uncovered"
            )
            assert sum(number(row["With the outcome"]) + number(row["Without it"]) for row in rows) == len(cases)
        else:
            deviant = {row["Case"]: bool(row.get("Deviant")) for row in rows}
            assert deviant == {case["case"]: case["deviant"] for case in cases}


def test_the_appendix_has_the_results_of_the_checks(report):
    source = DATA / "districts.toml"
    read, ranked = report(source, holdout=0.3, budget=5), cnasql.robust(source, holdout=0.3).models.to_pylist()
    shown = read.table("first models of the robustness")
    assert [(row["Model"], number(row["Robustness"])) for row in shown] == [
        (row["condition"], row["score"]) for row in ranked[:5]
    ]
    path = cnasql.sensitivity(source).paths.to_pylist()[0]
    assert read.table("variants return")[0]["Variants"] == str(path["variants"])
    fit = cnasql.cna(source, holdout=0.3).holdout.to_pylist()[0]
    assert read.table("Fit on the withheld")[0]["Coverage, withheld"].startswith(
        f"{fit['cov']:.3f} ({fit['cov_low']:.3f}"
    )


def test_wide_data_get_the_ladder(report):
    source = cnasql.simulate("A*b + C*D*E + F*G*H + I*J*K <-> Y", rows=200, noise=0.02)
    first = cnasql.screen(source, "Y", ladder=True, measures="standard").to_pylist()[0]
    shown = report(source, outcome="Y", budget=0.2).table("widest minimally sufficient")[0]
    assert (shown["Threshold"], shown["Condition"], number(shown["Covered"])) == (
        "1",
        first["condition"],
        first["cases"],
    )


def test_the_headline_follows_the_thresholds_and_no_other_method_stands_in(report):
    read = report(CLINICS, outcome="ADOPTED", con=0.99, cov=0.9)
    assert read.paragraphs[2].startswith("No model was found by standard CNA with") and "≥ 0.9." in read.paragraphs[2]
    assert "Results" not in read.paragraphs and "cov = 0.85 gives" in read.text
    assert read.table("first models of the discover")[0]["Model"] == CLINICS_TRUTH


def test_rivals_are_named_with_what_they_share(report):
    options = {"outcome": "ADOPTED", "con": 0.75, "cov": 0.7}
    read, models = report(CLINICS, **options), cnasql.cna(CLINICS, **options).asf["condition"].to_pylist()
    assert len(models) > 2 and f"It has {len(models) - 1} rivals" in read.text
    assert [row["Model"] for row in read.table("The models of standard CNA")] == models[:10]
    assert "claim at least the following" in read.text or "no claim in common" in read.text


def test_a_chosen_model_is_the_subject_and_its_shortfall_is_stated(report):
    read = report(CLINICS, model="AUDIT*TRAINING <-> ADOPTED", cov=0.9, con=0.85, measures="standard")
    assert read.paragraphs[3] == "AUDIT*TRAINING <-> ADOPTED"
    assert "chosen by the analyst. It is not among the results of standard CNA" in read.text
    assert "Its coverage, 0.559, is below the threshold of 0.9." in read.text
    with pytest.raises(CnaError, match="The model explains ADOPTED, but the outcome is RURAL"):
        report(CLINICS, model=CLINICS_TRUTH, outcome="RURAL")


def test_the_methods_say_what_was_done(report, write):
    rows = [f"{20 + i},{i % 2},{'' if i < 3 else i % 3 // 2},{int(i >= 20 and i % 2)}" for i in range(40)]
    source = write("\n".join(["AGE,A,B,Y", *rows]))
    options = {"calibrate": "OLD = AGE >= 40", "missing": "drop", "ordering": "A, B < Y", "con": 0.9, "con_msc": 0.8}
    text = report(source, outcome="Y", unit="sites", where="AGE > 20", **options).text
    for words in (
        "covered 37 sites, read from data.csv",
        "kept only where AGE > 20",
        "left out (2 of 39)",
        "present if AGE is at least 40",
        "prevalence-adjusted consistency ≥ 0.9",
        "single paths was 0.8",
        "ordering was A, B < Y",
        f"cnasql {cnasql.__version__}",
        "De Souter L",
    ):
        assert words in text
    assert "Redesigning Social Inquiry" not in text


def test_a_part_past_its_budget_is_left_out_with_its_command(report):
    read = report(DATA / "districts.toml", budget=0.001)
    assert "DOCTORS*remote + OUTREACH*RICH <-> VACCINATED" in read.paragraphs
    assert all(f"“cnasql {name} analysis.toml”" in read.text for name in ("robust", "sensitivity"))
    assert "Robustness was checked" not in read.text and "To check sensitivity" not in read.text


def test_it_is_the_same_from_every_front_end_and_its_settings_reproduce_it(cli, tmp_path):
    source = shutil.copy(CLINICS, tmp_path)
    first = cnasql.report(source, "ADOPTED", tmp_path / "first.html", cov=0.99, where="RURAL >= 0")
    cli(
        "report",
        source,
        "--outcome",
        "ADOPTED",
        "--cov",
        "0.99",
        "--where",
        "RURAL >= 0",
        "-o",
        tmp_path / "second.html",
    )
    (tmp_path / "analysis.toml").write_text(read_page(first).analysis_file)
    cli("report", tmp_path / "analysis.toml", "-o", tmp_path / "third.html")
    assert first.read_text() == (tmp_path / "second.html").read_text() == (tmp_path / "third.html").read_text()
    assert tomllib.loads(read_page(first).analysis_file)["source"] == "clinics.csv"


def test_a_saved_model_brings_its_calibration_into_the_settings(report, tmp_path):
    cnasql.cna(DATA / "districts.toml", labels={"RICH": "wealth"}, save_model=tmp_path / "model.json")
    read = report(DATA / "districts.csv", model=tmp_path / "model.json", budget=0.001)
    assert "“wealth” was high" in read.text
    (tmp_path / "analysis.toml").write_text(read.analysis_file)
    assert report(tmp_path / "analysis.toml") == read
    assert "[29..35]" in report(DATA / "districts.toml", model=tmp_path / "model.json", budget=0.001).analysis_file


def test_raw_numbers_and_blanks_are_written_up_and_the_model_can_be_passed_back(report):
    ages = [None if i % 17 == 0 else 20.5 + i % 60 for i in range(300)]
    source = pa.table(
        {"age": ages, "member": [i % 2 for i in range(300)], "left": [int((age or 0) > 50) for age in ages]}
    )
    model = cnasql.discover(source, "left").best
    for read in (report(source, outcome="left"), report(source, model=str(model))):
        assert str(model) in read.paragraphs and "missing values (18 in all)" in read.text
        assert "This could not be computed from the data as they are" in read.text


def test_a_password_in_the_users_sql_is_hidden(tmp_path):
    where = "'host=db password=hunter2' <> 'postgresql://ann:hunter2@db'"
    assert "hunter2" not in cnasql.report(CLINICS, "ADOPTED", tmp_path / "report.html", where=where).read_text()


def test_a_refused_check_quotes_no_value(report):
    remarks = [f"ask Pat {i % 50}" for i in range(60)]
    source = pa.table({"remark": remarks, "A": [i % 2 for i in range(60)], "Y": [i % 2 for i in range(60)]})
    text = report(source, outcome="Y", anonymous=True).text
    assert "“cnasql robust analysis.toml” says what to change" in text and "ask Pat" not in text


def test_a_chosen_model_is_described_on_the_cases_that_the_search_kept(report):
    source = pa.table({"A": [0, 1] * 10, "B": [None] * 4 + [0, 0, 1, 1] * 4, "Y": [0, 1] * 10})
    options = {"missing": "drop", "con": 1, "outcome": "Y"}
    found, chosen = report(source, **options), report(source, model="A <-> Y", **options)
    assert found.table("Solution table") == chosen.table("Solution table") and "covered 16 cases" in chosen.text


def test_a_report_does_not_name_the_folders_of_its_author(tmp_path, monkeypatch):
    home = tmp_path / "private_home"
    for folder in ("data", "paper"):
        (home / folder).mkdir(parents=True)
    monkeypatch.setenv("HOME", str(home))
    (source := home / "data" / "clinics.csv").write_text(CLINICS.read_text())
    text = cnasql.report(source, "ADOPTED", home / "paper" / "report.html").read_text()
    assert "private_home" not in text and "~/data/clinics.csv" in text
