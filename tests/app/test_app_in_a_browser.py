"""Whole journeys in Chromium. Every step waits for the page to be idle, and never for a time."""

import socket

import duckdb
import pytest
from app_user import survey_workbook
from support import CLINICS, CLINICS_TRUTH, DATA

from cnasql.engines.urls import Url

PATIENCE = 120_000
DISTRICTS_TRUTH = "DOCTORS*remote + OUTREACH*RICH <-> VACCINATED"


class Tab:
    def __init__(self, page):
        self.page = page

    def idle(self):
        self.page.wait_for_selector("body:not(.sending) #frame:not([data-busy])")
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return self

    def click(self, *selectors):
        for selector in selectors:
            self.page.click(selector)
            self.idle()
        return self

    def type(self, selector, text):
        self.page.fill(selector, text)
        return self.press("Enter")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.idle()
        return self

    def choose(self, selector, label):
        self.page.select_option(selector, label=label)
        return self.idle()

    def upload(self, path):
        self.page.set_input_files("#upload", path)
        self.page.wait_for_url("**/data")
        return self.idle()

    def tab_to(self, wanted):
        for _ in range(80):
            if self.page.evaluate("document.activeElement.id") == wanted:
                return self
            self.page.keyboard.press("Tab")
        raise AssertionError(f"Tab does not reach {wanted}")

    @property
    def text(self):
        return self.page.inner_text("main")

    @property
    def first_model(self):
        return self.page.locator("[data-formula]").first.get_attribute("data-formula")

    def word_report(self):
        import docx

        self.click("#step-write-up")
        with self.page.expect_download() as download:
            self.page.click("#get-docx")
        assert download.value.suggested_filename.endswith(".docx")
        return "\n".join(paragraph.text for paragraph in docx.Document(str(download.value.path())).paragraphs)


@pytest.fixture
def visit(browser, serve):
    """Opens an app on a laptop's screen. No script may fail, and no request may leave the app."""
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    context.set_default_timeout(PATIENCE)
    faults, requests, addresses = [], [], ["data:"]
    context.on("request", lambda request: requests.append(request.url))
    context.on("weberror", lambda fault: faults.append(str(fault.error)))
    context.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))

    def start(file=None):
        served, tab = serve(file), Tab(context.new_page())
        addresses.append(served.address)
        tab.served = served
        tab.page.goto(served.address)
        return tab.idle()

    yield start
    context.close()
    assert faults == []
    assert [url for url in requests if not url.startswith(tuple(addresses))] == []


def test_from_a_raw_survey_workbook_to_the_word_report(visit, tmp_path):
    tab = visit().upload(survey_workbook(tmp_path / "survey.xlsx"))
    assert "Which sheet has your cases?" in tab.text
    tab.click("#parts >> text=Wave 2", "text=Treat it as missing")
    assert "90 rows, 16 columns" in tab.text
    assert "Site 0" in tab.click("#tab-rows").text

    tab.click("#next").choose("#outcome", "Patients treated").type("#anchor-1", "100")
    tab.click("#tab-many", "#battery-1 button:text-is('Agree')")
    tab.page.fill("#find", "number 3 ")
    tab.click("#factor-list a:visible").type("#describe", "had a champion")
    assert tab.page.locator("#factor-list li:visible").count() == 1
    assert tab.first_model == 'Q1 + Q2*Q3 <-> "Patients treated"'

    assert "some lack a value" in tab.click("#next", "#method-run").page.inner_text("#found [role=alert]")
    assert (
        "1 model"
        in tab.click("#method-discover", "#standardise").type("#option-con", "1").type("#option-cov", "1").text
    )
    assert "Solution table" in tab.click("#next").text
    assert "had a champion" in tab.word_report()


def test_from_a_fuzzy_table_to_the_word_report(visit, tmp_path):
    import cnasql

    cnasql.calibrate(DATA / "districts.toml", write=tmp_path / "scores.csv")
    tab = visit().upload(tmp_path / "scores.csv")
    assert "Scores from 0 to 1" in tab.text
    tab.click("#next").choose("#outcome", "VACCINATED").click("#next", "#method-robust")
    assert "side by side" in tab.text
    assert "No model" in tab.click("#method-run", "[id='cell-1.0-1.0']").text
    assert tab.click("[id='cell-0.9-0.9']").first_model == DISTRICTS_TRUTH
    tab.click("#next")
    tab.page.wait_for_function("() => document.querySelector('#xy img').naturalWidth > 0")
    assert "95% interval" in tab.click("#hold").text
    assert "Unknown factor" in tab.type("#option-model", "NURSES <-> VACCINATED").text
    assert "DOCTORS" in tab.click("#undo").word_report()


