"""For formats that can't be appended to: gathers rows in a temporary file, not in memory."""

import abc
import tempfile
from collections.abc import Sequence
from typing import IO

import numpy as np

from pipeline.codecs.chunk import Chunk
from pipeline.codecs.formats.writer import RowWriter
from pipeline.errors import UserError


class SpooledWriter(RowWriter):
    def __init__(self, file: IO[bytes], extension: str, columns: Sequence[str] | None) -> None:
        super().__init__(file, extension, columns)
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        self._width = 0
        self._ids: list[str] = []

    def write(self, chunk: Chunk) -> None:
        if chunk.sentences is not None:
            raise UserError(f"Sentences don't go in a {self.extension} file. Write a .csv or .txt file.")
        self._spool.write(np.asarray(chunk.rows, np.float32).tobytes())
        self._width = chunk.rows.shape[1]
        self._ids += chunk.ids or ()

    def finish(self) -> None:
        with self._spool:
            self._spool.flush()
            self.save(np.memmap(self._spool, np.float32, "r").reshape(-1, self._width), self._ids)

    @abc.abstractmethod
    def save(self, rows: np.ndarray, ids: list[str]) -> None: ...
