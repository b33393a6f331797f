"""Only the user's own page gets in, nothing runs unseen, and no password is kept."""

import socket
from urllib.parse import urlsplit

import pytest
from support import CLINICS

from cnasql.app import server
from cnasql.app.folders import plain_name

ROUTES = [("GET", ""), ("GET", "data"), ("GET", "static/app.js"), ("GET", "download/analysis")]
ROUTES += [("POST", "data"), ("PUT", "data?name=a.csv")]
UNDO = '{"action": "undo", "arguments": {}}'


def test_every_route_needs_the_token_and_our_own_host_and_origin(user):
    me = user(CLINICS)
    own, port = me.address.path, me.address.port
    for method, route in ROUTES:
        for path in ("/", "/wrong/", own[:-2] + "/", own[:-1] + "x/", "/%C3%A9/"):
            assert me.request(method, path + route, UNDO)[0].status == 403
        for headers in (
            {"Host": f"other.example:{port}"},
            {"Host": "127.0.0.1"},
            {"Origin": "https://other.example"},
            {"Origin": f"http://127.0.0.1:{port + 1}"},
            {"Origin": "null"},
        ):
            assert me.request(method, route, UNDO, headers)[0].status == 403
        response, _ = me.request(method, route, UNDO, {"Origin": f"http://127.0.0.1:{port}"})
        assert response.status in (200, 307)
        assert "default-src 'none'" in response.getheader("Content-Security-Policy")


def test_the_address_that_a_browser_is_started_with_works_once(user):
    me = user()
    path = urlsplit(me.served.invitation()).path
    assert path != me.address.path
    assert me.request("GET", path, None, {"Host": "other.example"})[0].status == 403
    assert me.request("GET", path)[0].getheader("Location") == me.address.path
    assert me.request("GET", path)[0].status == 403


def test_a_socket_is_refused(user):
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    assert user().request("GET", "/socket", None, upgrade | {"Sec-WebSocket-Key": "A" * 22 + "=="})[0].status == 403


def test_only_the_apps_own_files_are_served(user):
    me = user()
    for path in ("static/../server.py", "static/%2e%2e/server.py", "download/other", "no-such-screen"):
        assert me.request("GET", path)[0].status == 404
    assert me.request("POST", "data", "no json")[0].status == 400


def test_an_opened_file_runs_no_sql_until_the_user_has_seen_it(user, write, caplog):
    caplog.set_level("INFO", "cnasql.sql")
    file = write(f"source = '{CLINICS}'\nwhere = 'RURAL = 1'", "study.toml")
    me = user(file)
    for screen in ("data", "factors", "models", "checks", "write-up"):
        assert "Look at this before it runs" in me.visit(screen).act("request", what="docx").text
    me.set(outcome="ADOPTED").act("undo")
    assert "RURAL = 1" in me.text
    assert not caplog.records

    assert "rows, 7 columns" in me.visit("data").act("approve").text
    assert "rows, 7 columns" in me.use("option-where", value="RURAL = 0").text  # what the user types needs no review
    assert "Look at this before it runs" in user(file).text  # nor is approval stored


def test_a_file_that_is_dropped_after_its_data_is_reviewed_too(user):
    me = user().upload("a.csv", "A,Y\n0,1\n").upload("a.toml", 'source = "a.csv"\nquery = "SELECT 1"')
    assert "Look at this before it runs" in me.text


def test_a_connection_string_in_the_place_of_a_path_is_not_kept(user):
    me = user().use("by-path", place="host=db password=s3cret")
    assert "There is no such file" in me.text
    assert ("s3cret" in me.html, me.bench.draft.source) == (False, None)


def test_an_opened_file_makes_no_connection_until_the_user_has_seen_it(user, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        me = user().upload("study.toml", f'source = "postgresql://ann:s3cret@{address}/crm"\ntable = "t"')
        assert f"postgresql://ann@{address}/crm" in me.text
        me.visit("models").act("request").act("automate", value=True).act("save")
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert "s3cret" not in me.html
    assert b"s3cret" not in me.request("GET", "download/analysis")[1]
    kept = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(kept) == 2  # the saved file and the autosave
    assert not [path for path in kept if b"s3cret" in path.read_bytes()]


def test_an_opened_file_cannot_make_the_app_write(user, write, tmp_path):
    target = tmp_path / "written.json"
    me = user(write(f"source = '{CLINICS}'\noutcome = 'ADOPTED'\nsave_model = '{target}'", "study.toml"))
    assert me.visit("models").models
    assert "Unknown option" in me.set(save_model=str(target)).text
    assert not target.exists()


def test_an_upload_stays_in_its_folder_and_replaces_nothing(user, tmp_path):
    me = user().upload("../../a.csv", "A,Y\n0,1\n").upload("a.csv", "A,Y\n1,1\n").upload("a.csv", "A,Y\n0,1\n")
    assert sorted(path.name for path in tmp_path.rglob("*.csv")) == ["a-2.csv", "a.csv"]
    assert me.bench.draft.source == str(tmp_path / "home" / "a.csv")
    assert [plain_name(name) for name in ("..", "c:\\x\\b[1]*.csv", ".env")] == ["data", "b_1__.csv", "env"]


def test_an_upload_past_the_limit_is_refused_with_the_way_round(user, monkeypatch, tmp_path):
    monkeypatch.setattr(server, "UPLOAD_BYTES", 5)
    assert "by typing its path" in user().upload("a.csv", "A,Y\n0,1\n").text
    assert not list(tmp_path.rglob("*.csv"))
