"""Undo, redo, and the copy on disk that lets a restart lose nothing."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from cnasql.app.draft import Draft
from cnasql.errors import CnaError
from cnasql.output.files import replacing

FORMAT = 1
STEPS = 200


class History:
    """The drafts of one start command, such as `cnasql app study.toml`."""

    def __init__(self, folder: Path, started_with: str, opened: Draft) -> None:
        self._path = folder / f"{hashlib.sha256(started_with.encode(errors='replace')).hexdigest()[:20]}.json"
        self._opened = opened
        self.drafts, self._position = [opened], 0
        self._gesture: str | None = None
        self.fault: str | None = None
        """Why the last change is not on disk."""
        self._resume()

    @property
    def current(self) -> Draft:
        return self.drafts[self._position]

    @property
    def can_undo(self) -> bool:
        return self._position > 0

    @property
    def can_redo(self) -> bool:
        return self._position + 1 < len(self.drafts)

    def record(self, draft: Draft, gesture: str | None = None) -> None:
        """The changes of one `gesture`, such as a drag, are undone together."""
        if draft == self.current:
            return
        continues = gesture is not None and gesture == self._gesture
        earlier = self.drafts[: self._position if continues else self._position + 1]
        self.drafts, self._gesture = [*earlier[-STEPS:], draft], gesture
        self._position = len(self.drafts) - 1
        self._store()

    def saved_as(self, file: str) -> None:
        """Saving is no step of its own, and the other steps of this analysis now belong to that file too."""
        analysis = self.current.source, self.current.file
        self.drafts = [
            replace(step, file=file) if (step.source, step.file) == analysis else step for step in self.drafts
        ]
        self._store()

    def move(self, steps: int) -> None:
        self._position = min(max(self._position + steps, 0), len(self.drafts) - 1)
        self._gesture = None
        self._store()

    def _store(self) -> None:
        drafts = list(map(asdict, self.drafts))
        stored = {"format": FORMAT, "opened": asdict(self._opened), "position": self._position, "drafts": drafts}
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with replacing(self._path) as written:
                written.write_text(json.dumps(stored, default=str), encoding="utf-8")
            self.fault = None
        except (OSError, CnaError) as error:
            self.fault = f"Your changes will not survive a restart unless you save them: {error}"

    def _resume(self) -> None:
        """If the file has been edited elsewhere since, it wins, and the earlier work is one undo away."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            stored = json.loads(self._path.read_text(encoding="utf-8"))
            drafts, position = [Draft(**draft) for draft in stored["drafts"]], stored["position"]
            if stored["format"] != FORMAT or not 0 <= position < len(drafts):
                return
            self.drafts, self._position = drafts, position
            if self._opened not in [Draft(**stored["opened"]), *drafts]:
                self.record(self._opened)
