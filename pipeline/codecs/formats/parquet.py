"""Parquet tables. A column of equally long lists, such as embeddings, counts as that many columns."""

import functools
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline import files
from pipeline.codecs.chunk import Chunk, Selection, rows_per_chunk
from pipeline.codecs.formats import matrices, roles
from pipeline.codecs.formats.writer import RowWriter
from pipeline.errors import UserError

_HEAD_ROWS = 100
_FEWEST_ROWS_PER_BATCH = 512  # Arrow spends time on every column of every batch.


def read(path: str, selection: Selection) -> Iterator[Chunk]:
    with files.open_to_read(path) as file:
        table = pq.ParquetFile(file)
        # pandas stores its index last. In front, it is found like any table's first column.
        index = [
            n
            for n in (table.schema_arrow.pandas_metadata or {}).get("index_columns", [])
            if isinstance(n, str)
        ]
        order = index + [name for name in table.schema_arrow.names if name not in index]
        found, start = None, 0
        for batch in table.iter_batches(max(_FEWEST_ROWS_PER_BATCH, rows_per_chunk(len(order)))):
            names, columns = _flattened(batch.select(order), path)
            if found is None:
                head = [_as_text(column[:_HEAD_ROWS]) for column in columns]
                found = roles.assign_roles(names, head, selection, path, indexes=range(len(index)))
            elif names != found.names:
                raise UserError(f"The lists in {path} differ in length.")
            place = (columns, found, path, start)
            yield found.chunk(functools.partial(_strings, *place), functools.partial(_numbers, *place))
            start += len(batch)


class Writer(RowWriter):
    _writer: pq.ParquetWriter | None = None

    def write(self, chunk: Chunk) -> None:
        names = self.names(chunk)
        columns = list(np.asarray(chunk.rows, np.float32).T) if chunk.sentences is None else [chunk.sentences]
        if chunk.ids is not None:
            names, columns = [chunk.id_name or "index", *names], [chunk.ids, *columns]
        table = pa.table(columns, names=names)
        self._writer = self._writer or pq.ParquetWriter(self.file, table.schema)
        self._writer.write_table(table)

    def finish(self) -> None:
        if self._writer:
            self._writer.close()


def _flattened(batch: pa.RecordBatch, path: str) -> tuple[list[str], list[pa.Array]]:
    names, columns = [], []
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        if not isinstance(column.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
            names.append(name)
            columns.append(column)
            continue
        lengths = set(pc.list_value_length(column).to_pylist())
        if len(lengths) > 1 or None in lengths:
            raise UserError(f"The lists in column '{name}' of {path} differ in length.")
        for position in range(lengths.pop()):
            names.append(f"{name}_{position}")
            columns.append(pc.list_element(column, position))
    return names, columns


def _as_text(column: pa.Array) -> list[str]:
    return [
        "" if cell is None else str(int(cell) if isinstance(cell, bool) else cell)
        for cell in column.to_pylist()
    ]


def _strings(columns: list[pa.Array], found: roles.Roles, path: str, start: int, column: int) -> list[str]:
    strings = _as_text(columns[column])
    if not all(strings):
        raise UserError(
            f"{path}, row {start + strings.index('') + 1}, column {found.label(column)}: the cell is empty."
        )
    return strings


def _numbers(columns: list[pa.Array], found: roles.Roles, path: str, start: int) -> np.ndarray:
    features = []
    for column in found.values:
        try:
            features.append(columns[column].cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
        except pa.ArrowInvalid, pa.ArrowNotImplementedError:
            cells = _as_text(columns[column])
            row = next((row for row, cell in enumerate(cells) if not roles.is_number(cell)), 0)
            place = f"{path}, row {start + row + 1}, column {found.label(column)}"
            raise UserError(f"{place}: '{cells[row][:40]}' is not a number.") from None
    names = [found.names[column] for column in found.values] if found.names else None
    return matrices.as_float32(np.column_stack(features), path, start, names)
