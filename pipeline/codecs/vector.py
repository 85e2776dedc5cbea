"""Rows of numbers."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pipeline.codecs import row_files
from pipeline.codecs.base import RowCodec
from pipeline.codecs.chunk import Chunk, Selection
from pipeline.errors import UserError
from pipeline.manifest import Domain
from pipeline.sample import Sample, SparseRow, dense

_SPARSE_BELOW = 0.25
_SPARSE_FROM_WIDTH = 64


class VectorCodec(RowCodec):
    def read(self, path: str, domain: Domain) -> Iterator[Chunk]:
        for chunk in row_files.read(path, Selection(columns=domain.columns, text=False)):
            if (width := chunk.rows.shape[1]) != domain.shape[0]:
                raise UserError(f"{path} has {width} columns, and {domain.name} has {domain.shape[0]}.")
            yield chunk.with_rows(self.vectors(chunk, domain))

    def vectors(self, chunk: Chunk, domain: Domain) -> np.ndarray:
        return chunk.rows if isinstance(chunk.rows, np.ndarray) else chunk.rows.toarray()

    def load(self, contents: Sequence[Any], domains: Sequence[Domain]) -> list[list[Sample] | UserError]:
        return [[Sample(row)] for row in contents]


def compact_rows(rows: Any) -> Iterator[np.ndarray | SparseRow]:
    """Each row of a dense or CSR matrix, sparse where that is much smaller, whatever file it came from."""
    width = rows.shape[1]
    most_entries = width * _SPARSE_BELOW if width >= _SPARSE_FROM_WIDTH else 0
    if isinstance(rows, np.ndarray):
        for row, entries in zip(rows, np.count_nonzero(rows, axis=1), strict=True):
            if entries < most_entries:
                indices = np.flatnonzero(row).astype(np.int32)
                yield SparseRow(indices, row[indices], width)
            else:
                yield row.copy()
        return
    for start, end in zip(rows.indptr[:-1], rows.indptr[1:], strict=True):
        row = SparseRow(rows.indices[start:end].astype(np.int32), rows.data[start:end].copy(), width)
        yield row if end - start < most_entries else dense(row)
