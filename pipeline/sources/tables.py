"""Tables, arrays and text files: one or more for each split."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

from pipeline import files
from pipeline.codecs import row_files
from pipeline.codecs.chunk import Chunk, Selection
from pipeline.codecs.vector import compact_rows
from pipeline.errors import UserError
from pipeline.manifest import Split
from pipeline.sources.base import Item, Preview, Source, shard_count
from pipeline.sources.folders import ignored_note

_TEXT_COST = 64
"""Embedding a byte of text takes about this many times the work of reading a byte of numbers."""


@dataclasses.dataclass(frozen=True)
class Tables(Source):
    paths: dict[Split, str]
    selection: Selection
    needs_ids: bool = False
    group_column: str | None = None
    domain_column: str | None = None
    domain: str | None = None
    """Keeps only the rows with this in `domain_column`."""

    def __str__(self) -> str:
        rows = f"rows with {self.domain_column} = {self.domain} of " if self.domain_column else ""
        return rows + ", ".join(self.paths.values())

    def splits(self) -> Sequence[Split]:
        return list(self.paths)

    def inputs(self) -> list[files.File]:
        return [f._replace(name=f"{split}/{f.name}") for split in self.paths for f in self._files(split)]

    def items(self, split: Split) -> Iterator[Item]:
        numbers = itertools.count()
        for chunk in self._chunks(split):
            contents = compact_rows(chunk.rows) if chunk.sentences is None else chunk.sentences
            domains = chunk.tags.get(self.domain_column or "")
            groups = chunk.tags.get(self.group_column or "")
            for row, (content, number) in enumerate(zip(contents, numbers, strict=False)):
                if domains is None or domains[row] == self.domain:
                    key = str(number) if chunk.ids is None else chunk.ids[row]
                    yield Item(key, content, group=None if groups is None else groups[row])

    def preview(self) -> Preview:
        first = self._first_chunk()
        size = sum(file.size for file in self.inputs())
        notes = ignored_note([f.name for p in self.paths.values() for f in files.walk(p) if not is_table(f)])
        if set(first.left_out) - {"column 'id'"}:
            notes.append(f"ids or indexes, not features: {', '.join(first.left_out)}")
        has_ids = first.ids is not None and not first.ids_are_row_numbers
        if first.sentences is None:
            return Preview(("vector",), (), {"columns": first.columns}, notes, shard_count(size * 2), has_ids)
        fields = {"text_column": first.columns[0] if first.columns else None}
        return Preview(("text",), (), fields, notes, shard_count(size * _TEXT_COST), has_ids)

    def domain_names(self) -> list[str]:
        names = {name for chunk in self._chunks("train") for name in chunk.tags[str(self.domain_column)]}
        return sorted(names, key=files.natural_order)

    def _files(self, split: Split) -> list[files.File]:
        return list(filter(is_table, files.walk(self.paths[split])))

    def _selection(self) -> Selection:
        tags = tuple(name for name in (self.group_column, self.domain_column) if name)
        return dataclasses.replace(self.selection, tags=tags)

    def _first_chunk(self) -> Chunk:
        return next(row_files.read(self._files("train")[0].path, self._selection()))

    def _chunks(self, split: Split) -> Iterator[Chunk]:
        """The split's rows, with the columns of the first training file in its order."""
        first, selection = self._first_chunk(), self._selection()
        is_text = first.sentences is not None
        selection = dataclasses.replace(selection, text=is_text, columns=None if is_text else first.columns)
        for file in self._files(split):
            for chunk in row_files.read(file.path, selection):
                self._check(chunk, file.path)
                yield chunk

    def _check(self, chunk: Chunk, path: str) -> None:
        if self.domain_column and self.domain_column not in chunk.tags:
            raise UserError(f"{path} has no column '{self.domain_column}' to name the domains.")
        if self.needs_ids and chunk.ids is None:
            raise UserError(
                f"data.pairing is id, but {path} has no id column. "
                "Name one with data.id_column, or pair by position with data.pairing=row."
            )
        if self.needs_ids and chunk.ids_are_row_numbers:
            raise UserError(
                f"data.pairing is id, but the index of {path} only numbers its rows. "
                "If equal numbers are partners, set data.id_column=1. Or pair by position: data.pairing=row."
            )


def is_table(file: files.File) -> bool:
    return files.suffix(file.name) in row_files.EXTENSIONS
