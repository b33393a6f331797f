"""What a screen is built from."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from cnasql.app import questions
from cnasql.app.jobs import Job
from cnasql.app.questions import Question
from cnasql.app.workbench import Workbench
from cnasql.methods.profile import Profile, Use, Uses


class Page:
    """One rendering of a screen. It notes the jobs that the screen shows."""

    def __init__(self, bench: Workbench, view: Mapping[str, str]) -> None:
        self.bench, self.draft, self.view = bench, bench.draft, view
        self.jobs: list[Job] = []
        bench.look_for_changes()

    def ask(self, question: Question) -> Job:
        return self.shows(self.bench.ask(question))

    def offer(self, question: Question) -> Job:
        """A job that starts only when the user asks for it."""
        job = self.bench.ask(question, on_request=True)
        return job if job.held else self.shows(job)

    def shows(self, job: Job) -> Job:
        self.jobs.append(job)
        return job

    @property
    def running(self) -> list[Job]:
        return [job for job in self.jobs if not job.finished and not job.held]

    @property
    def is_held(self) -> bool:
        return any(job.held for job in self.jobs)


class Screen(NamedTuple):
    title: str
    values: Callable[[Page], dict[str, Any]]


class Columns(NamedTuple):
    job: Job
    """The one to wait for, or whose refusal to show."""
    profile: Profile | None = None
    uses: Uses | None = None
    """If the settings are refused, those without them, so that the page that mends them still stands."""


def columns(page: Page) -> Columns:
    reading = page.ask(questions.profile())
    if not reading.ok:
        return Columns(reading)
    using = page.ask(questions.uses(page.draft, reading.value))
    if using.error is None:
        return Columns(using, reading.value, using.value)
    plain = page.draft.changed(**dict.fromkeys(["calibrate", "factors", "ignore", "case", "weight", "by"]))
    return Columns(using, reading.value, page.ask(questions.uses(plain, reading.value)).value)


def role_arguments(use: Use, found: Columns) -> dict[str, Any]:
    """What the action that changes a column's role must know of it."""
    assert found.uses is not None and found.profile is not None
    is_named = any(use.name in names for names in found.uses.named.values()) or use.role == "weight"
    is_factor_by_default = use.role == "factor" or (is_named and not _looks_like_a_label(use, found.profile))
    lists = {option: names for option, names in found.uses.named.items() if use.name in names}
    return {"column": use.name, "named": lists, "is_factor_by_default": is_factor_by_default}


def _looks_like_a_label(use: Use, profile: Profile) -> bool:
    return use.rule is None and profile.columns[use.name].is_label


class Chosen(NamedTuple):
    search: Job
    formula: str | None
    """The user's choice, or else the first model found."""


def chosen_model(page: Page) -> Chosen:
    search = page.ask(questions.models(page.draft))
    first = str(search.value.entries[0].model) if search.ok and search.value.entries else None
    return Chosen(search, page.draft["model"] or first)
