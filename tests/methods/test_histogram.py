"""The profile of the columns, and their histograms."""

import numpy as np
import pyarrow as pa
import pytest
from support import DATA

import cnasql
from cnasql.dataset.dataset import Dataset
from cnasql.methods.histogram import histogram, level_counts
from cnasql.methods.profile import profile, uses
from cnasql.methods.threshold_map import threshold_map
from cnasql.settings.analyses import CnaSettings
from cnasql.settings.data import DataSettings


def opened(source, **options):
    return Dataset.unread(source, DataSettings.read(options))


@pytest.mark.parametrize("seed", range(8))
def test_a_histogram_counts_each_case_in_its_bar(seed):
    rng = np.random.default_rng(seed)
    values = np.round(rng.normal(rng.uniform(-500, 500), 20, 400), seed % 3) * 10.0 ** (seed - 4)
    weights = rng.integers(1, 5, len(values))
    with opened({"x": values, "w": weights}) as dataset:
        found = histogram(dataset, profile(dataset).columns["x"], "w")
    edges = found.low + found.width * (np.arange(len(found.cases) + 1) - 1e-7)
    assert found.cases == tuple(np.histogram(values, edges, weights=weights)[0])
    assert (sum(found.cases), found.beyond) == (weights.sum(), 0)
    assert 10 <= len(found.cases) <= 51


def test_a_far_outlier_does_not_flatten_the_histogram():
    with opened({"x": [*np.linspace(0.5, 99.5, 400), 9999.0]}) as dataset:
        found = histogram(dataset, profile(dataset).columns["x"], None)
    assert (found.low, found.high, found.beyond) == (0, 100, 1)


def test_the_engine_does_the_counting(warehouse):
    table = pa.table({"x": [i / 4 for i in range(200)] + [None], "size": ["large", "small", "medium"] * 67})
    with opened(**warehouse.put(table)) as dataset:
        x, size = profile(dataset).columns.values()
        assert (x.blanks, x.fault.kind, size.levels) == (1, "numbers", ("small", "medium", "large"))
        assert histogram(dataset, x, None).cases == (8,) * 25
        assert level_counts(dataset, size, None) == {"small": 67, "medium": 67, "large": 67}


def test_roles_are_known_though_an_analysis_would_be_refused():
    settings = DataSettings.read({"calibrate": "RICH = INCOME > median", "ignore": "D*E"})
    with opened(DATA / "districts.csv") as dataset:
        found = uses(dataset, profile(dataset), settings, [], None)
    roles = {name: found.columns[name].role for name in ("District", "INCOME", "DOCTORS", "DISTANCE", "RICH")}
    assert roles == {
        "District": "label",
        "INCOME": "unused",
        "DOCTORS": "factor",
        "DISTANCE": "unused",
        "RICH": "factor",
    }
    assert (found.columns["RICH"].raw, found.named["ignore"]) == ("INCOME", ["DISTANCE"])


def test_the_threshold_map_has_what_each_pair_gives():
    thresholds, source = (0.75, 0.85, 0.95), DATA / "clinics.csv"
    with opened(source) as dataset:
        found = threshold_map(dataset, CnaSettings.read({"outcome": "ADOPTED"}), thresholds)
    assert found == [[len(cnasql.cna(source, "ADOPTED", con, cov).asf) for cov in thresholds] for con in thresholds]
