"""Tall, wide tables in which hardly two rows are equal, each against one bare scan of its file.

The yardstick is that scan plus the same analysis of the file's first 20,000 rows. `--hundred-million` reads one file of
five million rows twenty times over, as a glob. `--postgres URL` and `--spark` count the scans of a million rows there.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from tables import duration, in_fresh_process, print_head, print_row

import cnasql

FLAGS_TRUTH = "V1*V2 + V3*V4*v5 + V6*V7*V8*v9 <-> Y"


def flags(rng, rows, factors):
    """Uncommon flags that go together. Each path works four times in five, and 1% of cases have Y without one."""
    proneness = rng.integers(40, 160, rows, dtype=np.uint16)
    x = [rng.integers(10_000, size=rows, dtype=np.uint16) < proneness * (10 + 7 * i % 21) for i in range(factors)]
    paths = [x[0] & x[1], x[2] & x[3] & ~x[4], x[5] & x[6] & x[7] & ~x[8]]
    y = np.any([rng.random(rows) < 0.01, *(path & (rng.random(rows) < 0.8) for path in paths)], axis=0)
    return [column.view(np.int8) for column in (*x, y)]


def scores(rng, rows, factors):
    """Scores of three decimals that go together. The outcome follows V1*v2 + V3*V4*V5, with normal errors."""
    proneness = rng.uniform(0.7, 1.4, rows)
    x = [(np.sin(rng.random(rows) * np.pi / 2) ** (2 * proneness)).round(3) for _ in range(factors)]
    y = np.maximum(np.minimum(x[0], 1 - x[1]), np.min(x[2:5], axis=0)) + rng.normal(0, 0.1, rows)
    return [*x, y.clip(0, 1).round(3)]


def table_file(folder, world, rows, factors, weighted=False):
    """The path of a table, which is made on first use."""
    path = folder / f"{world.__name__}-{rows}x{factors}{'-weighted' if weighted else ''}.parquet"
    if not path.exists():
        rng = np.random.default_rng(0)
        table = pa.table(world(rng, rows, factors), names=[*(f"V{i + 1}" for i in range(factors)), "Y"])
        table = table.append_column("W", [rng.lognormal(0, 0.5, rows)]) if weighted else table
        pyarrow.parquet.write_table(table[:20_000], path.with_suffix(".head.parquet"))
        pyarrow.parquet.write_table(table, path)
    return path


WORKLOADS = {
    "`discover`, 5 million × 100 crisp": ((flags, 5 * 10**6, 100), "discover({}, 'Y').models"),
    "`discover`, 1 million × 100, weighted": ((flags, 10**6, 100, True), "discover({}, 'Y', weight='W').models"),
    "`discover`, 2 million × 30 fuzzy": ((scores, 2 * 10**6, 30), "discover({}, 'Y').models"),
    "`screen`, 2 million × 100 crisp": ((flags, 2 * 10**6, 100), "screen({}, 'Y')"),
    "`run`, 1 million × 60 crisp": ((flags, 10**6, 60), "cna({}, 'Y', 0.85, 0.8).asf"),
    "`run`, 1 million × 60, weighted": ((flags, 10**6, 60, True), "cna({}, 'Y', 0.85, 0.8, weight='W').asf"),
    "`run`, 1 million × 16 fuzzy": ((scores, 10**6, 16), "cna({}, 'Y', 0.8, 0.8).asf"),
    "`robust`, 1 million × 30 crisp": ((flags, 10**6, 30), "robust({}, 'Y', [0.8, 0.85, 0.9, 0.95]).models"),
    "`diagnose`, 1 million × 100, in 300 MB": ((flags, 10**6, 100), "diagnose({}, 'Y', memory_limit='300MB')"),
}


def bare_scan(path, clock):
    statement = f"duckdb.sql(\"SELECT sum(COLUMNS(*)) FROM '{path}'\").fetchall()"
    return in_fresh_process("import duckdb", statement, "0", 0.3, clock)[0]


def on_files(folder, clock):
    print_head("work", "time", "bare scan", "first 20,000 rows", "of the yardstick", "peak memory", "rows of result")
    for name, (shape, call) in WORKLOADS.items():
        path = table_file(folder, *shape)
        scan = bare_scan(path, clock)
        (head, _, _), (whole, peak, count) = (
            in_fresh_process("", "cnasql." + call.format(repr(str(file))), "len(result)", 0.3, clock)
            for file in (path.with_suffix(".head.parquet"), path)
        )
        times = map(duration, (whole, scan, head))
        print_row(name, *times, f"{whole / (scan + head):.1f}×", f"{peak:,.0f} MB", f"{count:,}")


def on_a_hundred_million(folder, clock):
    part = table_file(folder, flags, 5 * 10**6, 100)
    with tempfile.TemporaryDirectory(dir=folder) as copies:
        for i in range(20):
            os.link(part, Path(copies, f"{i}.parquet"))
        glob = f"{copies}/*.parquet"
        scan = bare_scan(glob, clock)
        seconds, peak, best = in_fresh_process("", f"cnasql.discover({glob!r}, 'Y')", "str(result.best)", 0.3, clock)
    print_head("work", "time", "bare scan", "of the scan", "peak memory", "first model")
    found = "the truth" if best == FLAGS_TRUTH else best
    times = duration(seconds), duration(scan), f"{seconds / scan:.1f}×"
    print_row("`discover`, 100 million × 100 crisp", *times, f"{peak:,.0f} MB", found)


def in_warehouse(engine, source, table):
    print_head("work", "time", "scans", "rows fetched", "first model")
    for name, call in (("discover", cnasql.discover), ("run", lambda *a, **k: cnasql.cna(*a, 0.85, 0.8, **k))):
        started = time.perf_counter()
        result = call(source, "Y", table=table)
        seconds, usage = duration(time.perf_counter() - started), result.about.usage
        found = "the truth" if str(result.best) == FLAGS_TRUTH else result.best
        print_row(f"`{name}`, 1 million × 60 on {engine}", seconds, usage.scans, f"{usage.rows_fetched:,}", found)


def on_postgres(folder, url):
    import psycopg

    table, text = pyarrow.parquet.read_table(table_file(folder, flags, 10**6, 60)), pa.BufferOutputStream()
    pyarrow.csv.write_csv(table, text)
    columns = ", ".join(f'"{name}" smallint' for name in table.column_names)
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(f"CREATE UNLOGGED TABLE cnasql_flags ({columns})")
        try:
            with admin.cursor().copy("COPY cnasql_flags FROM STDIN (FORMAT csv, HEADER)") as copy:
                copy.write(text.getvalue().to_pybytes())
            admin.execute("VACUUM ANALYZE cnasql_flags")
            in_warehouse("PostgreSQL", url, "cnasql_flags")
        finally:
            admin.execute("DROP TABLE cnasql_flags")


def on_spark(folder):
    from pyspark.sql import SparkSession

    local = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    with local.config("spark.driver.host", "127.0.0.1").getOrCreate() as spark:
        spark.read.parquet(str(table_file(folder, flags, 10**6, 60))).createOrReplaceTempView("flags")
        in_warehouse("Spark", spark, "flags")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hundred-million", action="store_true")
    parser.add_argument("--postgres", help="the URL of a user who may create a table")
    parser.add_argument("--cpu", action="store_true", help="time files by CPU seconds, as a busy machine needs")
    parser.add_argument("--spark", action="store_true")
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir()) / "cnasql-benchmarks")
    arguments = parser.parse_args()
    folder, clock = arguments.folder, "process_time" if arguments.cpu else "perf_counter"
    folder.mkdir(parents=True, exist_ok=True)
    if arguments.hundred_million:
        on_a_hundred_million(folder, clock)
    if arguments.postgres:
        on_postgres(folder, arguments.postgres)
    if arguments.spark:
        on_spark(folder)
    if not (arguments.hundred_million or arguments.postgres or arguments.spark):
        on_files(folder, clock)


if __name__ == "__main__":
    main()
