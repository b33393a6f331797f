"""Time `cnasql report -o paper.docx` as a whole command, start-up included. Further analysis files may be named."""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import xlsxwriter
from tables import duration, print_head, print_row

import cnasql

DATA = Path(__file__).parents[2] / "data"
SCALE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def survey(folder, sites=80, questions=70):
    """A workbook of yes/no and five-point answers with blanks, and its analysis file."""
    rng = np.random.default_rng(0)
    steps = rng.integers(5, size=(sites, questions))
    agrees = steps >= 3
    high = (agrees[:, 0] | (agrees[:, 1] & agrees[:, 2])) ^ (rng.random(sites) < 0.05)
    with xlsxwriter.Workbook(folder / "survey.xlsx") as book:
        sheet = book.add_worksheet()
        headers = [
            f"Q{i + 1}. In this year, did your site make use of strategy number {i + 1}?" for i in range(questions)
        ]
        sheet.write_row(0, 0, ["Site", *headers, "Starts"])
        for site in range(sites):
            answers = [SCALE[step] if i % 2 else "Yes" if step >= 3 else "No" for i, step in enumerate(steps[site])]
            answers = ["" if rng.random() < 0.02 else answer for answer in answers]
            sheet.write_row(site + 1, 0, [f"Site {site}", *answers, int(rng.integers(20, 200) + 180 * high[site])])
    (folder / "survey.toml").write_text(
        'source = "survey.xlsx"\noutcome = "HIGH"\ncalibrate = ["HIGH = Starts >= 200", "Q* >= Agree"]\n'
    )
    return [folder / "survey.toml"]


def million(folder, kind):
    path = folder / f"{kind}.parquet"
    cnasql.simulate("A*b + C*D + E*F*g + H*I <-> Y", rows=1_000_000, noise=0.05, kind=kind, output=path)
    return [path, "--outcome", "Y"]


def timed(arguments):
    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, cpu_before = time.perf_counter(), cpu()
    subprocess.run([sys.executable, "-m", "cnasql", "report", *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - start, cpu() - cpu_before


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        analyses = {path.name: [path] for path in arguments.files} | {
            "a survey of 80 sites × 70 questions": survey(folder),
            "data/districts.toml": [DATA / "districts.toml"],
            "a million rows × 10 crisp factors": million(folder, "crisp"),
            "a million rows × 10 fuzzy factors": million(folder, "fuzzy"),
        }
        print_head("analysis", "wall time", "CPU time")
        for title, source in analyses.items():
            runs = [timed([*source, "-o", folder / "paper.docx"]) for _ in range(arguments.repeats)]
            print_row(title, *(duration(statistics.median(times)) for times in zip(*runs, strict=True)))


if __name__ == "__main__":
    main()
