"""Time cnasql beside R's cna and frscore in one run, and check that the answers agree.

R is used if Rscript is on the PATH with those packages installed. Both sides are timed in-process after a warm-up:
R with its data frame loaded, cnasql from the file. The published tables come from the installed R package.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from tables import duration, generated, in_fresh_process, print_head, print_row

from cnasql.studies import designs


@dataclass
class Workload:
    name: str
    floor: float
    files: list[Path]
    options: dict = field(default_factory=dict)
    r_options: str = ""
    table: str = "asf"


def published(folder, name):
    path = folder / f"{name}.csv"
    if not path.exists() and has_r("cna"):
        run_r(
            f"d <- cna::d.{name}; write.csv(if (.row_names_info(d) > 0) cbind(case = rownames(d), d) else d, "
            f"'{path}', row.names = FALSE)"
        )
    return [path] if path.exists() else []


def study_tables(folder, count, seed):
    paths = [folder / f"study-{seed}-{i}.csv" for i in range(count)]
    for i, path in enumerate(paths):
        samples = list(designs.measures(np.random.default_rng([seed, i]), "crisp", "outcome"))
        pyarrow.csv.write_csv(pa.table(samples[i % 9].values), path)
    return paths


def workloads(folder, seed):
    women, volatile, y = published(folder, "women"), published(folder, "volatile"), {"outcome": "Y"}
    yield Workload("small", 30, women)
    yield Workload("command", 3, women)
    yield Workload(
        "deep", 800, volatile, {"outcome": "VO2", "maxstep": (6, 6, 16)}, "outcome = 'VO2', maxstep = c(6, 6, 16)"
    )
    yield Workload(
        "chains",
        150,
        volatile,
        {"ordering": "VO2", "maxstep": (4, 4, 10)},
        "ordering = 'VO2', maxstep = c(4, 4, 10)",
        "csf",
    )
    options = {"outcome": ["V13", "V11"], "con": 0.8, "cov": 0.8}
    yield Workload(
        "wide", 150, published(folder, "highdim"), options, "outcome = c('V13', 'V11'), con = 0.8, cov = 0.8"
    )
    for name, floor, shape, con, cov in [
        ("wide and tall", 300, (10_000, 50, False, "csv"), 0.85, 0.7),
        ("tall crisp", 120, (10_000_000, 12), 0.8, 0.8),
        ("tall fuzzy", 130, (1_000_000, 8, True), 0.9, 0.9),
    ]:
        yield Workload(
            name,
            floor,
            [generated(folder, *shape, seed=seed)],
            y | {"con": con, "cov": cov},
            f"outcome = 'Y', con = {con}, cov = {cov}",
        )
    options = {"outcome": "WNP", "range": (0.75, 1), "step": 0.01}
    yield Workload(
        "fine grid",
        4000,
        women,
        options,
        "outcome = 'WNP', fit.range = c(1, 0.75), granularity = 0.01, maxsols = Inf",
        "models",
    )
    options = {
        "outcome": "A",
        "thresholds": (0.65, 0.75, 0.85, 0.95),
        "maxstep": (3, 5, 16),
        "max_models": 150,
        "max_per_pair": 1000,
    }
    r_options = (
        "outcome = 'A', fit.range = c(0.95, 0.65), granularity = 0.1, maxstep = c(3, 5, 16), "
        "maxsols = 150, n.init = 1000"
    )
    yield Workload("study trial", 600, study_tables(folder, 18, seed), options, r_options, "models")


def run_r(program):
    return subprocess.run(["Rscript", "-e", program], capture_output=True, text=True, check=True).stdout


def has_r(package):
    return shutil.which("Rscript") and "TRUE" in run_r(f"cat(nzchar(system.file(package = '{package}')))")


def as_sets(formulas):
    parts = ([part.split("<->") for part in text.replace(" ", "").strip("()").split(")*(")] for text in formulas)
    return {
        frozenset((frozenset(frozenset(path.split("*")) for path in x.split("+")), y) for x, y in model)
        for model in parts
    }


def time_r(work):
    """Seconds for one file, peak megabytes, and the models."""
    robust = work.table == "models"
    if not has_r("frscore" if robust else "cna"):
        return None, None, None
    files = []
    for path in work.files:
        files.append(path.with_suffix(".csv"))
        if not files[-1].exists():
            pyarrow.csv.write_csv(pyarrow.parquet.read_table(path), files[-1])
    call = {
        "asf": f"asf(cna(d, {work.r_options}))",
        "csf": f"csf(cna(d, {work.r_options}), n.init = 1e6)",
        "models": f"frscored_cna(d, {work.r_options})$rean_models",
    }[work.table].replace(", )", ")")
    lines = run_r(f"""
        suppressMessages(library({"frscore" if robust else "cna"}))
        quiet <- function(x) {{ capture.output(r <- suppressWarnings(suppressMessages(x))); r }}
        warm <- quiet({"frscored_cna(d.error, fit.range = c(1, 0.9))" if robust else "csf(cna(d.educate))"})
        for (file in c({", ".join(f"'{path}'" for path in files)})) {{
          d <- read.csv(file); d$case <- NULL; times <- c()
          while (sum(times) < 1) {{
            times <- c(times, system.time(found <- quiet(tryCatch({call}, error = function(e) NULL)))[[3]])
          }}
          cat(median(times), as.character(found$condition), '\\n')
        }}
        cat(gsub('[^0-9]', '', grep('VmHWM', readLines('/proc/self/status'), value = TRUE)))
    """).splitlines()
    rows = [line.split() for line in lines[:-1]]
    return statistics.fmean(float(row[0]) for row in rows), int(lines[-1]) / 1024, [as_sets(row[1:]) for row in rows]


def time_cnasql(work, counting):
    call = (
        f"cnasql.{'robust' if work.table == 'models' else 'cna'}(f, measures='standard', "
        f"counting={counting!r}, **{work.options!r})"
    )
    statement = f"[{call}.{work.table} for f in {list(map(str, work.files))!r}]"
    seconds, peak, found = in_fresh_process(
        "", statement, "[(t['condition'].to_pylist(), t.column_names) for t in result]"
    )
    # The studies' cap breaks ties by a formula's text, which R spells differently, so capped results are not compared.
    return seconds / len(work.files), peak, [None if "partial" in names else as_sets(texts) for texts, names in found]


def time_process(*command):
    times = []
    for _ in range(8):
        started = time.perf_counter()
        subprocess.run(command, capture_output=True, check=True)
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:])


def measure(work, with_r):
    path = work.files[0]
    if work.name == "command":
        ours = [
            time_process(sys.executable, "-m", "cnasql", "run", path, "--measures", "standard", "--counting", c)
            for c in ("auto", "sql")
        ]
        r = (
            time_process("Rscript", "-e", f"library(cna); cna(read.csv('{path}', row.names = 1))")
            if with_r and has_r("cna")
            else None
        )
        return r, *ours, "–", "–", "–"
    r, r_peak, expected = time_r(work) if with_r else (None, None, None)
    (ours, peak, found), (sql, _, found_by_sql) = time_cnasql(work, "auto"), time_cnasql(work, "sql")
    scan = "–"
    if path.suffix == ".parquet":
        bare = in_fresh_process(
            "import duckdb", f"duckdb.sql(\"SELECT *, COUNT(*) FROM '{path}' GROUP BY ALL\").to_arrow_table()"
        )[0]
        scan = f"{ours / bare:.2f}×"
    same = found == found_by_sql and all(
        ours in (None, theirs) for ours, theirs in zip(found, expected or found, strict=True)
    )
    agree = "NO" if not same else "yes" if expected else "–"
    return (
        r,
        ours,
        sql,
        f"{peak:,.0f} MB" + (f" / {r_peak:,.0f} MB" if r_peak else ""),
        scan,
        f"{agree} ({sum(map(len, filter(None, found))):,})",
    )


def speed_up(theirs, ours):
    if not theirs:
        return "–"
    return f"{theirs / ours:.1f}×" if theirs < 10 * ours else f"{theirs / ours:,.0f}×"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these workloads")
    parser.add_argument(
        "--folder",
        type=Path,
        default=Path(tempfile.gettempdir()) / "cnasql-benchmarks",
        help="where the tables are kept",
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--without-r", action="store_true")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    print_head(
        "workload",
        "R",
        "cnasql",
        "speed-up",
        "floor",
        '`counting="sql"`',
        "peak memory (ours / R)",
        "of bare scan",
        "same models",
    )
    for work in workloads(arguments.folder, arguments.seed):
        if work.name in (arguments.names or [work.name]):
            if not work.files:
                print_row(work.name, "needs a table from R's cna package", *["–"] * 7)
                continue
            r, ours, sql, *rest = measure(work, not arguments.without_r)
            ratio, sql_ratio = speed_up(r, ours), speed_up(r, sql)
            print_row(
                work.name,
                duration(r),
                duration(ours),
                ratio,
                f"{work.floor:,}×",
                f"{duration(sql)} ({sql_ratio})",
                *rest,
            )


if __name__ == "__main__":
    main()
