"""Time `discover` on the small example tables, in CPU seconds after the imports. Usage: small_discover.py"""

import statistics
import time
from pathlib import Path

import cnasql

DATA = Path(__file__).parents[2] / "data"


def seconds(name, outcome):
    start = time.process_time()
    cnasql.discover(DATA / name, outcome)
    return time.process_time() - start


if __name__ == "__main__":
    for name, outcome in (("clinics.csv", "ADOPTED"), ("schools.csv", "improved"), ("chain.csv", None)):
        print(f"{name}, outcome {outcome}: {statistics.median(seconds(name, outcome) for _ in range(9)):.3f} s")
