"""Some rows of a table, array or text file, and what a reader is asked for."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

CELLS_PER_CHUNK = 1_000_000
_MAX_ROWS_PER_CHUNK = 4096


@dataclasses.dataclass(frozen=True)
class Selection:
    """What to take from a file. Whatever is None is inferred."""

    columns: tuple[str, ...] | None = None
    id_column: str | None = None
    header: bool | None = None
    text: bool | None = None
    text_column: str | None = None
    usual_text_column: str | None = None
    """The column of sentences if the file has it."""
    tags: tuple[str, ...] = ()
    """Columns that describe a row, such as its group, to read as text where the file has them."""


@dataclasses.dataclass(frozen=True)
class Chunk:
    rows: Any = None
    """float32 [N, columns], dense or CSR. None for sentences."""
    sentences: Sequence[str] | None = None
    ids: Sequence[str] | None = None
    id_name: str = "id"
    ids_are_row_numbers: bool = False
    """A table library's own 0..n index, which says nothing about partners."""
    columns: tuple[str, ...] | None = None
    """The names of the columns that were read, where the file has names."""
    left_out: tuple[str, ...] = ()
    """Ids and indexes, which are never features."""
    tags: dict[str, Sequence[str]] = dataclasses.field(default_factory=dict)

    def __len__(self) -> int:
        return self.rows.shape[0] if self.sentences is None else len(self.sentences)

    def with_rows(self, rows: np.ndarray) -> Chunk:
        return dataclasses.replace(self, rows=rows, sentences=None)

    def with_sentences(self, sentences: Sequence[str]) -> Chunk:
        return dataclasses.replace(self, rows=None, sentences=sentences)


def rows_per_chunk(width: int) -> int:
    return max(1, min(_MAX_ROWS_PER_CHUNK, CELLS_PER_CHUNK // max(width, 1)))
