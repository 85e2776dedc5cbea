"""What the writers of all row formats share."""

import abc
from collections.abc import Sequence
from typing import IO

from pipeline.codecs.chunk import Chunk


class RowWriter(abc.ABC):
    def __init__(self, file: IO[bytes], extension: str, columns: Sequence[str] | None) -> None:
        self.file = file
        self.extension = extension
        self.columns = columns

    @abc.abstractmethod
    def write(self, chunk: Chunk) -> None: ...

    @abc.abstractmethod
    def finish(self) -> None:
        """Completes the file after the last chunk."""

    def names(self, chunk: Chunk) -> list[str]:
        """The names of the columns after the ids."""
        if chunk.sentences is not None:
            return ["text"]
        return list(self.columns or map(str, range(chunk.rows.shape[1])))
