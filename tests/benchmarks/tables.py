"""Generated tables for the benchmarks: independent factors, and the outcome Y of A*b + C*D*e + F*B."""

import ast
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

TRUTH = "A*b + B*F + C*D*e <-> Y"


def batch(rng, rows, columns, fuzzy):
    names = [*"ABCDEF", *(f"V{i}" for i in range(7, columns))]
    x = {
        name: rng.beta(0.4, 0.4, rows).round(3) if fuzzy else rng.integers(2, size=rows, dtype=np.int32)
        for name in names
    }
    paths = [(x["A"], 1 - x["B"]), (x["C"], x["D"], 1 - x["E"]), (x["F"], x["B"])]
    y = np.max([np.min(path, axis=0) for path in paths], axis=0)
    noisy = (y + rng.normal(0, 0.15, rows)).clip(0, 1).round(3) if fuzzy else y ^ (rng.random(rows) < 0.1)
    return pa.table(x | {"Y": noisy})


def generated(folder, rows, columns, fuzzy=False, suffix="parquet", seed=0):
    """The path of a table, which is made on first use."""
    path = folder / f"{'fuzzy' if fuzzy else 'crisp'}-{rows}x{columns}-{seed}.{suffix}"
    if not path.exists():
        rng, draft = np.random.default_rng(seed), path.with_suffix(".draft")
        kind = pyarrow.parquet.ParquetWriter if suffix == "parquet" else pyarrow.csv.CSVWriter
        with kind(str(draft), batch(rng, 1, columns, fuzzy).schema) as writer:
            for start in range(0, rows, 122_880):
                writer.write_table(batch(rng, min(122_880, rows - start), columns, fuzzy))
        draft.rename(path)
    return path


PEAK = "int(next(line for line in open('/proc/self/status') if line.startswith('VmHWM')).split()[1]) / 1024"


def in_fresh_process(setup, statement, answer="None", seconds=2.0, clock="perf_counter"):
    """The median seconds of a statement after a warm-up, the process's peak megabytes, and an answer.

    A statement that takes longer than `seconds` runs only once more, and one that takes ten times as long not at all.
    """
    program = f"""
import statistics, time
import cnasql
{setup}
times = []
while len(times) < 2 or (sum(times[1:]) < {seconds} and len(times) < 60):
    started = time.{clock}()
    result = {statement}
    times.append(time.{clock}() - started)
    if times[0] > 10 * {seconds}:
        break
print(repr((statistics.median(times[1:] or times), {PEAK}, {answer})))
"""
    printed = subprocess.run([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True, check=True).stdout
    return ast.literal_eval(printed.splitlines()[-1])  # DuckDB's progress bar may come first


def duration(seconds):
    return "–" if seconds is None else f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_head(*names):
    print_row(*names)
    print_row(*["---"] * len(names))
