"""NumPy's .npy: a [rows, columns] array, or a list of sentences."""

import math
from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np
from numpy.lib import format as npy_format

from pipeline import files
from pipeline.codecs.chunk import Chunk, Selection, rows_per_chunk
from pipeline.codecs.formats import matrices
from pipeline.codecs.formats.writer import RowWriter
from pipeline.errors import UserError


class ArrayStream:
    """An array in a .npy file, read from start to end a part at a time."""

    def __init__(self, file: IO[bytes], path: str) -> None:
        is_version_1 = npy_format.read_magic(file) == (1, 0)
        read_header = npy_format.read_array_header_1_0 if is_version_1 else npy_format.read_array_header_2_0
        self.shape, self._is_column_major, self.dtype = read_header(file)
        if self.dtype.hasobject:
            raise UserError(
                f"{path} holds pickled objects, which are never loaded. Save numbers or str instead."
            )
        self._file = file
        self._path = path

    def take(self, count: int) -> np.ndarray:
        """The next `count` values."""
        data = self._file.read(count * self.dtype.itemsize)
        if len(data) < count * self.dtype.itemsize:
            raise UserError(f"{self._path} is cut short.")
        return np.frombuffer(data, self.dtype)

    def blocks(self) -> Iterator[np.ndarray]:
        if len(self.shape) not in (1, 2) or 0 in self.shape[1:]:
            raise UserError(f"{self._path} has the shape {self.shape}, and a domain needs [rows, columns].")
        rows, width = self.shape[0], math.prod(self.shape[1:])
        step = rows_per_chunk(width)
        # No row of a column-major file is complete until its end.
        whole = self.take(rows * width).reshape(width, rows).T if self._is_column_major else None
        for start in range(0, rows, step):
            count = min(step, rows - start)
            yield (
                self.take(count * width).reshape(count, width)
                if whole is None
                else whole[start : start + count]
            )


def read(path: str, selection: Selection) -> Iterator[Chunk]:
    with files.open_to_read(path) as file:
        array = ArrayStream(file, path)
        if array.dtype.kind == "U" and len(array.shape) == 1:
            yield from (Chunk(sentences=block[:, 0].tolist()) for block in array.blocks())
        else:
            yield from matrices.chunks(array.blocks(), path, selection)


class Writer(RowWriter):
    def __init__(self, file: IO[bytes], extension: str, columns: Sequence[str] | None) -> None:
        super().__init__(file, extension, columns)
        self._shape = (0, 0)
        self._sentences: list[str] = []

    def write(self, chunk: Chunk) -> None:
        if chunk.sentences is not None:
            self._sentences += chunk.sentences  # The array's width is that of the longest.
            return
        is_first = self._shape == (0, 0)
        self._shape = (self._shape[0] + len(chunk), chunk.rows.shape[1])
        if is_first:
            self._write_header()
        self.file.write(np.asarray(chunk.rows, "<f4").tobytes())

    def finish(self) -> None:
        if self._sentences:
            np.save(self.file, np.array(self._sentences))
        else:
            self._write_header()
        self.file.flush()

    def _write_header(self) -> None:
        """NumPy pads the header so that the number of rows can grow in place."""
        self.file.seek(0)
        npy_format.write_array_header_1_0(
            self.file, {"descr": "<f4", "fortran_order": False, "shape": self._shape}
        )
