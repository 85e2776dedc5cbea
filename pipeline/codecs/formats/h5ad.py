"""AnnData's .h5ad: the matrix X, with cell names as ids and gene names as columns."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np

from pipeline import files
from pipeline.codecs.chunk import Chunk, Selection, rows_per_chunk
from pipeline.codecs.formats import matrices, roles
from pipeline.codecs.formats.spooled import SpooledWriter
from pipeline.errors import UserError, import_extra


def read(path: str, selection: Selection) -> Iterator[Chunk]:
    anndata, h5py = import_extra("anndata", "anndata"), import_extra("h5py", "anndata")
    with files.open_to_read(path) as file, h5py.File(file) as store:
        cells, genes = (anndata.io.read_elem(store[name]) for name in ("obs", "var"))

        def column(name: str) -> list[str]:
            if cells[name].isna().any():
                raise UserError(
                    f"{path}, row {cells[name].isna().argmax() + 1}, obs column '{name}' is empty."
                )
            return cells[name].astype(str).tolist()

        ids = (
            column(str(selection.id_column)) if selection.id_column in cells else list(map(str, cells.index))
        )
        are_row_numbers = selection.id_column is None and roles.only_number_rows(ids)
        tags: dict[str, Any] = {name: column(name) for name in selection.tags if name in cells}
        blocks = _blocks(
            store["X"] if isinstance(store["X"], h5py.Dataset) else anndata.io.sparse_dataset(store["X"])
        )
        for chunk in matrices.chunks(blocks, path, selection, ids, list(map(str, genes.index)), tags):
            yield dataclasses.replace(chunk, ids_are_row_numbers=are_row_numbers)


class Writer(SpooledWriter):
    def save(self, rows: np.ndarray, ids: list[str]) -> None:
        table = import_extra("anndata", "anndata").AnnData(np.asarray(rows))
        if ids:
            table.obs_names = ids
        if self.columns:
            table.var_names = list(self.columns)
        table.write_h5ad(self.file.name)


def _blocks(matrix: Any) -> Iterator[Any]:
    if getattr(matrix, "format", None) == "csc":
        return matrices.sparse_blocks(matrix.to_memory())
    rows, width = matrix.shape
    step = rows_per_chunk(width // 8)
    return (matrix[row : row + step] for row in range(0, rows, step))
