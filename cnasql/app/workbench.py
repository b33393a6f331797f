"""One running app: the draft, its history, the jobs, and what the user has allowed."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, get_args

from cnasql.app.advice import ButtonSpelling
from cnasql.app.analysis_files import AnalysisFiles, absolute
from cnasql.app.draft import Draft, fingerprint
from cnasql.app.folders import Folders
from cnasql.app.history import History
from cnasql.app.jobs import Job, Jobs, Lane
from cnasql.app.questions import LaneName, Question
from cnasql.app.reader import Reader
from cnasql.errors import CnaError
from cnasql.output.analysis_text import without_secrets
from cnasql.settings.analysis_file import is_analysis_file
from cnasql.settings.data import CountingSettings
from cnasql.settings.sources import SourceSettings
from cnasql.sources.glance import file_versions

CommandSpeller = Callable[[str, str, Mapping[str, Any]], str]
"""Gives the command line for a command's name, its source and its options."""


class Notice(NamedTuple):
    """What came of the last action."""

    text: str
    place: str = ""
    """The control that it stands beside. Without one, it stands at the top."""
    is_error: bool = True


class Workbench:
    def __init__(self, start: str | None, folders: Folders, spell_command: CommandSpeller) -> None:
        self.folders, self.spell_command = folders, spell_command
        self.spelling, self.jobs, self.files = ButtonSpelling(), Jobs(), AnalysisFiles(folders.documents)
        self.notice: Notice | None = None
        self.requested: set[str] = set()
        """The optional jobs that the user has asked for since the last change."""
        self.is_permitted = False
        """Whether the user has said that this screen, as it stands, may query the database."""
        self.is_automatic = False
        """Whether the user has said that every change may."""
        self.cancelled: set[str] = set()
        """The keys of the jobs that must not start again by themselves."""
        self._addresses: dict[str, str] = {}
        """For a URL as the draft has it, the whole of it. Passwords live only here."""
        self._seen: set[str] = set()
        self._readings = 0
        self._version = ""
        self._lanes: dict[LaneName, tuple[Lane, Reader]] = {}
        for name in get_args(LaneName):
            reader = Reader()
            self._lanes[name] = Lane(self.spelling, self.jobs.finished, reader.interrupt), reader

        opened = self.opened(start) if start else Draft()
        started_with = opened.file or opened.source or ""
        self.history = History(folders.autosave, started_with, opened)
        self.files.adopt(self.history.drafts)

    @property
    def draft(self) -> Draft:
        return self.history.current

    def opened(self, place: str) -> Draft:
        """The draft for a file or a URL that the user has named."""
        if is_analysis_file(place) and "://" not in place:
            return self.without_password(self.files.open(Path(absolute(place))))
        draft = self.without_password(Draft(absolute(place)))
        if not (draft.is_remote or file_versions(absolute(place))):
            # It is not quoted, and not kept: it may be a connection string with a password.
            raise CnaError(
                "There is no such file. Check the path, or give a URL such as postgresql://user@host/database."
            )
        self.approve(draft)
        return draft

    def without_password(self, draft: Draft) -> Draft:
        assert draft.source is not None
        public = without_secrets(draft.source)
        if public != draft.source:
            self._addresses[public] = draft.source
        return replace(draft, source=public)

    def change(self, draft: Draft, gesture: str | None = None) -> None:
        before = self.draft
        self.history.record(draft, gesture)
        self._moved_on(before)

    def edit(self, draft: Draft, gesture: str | None = None) -> None:
        """A change of the user's own, which needs no review unless the draft before it did."""
        if not self.unseen_risks:
            self.approve(draft)
        self.change(draft, gesture)

    def move(self, steps: int) -> None:
        before = self.draft
        self.history.move(steps)
        self._moved_on(before)

    def _moved_on(self, before: Draft) -> None:
        if self.draft != before:
            self.requested, self.cancelled, self.is_permitted = set(), set(), False
            self.is_automatic &= (self.draft.source, self.draft["table"]) == (before.source, before["table"])

    def approve(self, draft: Draft) -> None:
        self._seen.add(fingerprint(draft.source, draft.risks()))

    @property
    def unseen_risks(self) -> dict[str, str]:
        risks = self.draft.risks()
        return {} if fingerprint(self.draft.source, risks) in self._seen else risks

    def read_again(self) -> None:
        self._readings += 1

    def ask(self, question: Question, on_request: bool = False) -> Job:
        """The job that answers a question about the draft's data. It is held if it needs the user's word first."""
        reading, reader = self._reading(), self._lanes[question.lane][1]
        work = partial(reader.answer, reading, self.address, self._source_options(), question.answer)
        key = fingerprint(reading, question.name, question.depends_on)
        is_wanted = question.name in self.requested or not on_request
        return self._job(key, question.label, question.lane, work if is_wanted else None)

    def ask_of_source(self, label: str, answer: Callable[[str], Any], asked: bool = False) -> Job:
        """The same for a question that can be answered before it is clear how the source is to be read."""
        return self._job(fingerprint(label, self._version), label, "look", partial(answer, self.address), asked)

    def _job(self, key: str, label: str, lane: LaneName, work: Callable[[], Any] | None, asked: bool = False) -> Job:
        if known := self.jobs.find(key):
            return known
        if work is None or key in self.cancelled or not (self.may_work or asked):
            return Job(label, cancelled=key in self.cancelled)
        return self.jobs.start(key, Job(label, work), self._lanes[lane][0])

    @property
    def may_work(self) -> bool:
        if self.unseen_risks:
            return False
        return not self.draft.is_remote or self.is_permitted or self.is_automatic

    @property
    def address(self) -> str:
        source = self.draft.source or ""
        return self._addresses.get(source, source)

    def _source_options(self) -> dict[str, Any]:
        return self.draft.among(SourceSettings) | self.draft.among(CountingSettings)

    def look_for_changes(self) -> None:
        """Answers are not used again once the source's files, or its password, have changed."""
        files = [] if self.draft.is_remote else file_versions(self.draft.source or "")
        self._version = hashlib.sha256(fingerprint(self.address, files, self._readings).encode()).hexdigest()

    def _reading(self) -> str:
        return fingerprint(self._version, self._source_options())

    def close(self) -> None:
        self.jobs.cancel()
        for lane, reader in self._lanes.values():
            lane.close(reader.close)
