"""Compare cnasql with R's cna on fresh random analyses, edge cases included. Needs Rscript with cna installed."""

import argparse
import math
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from against_r import as_sets

import cnasql
from cnasql.measures import NECESSITY, SUFFICIENCY

COMBINATIONS = 200
"""Chains are compared only up to this many combinations, as R is slow beyond."""


def random_analysis(rng):
    kind = rng.choice(["cs", "fs", "mv"])
    factors, rows = rng.integers(3, 6 if kind == "mv" else 7), rng.choice([2, 3, 5, 8, 12, 20, 40])
    steps = {"cs": 1, "mv": 2, "fs": rng.choice([2, 4, 10])}[kind]
    x = rng.integers(steps + 1, size=(factors, rows))
    x[-1] = np.where(rng.random(rows) < 0.2, x[-1], np.maximum(np.minimum(x[0], steps - x[1]), x[-2]))
    oddity = rng.choice(["none", "none", "constant", "duplicate", "opposite"])
    x[0] = {"none": x[0], "constant": rng.choice([0, steps]), "duplicate": x[1], "opposite": steps - x[1]}[oddity]
    table = pa.table(list(x / steps if kind == "fs" else x), names=list("ABCDEF"[:factors]))

    names, last = table.column_names, table.column_names[-1]
    options = {name: float(rng.choice([0.5, 0.6, 0.7, 0.75, 0.8, 0.9, 1])) for name in ("con", "cov")}
    options["measures"] = [str(rng.choice(list(SUFFICIENCY))), str(rng.choice(list(NECESSITY)))]
    options["maxstep"] = [int(rng.integers(1, 4)), int(rng.integers(1, 5)), int(rng.integers(3, 10))]
    if rng.random() < 0.6:
        chosen = [last, names[-2]][: rng.integers(1, 3)]
        levelled = x.max() > 1 and kind == "mv"
        options["outcome"] = [
            f"{n}={table[n][0].as_py()}" if levelled else rng.choice([n, n.lower()]).item() for n in chosen
        ]
    if rng.random() < 0.3:
        options |= {
            "ordering": rng.choice([f"{names[-2]} < {last}", f"{names[-2]}, {last}"]).item(),
            "strict": bool(rng.integers(2)),
        }
    if rng.random() < 0.2:
        options |= {"acyclic_only": True, "cycle_type": rng.choice(["factor", "value"]).item()}
    if rng.random() < 0.1:
        options["con_msc"] = float(rng.choice([0.6, 0.9]))
    if kind == "fs" and rng.random() < 0.3:
        options |= {"border": "down"} if rng.integers(2) else {"cutoff": 0.7}
    return table, options


def r_value(value):
    if isinstance(value, list):
        return f"c({', '.join(map(r_value, value))})"
    return str(value).upper() if isinstance(value, bool) else repr(value)


def r_answers(folder, analyses):
    """For each analysis, its tables as {formula: (con, cov)}, or None if R refuses it."""
    lines = [
        "suppressMessages(library(cna))",
        "show <- function(i, name, t) if (NROW(t)) cat(sprintf('%d %s %s %.12f %.12f\\n', i, name, "
        "t$condition, t$con, t$cov), sep = '')",
        "one <- function(i, ...) tryCatch(suppressWarnings(suppressMessages({",
        "  r <- cna(read.csv(paste0(i, '.csv')), ...); show(i, 'msc', msc(r)); show(i, 'asf', asf(r))",
        f"  if (prod(table(asf(r)$outcome)) <= {COMBINATIONS}) {{ show(i, 'csf', csf(r)); cat(i, 'chains - 0 0\\n') }}",
        "  cat(i, 'done - 0 0\\n')})), error = function(e) NULL)",
    ]
    for i, (table, options) in enumerate(analyses):
        pyarrow.csv.write_csv(table, folder / f"{i}.csv")
        arguments = {name: f"{name.replace('_', '.')} = {r_value(value)}" for name, value in options.items()}
        control = ", ".join(arguments.pop(name) for name in ("con_msc", "border", "cutoff") if name in arguments)
        lines.append(f"one({i}L, {', '.join(arguments.values())}, control = cnaControl({control}))")
    (folder / "run.R").write_text("\n".join(lines))
    answers = [{} for _ in analyses]
    for line in subprocess.run(
        ["Rscript", "run.R"], cwd=folder, capture_output=True, text=True, check=True
    ).stdout.splitlines():
        if len(fields := line.split()) == 5 and fields[0].isdigit():
            i, name, formula, *scores = fields
            answers[int(i)].setdefault(name, {})[formula] = [
                math.nan if text == "NA" else float(text) for text in scores
            ]
    return [answer if "done" in answer else None for answer in answers]


def keyed(rows):
    return {
        as_sets([formula.replace("<->", "->").replace("->", "<->")]).pop(): (formula, scores)
        for formula, scores in rows
    }


def difference(table, options, answer):
    try:
        result = cnasql.cna(table, **options)
    except cnasql.CnaError as error:
        return "both refuse" if answer is None else f"we refuse: {str(error)[:23]}", ""
    if answer is None:
        return "R refuses", ""
    for name in ["msc", "asf", "csf"][: 2 + ("chains" in answer)]:
        ours = keyed((row["condition"], [row["con"], row["cov"]]) for row in result.table(name).to_pylist())
        theirs = keyed(answer.get(name, {}).items())
        if ours.keys() != theirs.keys():
            only = [
                [one[key][0] for key in one.keys() - other.keys()][:3]
                for one, other in ((ours, theirs), (theirs, ours))
            ]
            return f"{name} differ", f"only ours {only[0]}, only R's {only[1]}"
        for key, (formula, scores) in ours.items():
            if not np.allclose(np.array(scores, float), theirs[key][1], atol=1e-9, equal_nan=True):
                return f"{name} scores differ", f"{formula}: {scores} against {theirs[key][1]}"
    return "same", ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    analyses = [random_analysis(np.random.default_rng([arguments.seed, i])) for i in range(arguments.count)]
    with tempfile.TemporaryDirectory() as folder:
        answers = r_answers(Path(folder), analyses)
    verdicts = Counter()
    for i, ((table, options), answer) in enumerate(zip(analyses, answers, strict=True)):
        verdict, detail = difference(table, options, answer)
        verdicts[verdict] += 1
        if detail:
            print(
                f"{i}: {verdict}: {detail}\n  {options}\n  "
                f"{table.to_pydict() if len(table) < 9 else f'{len(table)} rows'}"
            )
    print(dict(verdicts.most_common()))


if __name__ == "__main__":
    main()
