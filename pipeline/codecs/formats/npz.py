"""NumPy's .npz: a SciPy sparse matrix, or one dense matrix with `ids` and `columns` beside it or not."""

import zipfile
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from pipeline import files
from pipeline.codecs.chunk import Chunk, Selection
from pipeline.codecs.formats import matrices
from pipeline.codecs.formats.npy import ArrayStream
from pipeline.codecs.formats.spooled import SpooledWriter
from pipeline.errors import UserError


def read(path: str, selection: Selection) -> Iterator[Chunk]:
    with files.open_to_read(path) as file, zipfile.ZipFile(file) as archive:
        members = [files.without_suffix(name) for name in archive.namelist()]

        def stream(name: str) -> ArrayStream:
            return ArrayStream(archive.open(f"{name}.npy"), path)

        def strings(*names: str | None) -> list[str] | None:
            name = next((name for name in names if name in members), None)
            return None if name is None else _whole(stream(name)).astype(str).tolist()

        if {"format", "shape", "data"} <= set(members):
            blocks = _csr_blocks(stream) if strings("format") == ["csr"] else _other_sparse_blocks(path)
        else:
            tables = [name for name in members if len(stream(name).shape) >= 2] or members
            if len(tables) != 1:
                raise UserError(f"{path} must hold one matrix, and has {len(tables)}: {', '.join(tables)}.")
            blocks = stream(tables[0]).blocks()
        tags = {name: values for name in selection.tags if (values := strings(name))}
        ids = strings(selection.id_column, "ids", "id")
        yield from matrices.chunks(blocks, path, selection, ids, strings("columns"), dict(tags))


class Writer(SpooledWriter):
    def save(self, rows: np.ndarray, ids: list[str]) -> None:
        names = {
            name: np.array(values) for name, values in (("ids", ids), ("columns", self.columns)) if values
        }
        np.savez(self.file, rows, allow_pickle=False, **names)


def _whole(array: ArrayStream) -> np.ndarray:
    return array.take(int(np.prod(array.shape)))


def _other_sparse_blocks(path: str) -> Iterator[Any]:
    with files.open_to_read(path) as file:
        return matrices.sparse_blocks(sparse.load_npz(file))


def _csr_blocks(stream: Callable[[str], ArrayStream]) -> Iterator[Any]:
    rows, width = _whole(stream("shape")).tolist()
    starts, values, indices = _whole(stream("indptr")), stream("data"), stream("indices")
    step = matrices.sparse_rows_per_chunk(rows, int(starts[-1]), width)
    for row in range(0, rows, step):
        part = starts[row : row + step + 1] - starts[row]
        count = int(part[-1])
        block = sparse.csr_array(
            (values.take(count), indices.take(count), part), (len(part) - 1, width), copy=True
        )
        block.check_format()
        yield block
