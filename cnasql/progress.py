"""How far long work has come: a bar on a terminal once it has proved slow, or a call to whoever is watching."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

DELAY = 0.7

Watcher = Callable[[str, float | None, int], None]
"""Takes a label, the share done, and how many tracked steps enclose this one. It may raise KeyboardInterrupt."""

_depth = ContextVar("depth", default=0)
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    """A block whose progress goes to a function, which can stop the work as Ctrl-C would."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def track(label: str) -> Iterator[Callable[[float | None], None]]:
    """Yield a function to call with the share of work done, or None if unknown. Only the outermost bar shows."""
    depth, watcher = _depth.get(), _watcher.get()
    with ExitStack() as stack:
        stack.callback(_depth.reset, _depth.set(depth + 1))
        if watcher is not None:
            watcher(label, None, depth)
            yield lambda done: watcher(label, done, depth)
        elif depth == 0 and sys.stderr and sys.stderr.isatty():
            yield _late_bar(label, stack)
        else:
            yield lambda done: None


def _late_bar(label: str, stack: ExitStack) -> Callable[[float | None], None]:
    started = time.monotonic()
    show: Callable[[float | None], None] | None = None

    def update(done: float | None) -> None:
        nonlocal show
        if show is None and time.monotonic() - started > DELAY:
            show = _open_bar(label, stack)
        if show is not None:
            show(done)

    return update


def _open_bar(label: str, stack: ExitStack) -> Callable[[float | None], None]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True, redirect_stdout=False))
    task = bar.add_task(escape(label), total=None)
    return lambda done: bar.update(task, completed=done, total=None if done is None else 1)
