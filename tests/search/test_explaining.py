"""Why `run` finds nothing, and the settings that it offers."""

import re

import numpy as np
import pytest
from support import CLINICS, conditions, random_table

import cnasql

OFFER = re.compile(r"^  (.*) gives (?:([\d,]+) models, the first being )?(.*)$", re.MULTILINE)


def offers(result):
    (reason,) = result.reasons.values()
    return [
        ({name: float(value) for name, value in re.findall(r"(\w+)=([\d.]+)", changes)}, int(count or 1), first)
        for changes, count, first in OFFER.findall(reason)
    ]


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        (CLINICS, {"outcome": "ADOPTED", "maxstep": "1,4,10"}, ["no sufficient condition", "The best seen is"]),
        (CLINICS, {"outcome": "ADOPTED"}, ["coverage not reached", "The best seen is", "cov=0.85 gives"]),
        (
            cnasql.simulate("A + B + C <-> Y"),
            {"outcome": "Y", "maxstep": "3,2,10"},
            ["maxstep 3,2,10 is too small", "maxstep=[3, 3, 10]"],
        ),
        (
            CLINICS,
            {"outcome": "ADOPTED", "ordering": "ADOPTED < AUDIT, CHAMPION, RURAL, TRAINING, TURNOVER"},
            ["no possible cause"],
        ),
    ],
)
def test_an_empty_result_says_why(table, options, words, counting):
    result = cnasql.cna(table, counting=counting, **options)
    (reason,) = result.reasons.values()
    assert not len(result.csf)
    assert all(word in reason for word in words), reason


def test_a_path_that_is_only_good_enough_beside_another_is_offered_through_con_msc(cli, write):
    rows = ["1,0,1"] * 20 + ["0,1,1"] * 8 + ["0,1,0"] * 2 + ["0,0,0"] * 20
    source = write("\n".join(["A,B,Y", *rows]))
    printed = cli("run", source, "--outcome", "Y", "--con", "0.9", "--cov", "0.95", "--measures", "standard").stdout
    assert "--con-msc 0.8 gives A + B <-> Y" in printed


@pytest.mark.parametrize("kind", ["crisp", "fuzzy", "multi-value"])
def test_every_offer_gives_the_models_that_it_promises(kind):
    offered = set()
    for seed in range(12):
        rng = np.random.default_rng(seed)
        table = random_table(rng, kind, 5, 60)
        options = {"outcome": "E=1" if kind == "multi-value" else "E", "con": rng.choice([0.92, 1]), "cov": 0.97}
        if seed % 4 == 0:
            options["con_msc"] = 0.95
        result = cnasql.cna(table, **options)
        for changes, count, first in offers(result) if result.reasons else ():
            found = conditions(cnasql.cna(table, **options | changes).asf)
            assert (len(found), found[0]) == (count, first), (seed, changes)
            offered |= changes.keys()
    assert offered >= {"con", "cov"}
