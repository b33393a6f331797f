"""The open dataset of one lane, which follows the source and how it is to be read."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from cnasql.dataset.dataset import Dataset
from cnasql.settings.data import DataSettings


class Reader:
    def __init__(self) -> None:
        self._dataset: Dataset | None = None
        self._reading: str | None = None

    def answer(self, reading: str, address: str, options: dict[str, Any], method: Callable[[Dataset], Any]) -> Any:
        """`reading` changes whenever the source has to be opened again."""
        if self._dataset is None or reading != self._reading:
            self.close()
            self._dataset, self._reading = Dataset.unread(address, DataSettings.read(options)), reading
        try:
            return self._dataset.analyse(method)
        except BaseException:
            if not self._dataset.source.engine.local:  # the connection may be gone
                self.close()
            raise

    def interrupt(self) -> None:
        """From another thread."""
        if dataset := self._dataset:
            with suppress(Exception):  # it may just have closed
                dataset.source.engine.interrupt()

    def close(self) -> None:
        dataset, self._dataset = self._dataset, None
        if dataset is not None:
            dataset.close()
