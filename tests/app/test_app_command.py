"""`cnasql app` itself."""

import re
import socket
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

from support import CLINICS, ROOT


def test_the_command_prints_a_loopback_address_with_a_new_token(tmp_path, monkeypatch, serve):
    monkeypatch.setenv("CNASQL_APP_HOME", str(tmp_path))
    command = [sys.executable, "-m", "cnasql", "app", str(CLINICS), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT) as process:
        try:
            address = urlsplit(re.search(r"http://127\.0\.0\.1:\d+/[\w-]{32}/", process.stdout.readline())[0])
            connection = HTTPConnection(address.netloc, timeout=120)
            connection.request("GET", address.path + "data")
            assert b"clinics.csv" in connection.getresponse().read()
            connection.close()
        finally:
            process.terminate()
    assert address.path != urlsplit(serve().address).path


def test_the_command_explains_why_it_cannot_start(cli, write, tmp_path, monkeypatch):
    monkeypatch.setenv("CNASQL_APP_HOME", str(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another --port" in cli("app", "--port", taken.getsockname()[1], "--no-browser", code=2).output
    assert "is not valid TOML" in cli("app", write("source = ", "a.toml"), "--no-browser", code=2).output
    monkeypatch.setattr("cnasql.cli.workbench.LIBRARIES", ["a_library_that_is_missing"])
    assert 'pip install ".[app]"' in cli("app", code=2).output