@pytest.mark.only("postgres")
def test_from_a_postgresql_table_to_the_word_report(warehouse, visit, tmp_path, caplog):
    stored = warehouse.put(duckdb.read_csv(CLINICS).to_arrow_table())
    url, tab = Url.parse(stored["source"]), visit()
    for name, value in {"host": url.host, "port": url.port, "database": url.path[0], "user": url.user}.items():
        tab.page.fill(f"#by-server [name={name}]", str(value))
    tab.type("#by-server [name=password]", "not the password")
    assert "password" in tab.page.inner_text("[role=alert]:visible")
    tab.type("[role=alert] [name=password]", url.password)

    caplog.set_level("INFO", "cnasql.sql")
    tab.click(f"#parts >> text={stored['table'].partition('.')[2]}", "#step-models", "#step-data")
    assert not caplog.records
    assert "80 rows" in tab.click("#query").text
    tab.click("#next", "#automate").choose("#outcome", "ADOPTED")
    assert tab.first_model == CLINICS_TRUTH
    assert "clinic 0" not in tab.click("#step-checks").text
    assert "CHAMPION" in tab.word_report()
    tab.click("#save")
    assert url.password not in tab.page.content()
    assert not [path for path in (tmp_path / "home").rglob("*.*") if path.is_file() and b"w0rd" in path.read_bytes()]


def test_dragging_a_cut_changes_the_models_and_is_undone_in_one_step(visit):
    tab = visit(DATA / "districts.toml").click("#next")
    box, mouse = tab.page.locator(".histogram svg").bounding_box(), tab.page.mouse
    low, high = (float(tab.page.get_attribute("#handle-2", end)) for end in ("min", "max"))

    def place(value):
        return box["x"] + box["width"] * (value - low) / (high - low), box["y"] + 50

    mouse.move(*place(70))
    mouse.down()
    mouse.move(*place(62), steps=4)
    tab.idle()
    mouse.move(*place(50), steps=4)  # past its neighbour, where it stops
    mouse.up()
    assert 55 < float(tab.idle().page.input_value("#anchor-2")) < 56
    assert DISTRICTS_TRUTH not in tab.page.content().replace("&lt;", "<").replace("&gt;", ">")

    tab.page.reload()
    assert 55 < float(tab.idle().page.input_value("#anchor-2")) < 56
    assert tab.press("Control+z").page.input_value("#anchor-2") == "70"
    assert tab.first_model == DISTRICTS_TRUTH
    assert "comes back in" in tab.click("#step-checks", "#vary").text


def test_the_keyboard_is_enough(visit):
    tab = visit().tab_to("example-districts").press("Enter").tab_to("next").press("Enter")
    tab.tab_to("handle-2").press("ArrowRight", "ArrowRight")
    assert tab.page.input_value("#anchor-2") == "70.2"
    tab.tab_to("next").press("Enter").tab_to("slide-con").press("ArrowLeft")
    assert tab.page.input_value("#option-con") == "0.89"
    assert "Saved as" in tab.press("Control+s").text


def test_users_text_stays_text(visit, write):
    attack = "<img src=x onerror=alert(1)><u>\"'"
    quoted = attack.replace('"', '""')
    rows = "".join(f'"{quoted}{i}","{quoted}{i % 3}",{i}.5,{int(i % 3 == 0)}\n' for i in range(30))
    tab = visit(write(f'case,"A{quoted}","B{quoted}",Y\n{rows}', "<u>.csv"))
    tab.click("#step-factors").choose("#outcome", "Y").type("#describe", attack)
    for steps in (
        ["#factor-1"],
        ["#factor-2", "#mode-2"],
        ["#tab-check"],
        ["#step-data"],
        ["#tab-rows"],
        ["#step-models"],
        ["#step-checks"],
        ["#step-write-up"],
    ):
        assert "<img src=x" in tab.click(*steps).text
        assert tab.page.locator("u, [onerror]").count() == 0


def test_the_guards_in_a_browser(visit, browser, write):
    tab = visit(write(f"source = '{CLINICS}'\nwhere = 'RURAL = 1'", "study.toml"))
    assert "RURAL = 1" in tab.text
    assert "7 columns" in tab.click("#approve").text

    stranger = browser.new_page()
    assert stranger.goto(tab.served.address.rsplit("/", 2)[0] + "/data").status == 403
    stranger.close()

    tab.click("#open").page.evaluate("document.getElementById('frame').dataset.uploadLimit = 10")
    tab.page.set_input_files("#upload", CLINICS)
    tab.page.wait_for_selector("text=by typing its path")

    tab.served.stop()
    while _listens(tab.served):
        tab.page.evaluate("0")
    tab.page.click("#step-data")
    tab.page.wait_for_selector("#offline")


def _listens(served):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(served.address.split(":")[2].partition("/")[0]))) == 0
