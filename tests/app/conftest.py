import threading
from importlib.util import find_spec

import pytest

from cnasql.cli.workbench import LIBRARIES, command_line

collect_ignore_glob = [] if all(map(find_spec, LIBRARIES)) else ["test_*.py"]


@pytest.fixture
def serve(tmp_path):
    """Starts an app, after stopping the one before it. All have one home, so a second call is a restart."""
    from cnasql.app.folders import Folders
    from cnasql.app.serving import Served

    running = []

    def stop():
        while running:
            served, thread = running.pop()
            served.stop()
            thread.join()

    def start(file=None):
        stop()
        served = Served(file and str(file), 0, Folders.under(tmp_path / "home"), command_line)
        running.append((served, threading.Thread(target=served.run)))
        running[-1][1].start()
        return served

    yield start
    stop()


@pytest.fixture
def user(serve):
    from app_user import User

    return lambda file=None: User(serve(file))
