"""Time every function at a usual size and at ten times its rows, factors and levels, and every command once.

Each call runs in a process of its own, and is stopped at the cap. A refusal counts as an answer, and shows its time.
The figures are CPU seconds, which depend little on what else the machine does. Set PYTHONPATH to time another checkout.
"""

import argparse
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv
from tables import duration, print_head, print_row

import cnasql

STOPPED = 124


class Shape(NamedTuple):
    kind: str
    rows: int
    factors: int
    levels: int = 2


def shapes(rows):
    return {
        "crisp": Shape("crisp", rows, 10),
        "× rows": Shape("crisp", 10 * rows, 10),
        "× factors": Shape("crisp", rows, 100),
        "fuzzy": Shape("fuzzy", rows, 8),
        "fuzzy × rows": Shape("fuzzy", 10 * rows, 8),
        "fuzzy × factors": Shape("fuzzy", rows, 80),
        "3 levels": Shape("levels", rows, 8, 3),
        "× levels": Shape("levels", rows, 8, 30),
    }


class Job(NamedTuple):
    """A table on disk, and what to say about it."""

    path: str
    shape: Shape
    outcome: str
    truth: str
    folder: Path


def make_job(folder, shape):
    """The outcome follows X1*x2 + X3*X4, with noise."""
    rng = np.random.default_rng(0)
    size = shape.factors, shape.rows
    outcome, truth = "Y", "X1*x2 + X3*X4 <-> Y"
    if shape.kind == "fuzzy":
        x = rng.beta(0.4, 0.4, size).round(3)
        y = np.maximum(np.minimum(x[0], 1 - x[1]), np.minimum(x[2], x[3]))
        y = (y + rng.normal(0, 0.15, shape.rows)).clip(0, 1).round(3)
    else:
        # Whatever the number of levels, half of the cases have level 1.
        x = np.where(rng.random(size) < 0.5, 1, rng.choice([0, *range(2, shape.levels)], size))
        second = x[1] == (1 if shape.kind == "levels" else 0)
        y = (((x[0] == 1) & second | (x[2] == 1) & (x[3] == 1)) ^ (rng.random(shape.rows) < 0.1)).astype(int)
    if shape.kind == "levels":
        x, outcome, truth = np.char.add("L", x.astype(str)), "Y=1", "X1=L1*X2=L1 + X3=L1*X4=L1 <-> Y=1"
    path = folder / f"{'-'.join(map(str, shape))}.csv"
    pyarrow.csv.write_csv(pa.table([*x, y], names=[*(f"X{i + 1}" for i in range(shape.factors)), "Y"]), path)
    return Job(str(path), shape, outcome, truth, folder)


def long_condition(job):
    """A chain of as many factors as the table has, up to 20."""
    return " + ".join(f"X{i}*x{i + 1}" for i in range(1, min(20, job.shape.factors)))


def classify(job):
    frame = pyarrow.csv.read_csv(job.path).to_pandas()
    return cnasql.CnaClassifier().fit(frame.drop(columns="Y"), frame["Y"] > 0.5).predict(frame.drop(columns="Y"))


