"""How long the app takes from a moved slider to the new models on the page, measured in Chromium.

    python tests/benchmarks/app_latency.py [SURVEY.xlsx]

The workbook is a survey with a sheet FY16, 70 questions and the column "Treatment starts (n)". Each move is to a new
value, so no remembered answer serves it. CPU is the server's, for all that a move sets off.
"""

import os
import shutil
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from cnasql.app.folders import EXAMPLES, Folders
from cnasql.app.serving import Served
from cnasql.cli.workbench import command_line

IDLE = "body:not(.sending) #frame:not([data-busy])"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

MOVE = """async ([slider, value]) => {
  const started = performance.now();
  const field = document.getElementById(slider);
  field.value = value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  const shown = "body:not(.sending) :is(#live-models, #models)";
  while (!document.querySelector(shown)) await new Promise(requestAnimationFrame);
  return (performance.now() - started) / 1000;
}"""

DISTRICTS = {
    "calibrate": [
        "RICH = fuzzy(INCOME, 22, 32, 42)",
        "DOCTORS = fuzzy(2, 3.4, 4.8)",
        "REMOTE = fuzzy(DISTANCE, 8, 18, 30)",
        "ELDERLY = fuzzy(p5, median, p95)",
        "VACCINATED = fuzzy(55, 70, 85)",
    ],
    "outcome": "VACCINATED",
    "con": 0.9,
    "cov": 0.85,
}
SURVEY = {
    "sheet": "FY16",
    "na": "Don't know",
    "outcome": '"Treatment starts (n)"',
    "calibrate": ['"Treatment starts (n)" >= 200', "Q* >= Agree"],
    "con": 0.9,
    "cov": 0.85,
}
SHORT_LIST = {"method": "run", "missing": "absent", "factors": "Q17,Q30,Q49,Q52,Q67,Q43,Q9,Q47"}
THRESHOLD = ("models", "slide-con", [0.8, 0.82, 0.84, 0.86, 0.88, 0.92, 0.94])


def moves(survey):
    districts, anchor = EXAMPLES / "districts.csv", ("factors", "handle-2", [66, 67, 68, 69, 71, 72, 73])
    yield "districts, a threshold", 0.3, districts, DISTRICTS, THRESHOLD
    for method in ("run", "discover", "robust"):
        yield f"districts, an anchor, {method}", 0.3, districts, DISTRICTS | {"method": method}, anchor
    if survey:
        cut = ("factors", "handle-1", [170, 180, 190, 210, 220, 230, 240])
        yield "survey, a cut, discover on all 70", 1.5, survey, SURVEY | {"method": "discover"}, cut
        yield "survey, a cut, run on 8", 1.5, survey, SURVEY | SHORT_LIST, cut
        yield "survey, a threshold, run on 8", 1.5, survey, SURVEY | SHORT_LIST, THRESHOLD


def measure(page, served, screen, slider, values):
    page.goto(served.address + screen)
    waits, work = [], []
    for value in values:
        page.wait_for_selector(IDLE, timeout=120_000)
        before = time.process_time()
        waits.append(page.evaluate(MOVE, [slider, value]))
        page.wait_for_selector(IDLE, timeout=120_000)
        work.append(time.process_time() - before)
    return statistics.median(waits), max(waits), statistics.median(work)


def main(survey=None):
    print(f"{'move':36}{'median':>8}{'worst':>8}{'CPU':>8}{'target':>8}")
    with sync_playwright() as playwright:
        chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
        for title, target, source, options, move in moves(survey):
            with tempfile.TemporaryDirectory() as home:
                served = Served(str(source), 0, Folders.under(Path(home)), command_line)
                served.bench.change(served.bench.draft.changed(**options))
                server = threading.Thread(target=served.run)
                server.start()
                try:
                    seconds = [*measure(page, served, *move), target]
                finally:
                    served.stop()
                    server.join()
            print(f"{title:36}" + "".join(f"{value:8.2f}" for value in seconds), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
