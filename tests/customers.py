"""A raw table with a known truth, for the tests of cut points and predictions."""

import numpy as np

TRUTH = "(30 < age <= 50)*region!=West + plan=Yes*(tenure <= 12) <-> churned=1"


def customers(rows=2000, seed=0, noise=0.02):
    rng = np.random.default_rng(seed)
    age, tenure = rng.integers(18, 80, rows), rng.integers(0, 60, rows)
    region, plan = rng.choice(["North", "South", "East", "West"], rows), rng.choice(["Yes", "No"], rows)
    known = rng.random(rows) > 0.04
    churned = (known & (age > 30) & (age <= 50) & (region != "West")) | ((tenure <= 12) & (plan == "Yes"))
    return {
        "name": [f"customer {i}" for i in range(rows)],
        "age": [int(value) if has_value else None for value, has_value in zip(age, known, strict=True)],
        "tenure": tenure.tolist(),
        "charges": rng.gamma(3, 25, rows).round(2).tolist(),
        "region": region.tolist(),
        "plan": plan.tolist(),
        "churned": (churned ^ (rng.random(rows) < noise)).astype(int).tolist(),
    }
