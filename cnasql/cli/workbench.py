"""The command that starts the workbench in the browser."""

from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from typing import Annotated, Any

from typer import Argument, Option

from cnasql.cli.exits import as_command, write_stdout
from cnasql.cli.flags import FlagSpelling, typed
from cnasql.errors import CnaError

LIBRARIES = ("starlette", "uvicorn", "platformdirs", "tomlkit")


def app(
    file: Annotated[
        str | None, Argument(help="Data, a database URL, or a TOML analysis file to open.", metavar="[FILE]")
    ] = None,
    port: Annotated[
        int, Option("--port", metavar="N", min=0, max=65535, show_default=False, help="Default: any free port.")
    ] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Open the workbench in your browser, to analyse data without a terminal.

    Without a file it goes on where you left off.
    """
    with as_command():
        if not all(map(find_spec, LIBRARIES)):
            raise CnaError('The app needs more libraries. Install them in a clone of cnasql: pip install ".[app]"')
        import threading
        import webbrowser

        from cnasql.app.folders import Folders
        from cnasql.app.serving import Served

        served = Served(file, port, Folders.usual(), command_line)
        write_stdout(f"cnasql is running at {served.address}\nKeep this window open. Ctrl-C stops it.\n".encode())
        if not no_browser:
            # A text browser would not return until it is closed.
            threading.Thread(target=webbrowser.open, args=[served.invitation()], daemon=True).start()
        with suppress(KeyboardInterrupt):
            served.run()


def command_line(command: str, source: str, options: Mapping[str, Any]) -> str:
    flags = (FlagSpelling().option(name, value) for name, value in options.items() if value is not False)
    return " ".join(["cnasql", command, typed(source), *flags])
