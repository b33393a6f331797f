"""Nothing personal leaves a database. A relay records every byte that PostgreSQL sends, its error messages included."""

import datetime
import re
import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

import numpy as np
import pyarrow as pa
import pytest
from comparing import some_cases

import cnasql
from cnasql import CnaError
from cnasql.engines.urls import Url

pytestmark = pytest.mark.only("postgres")

QUOTED = 3
"""The values of a column that a message may quote."""
PERSONAL = {
    "name": rb"Person \d+",
    "email": rb"p\d+@example",
    "ssn": rb"98765\d{4}",
    "phone": rb"5550\d{6}",
    "born": rb"19\d\d-\d\d-\d\d",
    "income": rb"7\d{4}\.125",
    "household": rb"Family \d+",
}


def people(rows):
    """Five factors, and columns that tell who is who. Households repeat, so they are neither labels nor levels."""
    cases, serial = some_cases(0, "crisp", 5, rows), np.random.default_rng(1).permutation(rows)
    personal = {
        "name": [f"Person {i}" for i in serial],
        "email": [f"p{i}@example.org" if i % 4 else None for i in serial],
        "ssn": 987650000 + serial,
        "phone": [f"5550{i:06}" for i in serial],
        "born": [str(datetime.date(1950, 1, 1) + datetime.timedelta(int(i))) for i in serial],
        "income": 70000.125 + serial,
        "household": [f"Family {i * 3 // 4}" for i in serial],
    }
    return pa.table({**personal, **dict(zip(cases.column_names, cases.columns, strict=True))})


@contextmanager
def relayed(url):
    """Yield a URL that leads through the relay, and all that the server has sent through it."""
    server, received = Url.parse(url), bytearray()

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection((server.host, server.port)) as upstream, suppress(ConnectionError):
                while True:
                    sender = select.select([self.request, upstream], [], [])[0][0]
                    if not (data := sender.recv(2**16)):
                        return
                    if sender is upstream:
                        received.extend(data)
                    (self.request if sender is upstream else upstream).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield url.replace(f":{server.port}/", f":{relay.server_address[1]}/") + "?sslmode=disable", received
        finally:
            relay.shutdown()


@pytest.fixture(scope="module")
def tables():
    return {}


@pytest.fixture(params=[40, 3000])
def leaks(request, warehouse, tables):
    """Runs a function on a table of people, and gives the personal values that left the server, by column."""
    if request.param not in tables:
        stored = tables[request.param] = warehouse.put(people(request.param))
        warehouse.execute(f"ALTER TABLE {stored['table']} ALTER born TYPE DATE USING CAST(born AS DATE)")
    stored = tables[request.param]

    def run(function, **options):
        with relayed(stored["source"]) as (url, received):
            function(source=url, table=stored["table"], **options)
        found = {column: set(re.findall(pattern, bytes(received))) for column, pattern in PERSONAL.items()}
        return {column: len(values) for column, values in found.items() if values}

    return run


def refused(function):
    def call(**options):
        with pytest.raises(CnaError):
            function(**options)

    return call


def test_the_relay_sees_the_labels_that_are_asked_for(leaks):
    found = leaks(cnasql.cases, formula="a <-> e", factors="a", case="name")
    assert found.keys() == {"name"} and found["name"] >= 40


@pytest.mark.parametrize(
    "function", [cnasql.cna, cnasql.robust, cnasql.discover, cnasql.screen, cnasql.diagnose, cnasql.optima]
)
def test_nothing_leaves_when_the_factors_are_named(leaks, function, counting):
    assert leaks(function, outcome="e", factors="a,b,c,d", counting=counting) == {}


def test_a_report_names_no_cases(leaks, counting, tmp_path):
    options = {"output": tmp_path / "report.html", "thresholds": "0.8", "counting": counting}
    assert leaks(cnasql.report, outcome="e", factors="a,b,c", **options) == {}


def test_calibration_fetches_only_anchors(leaks, counting):
    options = {"factors": "a,b,income", "calibrate": "income > median", "holdout": 0.3, "counting": counting}
    assert max(leaks(cnasql.cna, outcome="e", **options).values(), default=0) <= QUOTED


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"missing": "drop"},
        {"factors": "a,name,household"},
        {"factors": "a,ssn,phone,income,born"},
        {"factors": "a", "weight": "name"},
        {"factors": "a,name", "calibrate": "name > 3"},
        {"factors": "a,name", "calibrate": "name = recode(x: 1)"},
    ],
    ids=str,
)
def test_a_refused_run_quotes_at_most_three_values(leaks, options, counting):
    found = leaks(refused(cnasql.cna), outcome="e", counting=counting, **options)
    assert {column: count for column, count in found.items() if count > QUOTED} == {}


@pytest.mark.parametrize("function", [cnasql.discover, cnasql.screen])
def test_a_raw_table_gives_no_raw_row(leaks, function, counting):
    found = leaks(function, outcome="e", counting=counting)
    assert {column: count for column, count in found.items() if count > QUOTED} == {}
