import numpy as np
import pytest
from support import CLINICS, random_table

import cnasql
from cnasql import CnaError

KINDS = ["crisp", "fuzzy", "multi-value"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: cnasql.robust(CLINICS, range=(0, 1), step=0.001), "1 to 101 thresholds"),
        (lambda: cnasql.robust(CLINICS, thresholds=[0.8], step=0.1), "not both"),
        (lambda: cnasql.robust(CLINICS, thresholds="0.8,80"), "from 0 to 1"),
        (lambda: cnasql.optima(random_table(np.random.default_rng(0), "fuzzy")), "is fuzzy"),
        (lambda: cnasql.screen(CLINICS), "one outcome"),
        (lambda: cnasql.discover(CLINICS, top=0), "top= takes a whole number"),
        (lambda: cnasql.discover(CLINICS, holdout=1), "between 0 and 1"),
    ],
)
def test_bad_requests(call, words):
    with pytest.raises(CnaError, match=words):
        call()
