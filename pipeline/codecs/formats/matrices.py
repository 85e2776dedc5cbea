"""What the binary formats share: a matrix of numbers, with names for its rows and columns or without."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from pipeline.codecs.chunk import Chunk, Selection, rows_per_chunk
from pipeline.codecs.formats import roles
from pipeline.errors import UserError


def chunks(
    blocks: Iterable[Any],
    path: str,
    selection: Selection,
    ids: Sequence[str] | None = None,
    names: Sequence[str] | None = None,
    tags: dict[str, Sequence[str]] | None = None,
) -> Iterator[Chunk]:
    """A chunk for each dense or CSR block of consecutive rows."""
    template = Chunk(columns=selection.columns or tuple(names) if names else None)
    order = roles.positions(template.columns, names, path) if names and template.columns else None
    if names and order == list(range(len(names))):
        order = None
    start = 0
    for block in blocks:
        if names and block.shape[1] != len(names):
            raise UserError(f"{path} has {len(names)} column names for {block.shape[1]} columns.")
        rows = slice(start, start + block.shape[0])
        yield dataclasses.replace(
            template,
            rows=as_float32(block if order is None else block[:, order], path, start, template.columns),
            ids=None if ids is None else ids[rows],
            tags={name: values[rows] for name, values in (tags or {}).items()},
        )
        start = rows.stop
    if ids is not None and len(ids) != start:
        raise UserError(f"{path} has {len(ids):,} ids for {start:,} rows.")


def as_float32(block: Any, path: str, first_row: int, names: Sequence[str] | None) -> Any:
    """Refuses a block with a missing or infinite number, naming the cell."""
    if block.dtype.kind not in "biuf":
        raise UserError(f"{path} holds values of type {block.dtype}, not real numbers.")
    with np.errstate(over="ignore"):
        block = block.astype(np.float32)
    if isinstance(block, np.ndarray):
        bad = np.argwhere(~np.isfinite(block))
    else:
        block.sum_duplicates()
        block.eliminate_zeros()
        entries = np.flatnonzero(~np.isfinite(block.data))
        bad = np.column_stack([np.searchsorted(block.indptr, entries, "right") - 1, block.indices[entries]])
    if len(bad):
        row, column = bad[0]
        label = f"'{names[column]}'" if names else column + 1
        raise UserError(
            f"{path}, row {first_row + row + 1}, column {label}: the cell is empty or not finite."
        )
    return block


def sparse_rows_per_chunk(rows: int, entries: int, width: int) -> int:
    """As many as fill a chunk, yet few enough that a reader may make them dense."""
    return rows_per_chunk(max(entries // max(rows, 1), width // 16))


def sparse_blocks(matrix: Any) -> Iterator[Any]:
    """The rows of a sparse matrix that had to be read whole, since it was not stored by row."""
    matrix = matrix.tocsr()
    step = sparse_rows_per_chunk(matrix.shape[0], matrix.nnz, matrix.shape[1])
    return (matrix[row : row + step] for row in range(0, matrix.shape[0], step))
