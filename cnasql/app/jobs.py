"""Work in the background, one job at a time on each lane, with its answers remembered by what they depend on."""

import logging
import secrets
import threading
from collections import OrderedDict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any

from cnasql import progress
from cnasql.errors import CnaError
from cnasql.spelling import Spelling, option, spelt_by

log = logging.getLogger("cnasql.app")

REMEMBERED = 80


@dataclass(eq=False)
class Job:
    label: str
    work: Callable[[], Any] | None = None
    """None for one that waits for the user's word."""
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    value: Any = None
    error: str | None = None
    finished: bool = False
    cancelled: bool = False
    share: float | None = None

    @property
    def ok(self) -> bool:
        return self.finished and self.error is None

    @property
    def held(self) -> bool:
        return self.work is None

    def watch(self, _label: str, share: float | None, depth: int) -> None:
        if self.cancelled:
            raise KeyboardInterrupt
        if depth == 0:
            self.share = share


class Lane:
    """A thread of its own, since a connection must stay on the one that opened it."""

    def __init__(self, spelling: Spelling, finished: threading.Condition, interrupt: Callable[[], object]) -> None:
        self._spelling, self._finished, self._interrupt = spelling, finished, interrupt
        self._queue: SimpleQueue[Job | None] = SimpleQueue()
        self._running: Job | None = None
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def add(self, job: Job) -> None:
        self._queue.put(job)

    def cancel(self, job: Job) -> None:
        with self._finished:  # so that the interrupt cannot hit the next job
            job.cancelled = True
            if job is self._running:
                self._interrupt()

    def close(self, last: Callable[[], object], patience: float = 3) -> None:
        self._queue.put(Job("Closing", last))
        self._queue.put(None)
        self._thread.join(patience)

    def _serve(self) -> None:
        while job := self._queue.get():
            with self._finished:
                self._running = job
            if not job.cancelled:
                self._run(job)
            with self._finished:
                self._running, job.finished = None, True
                self._finished.notify_all()

    def _run(self, job: Job) -> None:
        assert job.work is not None
        with spelt_by(self._spelling), progress.watched_by(job.watch):
            try:
                job.value = job.work()
            except KeyboardInterrupt:
                job.error = "This was cancelled."
            except Exception as failure:
                job.error = explained(failure)


def explained(failure: Exception) -> str:
    """What to tell the user. The trace of a fault of ours goes to the terminal."""
    if isinstance(failure, CnaError):
        return str(failure)
    if isinstance(failure, MemoryError):
        return f"There is not enough memory. Lower {option('maxstep')}, or use fewer factors."
    log.error("An unexpected failure", exc_info=failure)
    return f"cnasql failed here ({type(failure).__name__}). The terminal has the details to report."


class Jobs:
    """Every job that is waiting, running or remembered."""

    def __init__(self) -> None:
        self.finished = threading.Condition()
        self._jobs: OrderedDict[str, tuple[Job, Lane]] = OrderedDict()

    def find(self, key: str) -> Job | None:
        if key not in self._jobs:
            return None
        self._jobs.move_to_end(key)
        return self._jobs[key][0]

    def with_id(self, wanted: str) -> Job | None:
        return next((job for job, _ in self._jobs.values() if job.id == wanted), None)

    def start(self, key: str, job: Job, lane: Lane) -> Job:
        self._jobs[key] = job, lane
        done = [old for old, (earlier, _) in self._jobs.items() if earlier.finished]
        for old in done[:-REMEMBERED]:
            del self._jobs[old]
        lane.add(job)
        return job

    def cancel(self, but: Collection[Job] = ()) -> list[str]:
        """Gives the keys of those that it stopped."""
        keys = [key for key, (job, _) in self._jobs.items() if not job.finished and job not in but]
        for job, lane in map(self._jobs.pop, keys):
            lane.cancel(job)
        return keys

    def forget_failures(self) -> None:
        for key in [key for key, (job, _) in self._jobs.items() if job.error]:
            del self._jobs[key]

    def wait_for_any(self, jobs: Collection[Job], seconds: float) -> bool:
        with self.finished:
            return self.finished.wait_for(lambda: any(job.finished for job in jobs), seconds)