CALLS = {
    "Dataset": lambda job: cnasql.Dataset(job.path).close(),
    "cna": lambda job: cnasql.cna(job.path, job.outcome, 0.8, 0.8).asf,
    "cna, all outcomes": lambda job: cnasql.cna(job.path, con=0.85, cov=0.85).csf,
    "cna, details": lambda job: cnasql.cna(job.path, job.outcome, 0.8, 0.8, details=True).asf,
    "cna, sql": lambda job: cnasql.cna(job.path, job.outcome, 0.8, 0.8, counting="sql").asf,
    "cna, holdout": lambda job: cnasql.cna(job.path, job.outcome, 0.8, 0.8, holdout=0.3).holdout,
    "msc": lambda job: cnasql.msc(job.path, job.outcome, 0.8),
    "robust": lambda job: cnasql.robust(job.path, job.outcome).models,
    "discover": lambda job: cnasql.discover(job.path, job.outcome).models,
    "discover, all outcomes": lambda job: cnasql.discover(job.path).models,
    "discover, sql": lambda job: cnasql.discover(job.path, job.outcome, counting="sql").models,
    "discover, folds": lambda job: cnasql.discover(job.path, job.outcome, folds=5),
    "screen": lambda job: cnasql.screen(job.path, job.outcome),
    "diagnose": lambda job: cnasql.diagnose(job.path, job.outcome),
    "optima": lambda job: cnasql.optima(job.path, job.outcome),
    "configurations": lambda job: cnasql.configurations(job.path),
    "evaluate": lambda job: cnasql.evaluate(job.path, job.truth),
    "paths": lambda job: cnasql.paths(job.path, job.truth),
    "cases": lambda job: cnasql.cases(job.path, job.truth),
    "calibrate": lambda job: cnasql.calibrate(job.path, calibrate="Y > 0.5"),
    "sensitivity": lambda job: cnasql.sensitivity(job.path, job.outcome, calibrate="Y > 0.5"),
    "report": lambda job: cnasql.report(job.path, job.outcome, output=job.folder / "report.html"),
    "report, Word": lambda job: cnasql.report(job.path, model=job.truth, output=job.folder / "report.docx"),
    "Model.predict": lambda job: cnasql.Model.parse(job.truth).predict(job.path),
    "CnaClassifier": classify,
    "to_sql": lambda job: cnasql.to_sql(job.truth, job.path),
    "save": lambda job: cnasql.save(cnasql.configurations(job.path), job.folder / "table.xlsx"),
    "against_truth": lambda job: cnasql.against_truth(job.path, job.truth),
    "simulate": lambda job: cnasql.simulate(rows=job.shape.rows, factors=job.shape.factors, noise=0.1),
    "graph": lambda job: cnasql.save(cnasql.graph(f"{long_condition(job)} <-> Y"), job.folder / "graph.svg"),
    "minimalize": lambda job: cnasql.minimalize(long_condition(job)),
    "is_causal_submodel": lambda job: cnasql.is_causal_submodel("X1 <-> Y", f"{long_condition(job)} <-> Y"),
    "score_models": lambda job: cnasql.score_models([job.truth] * job.shape.rows, job.truth),
}

COMMANDS = {
    "run": ["--outcome", "Y", "--con", "0.8", "--cov", "0.8"],
    **{name: ["--outcome", "Y"] for name in ("msc", "robust", "discover", "screen", "diagnose", "optima", "report")},
    **{name: ["X1*x2 + X3*X4 <-> Y"] for name in ("evaluate", "paths", "cases")},
    "configurations": [],
    "calibrate": [],
    "sensitivity": ["--outcome", "Y", "--calibrate", "Y > 0.5"],
}


def _stop_at(cap):
    while time.process_time() < cap:
        time.sleep(0.1)
    os._exit(STOPPED)


def _in_child(name, job, cap, pipe):
    threading.Thread(target=_stop_at, args=(cap,), daemon=True).start()
    times, remark = [], ""
    while len(times) < 2 and sum(times) < cap / 10:
        started = time.process_time()
        try:
            CALLS[name](job)
        except cnasql.CnaError:
            remark = ", refused"
        except (AttributeError, TypeError) as error:
            pipe.send((0, f"– ({type(error).__name__})"))
            return
        times.append(time.process_time() - started)
    pipe.send((times[-1], duration(times[-1]) + remark))


def time_call(name, job, cap):
    """CPU seconds, and their text."""
    ours, theirs = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=_in_child, args=(name, job, cap, theirs))
    child.start()
    child.join()
    if ours.poll():
        return ours.recv()
    return cap, f"over {cap:g} s" if child.exitcode == STOPPED else "FAILED"


def time_command(name, job):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "cnasql", name, job.path, *COMMANDS[name]]
    code = subprocess.run(command, capture_output=True, cwd=job.folder).returncode
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return f"exit code {code}" if code else duration(seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help='only these functions, or "commands"')
    parser.add_argument("--rows", type=int, default=500, help="the usual number of rows")
    parser.add_argument("--cap", type=float, default=10, help="CPU seconds for each call")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        jobs = {label: make_job(Path(folder), shape) for label, shape in shapes(arguments.rows).items()}
        tiny = make_job(Path(folder), Shape("fuzzy", 50, 4))
        timed = []
        print_head("function", *jobs)
        for name in [name for name in CALLS if name in (arguments.names or CALLS)]:
            with suppress(cnasql.CnaError, AttributeError, TypeError):
                CALLS[name](tiny)  # so that its imports are done
            results = {label: time_call(name, job, arguments.cap) for label, job in jobs.items()}
            timed += [(seconds, name, label, text) for label, (seconds, text) in results.items()]
            print_row(name, *(text for _, text in results.values()))
        print(
            "\nSlowest:", "; ".join(f"{name} ({label}) {text}" for _, name, label, text in sorted(timed)[:-6:-1]), "\n"
        )
        if "commands" in (arguments.names or ["commands"]):
            print_head("command", "crisp, as a whole process")
            for name in COMMANDS:
                print_row(name, time_command(name, jobs["crisp"]))


if __name__ == "__main__":
    main()
