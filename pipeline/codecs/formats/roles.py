"""Tells a table's ids and indexes from its features and sentences."""

import collections
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pipeline.codecs.chunk import Chunk, Selection
from pipeline.errors import UserError
from pipeline.settings import nearest

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_PLAIN_INTEGER = re.compile(r"0|[1-9]\d*")
_ZERO_PADDED = re.compile(r"0\d+")
_ID_NAME = re.compile(r"(?i:(.*[_ .-])?(uu)?id|barcode)|.*[a-z](Id|ID)")
# What pandas, R and Arrow call an index that has no name.
_INDEX_NAME = re.compile(
    r"|#|Unnamed: [\d.]+|\.\.\.\d+|__index_level_\d+__|(?i:index|idx|level_\d|row\.?names)"
)
_FIRST_COLUMN_NAME = re.compile(r"(?i:name|key|row|no\.?|sample|cell|patient|subject|file(name)?)")
_TEXT_NAME = re.compile(r"(?i:text|sentence)")
_ROWS_TO_SEE_A_COUNTER = 5


class Roles(NamedTuple):
    """Column positions by what they hold."""

    names: Sequence[str] | None
    values: list[int]
    """The features in order, or the one column of sentences."""
    is_text: bool
    id: int | None
    ids_are_row_numbers: bool
    left_out: list[int]
    tags: dict[str, int]

    def label(self, column: int) -> str:
        return f"'{self.names[column]}'" if self.names and self.names[column] else str(column + 1)

    def chunk(self, strings: Callable[[int], list[str]], numbers: Callable[[], Any]) -> Chunk:
        """A chunk from a way to read one column as text, and a way to read all the features."""
        return Chunk(
            rows=None if self.is_text else numbers(),
            sentences=strings(self.values[0]) if self.is_text else None,
            ids=None if self.id is None else strings(self.id),
            id_name=self.names[self.id] if self.names and self.id is not None else "id",
            ids_are_row_numbers=self.ids_are_row_numbers,
            columns=tuple(self.names[column] for column in self.values) if self.names else None,
            left_out=tuple(f"column {self.label(column)}" for column in self.left_out),
            tags={name: strings(column) for name, column in self.tags.items()},
        )


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def mostly_numbers(cells: Sequence[str]) -> bool:
    return 2 * sum(map(is_number, cells)) >= len(cells) > 0


def names_an_id(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in (_ID_NAME, _INDEX_NAME, _FIRST_COLUMN_NAME))


def could_be_ids(cells: Sequence[str]) -> bool:
    return _distinct(cells) and not _measured(cells)


def only_number_rows(cells: Sequence[str]) -> bool:
    """Whether an index holds small whole numbers, as 0..n does even once filtered or shuffled."""
    return all(map(_PLAIN_INTEGER.fullmatch, cells)) and min(map(int, cells), default=0) <= len(cells)


def positions(wanted: Sequence[str], names: Sequence[str], path: str) -> list[int]:
    """Where each wanted column is. A name may differ in case, where that leaves no doubt."""
    counts = collections.Counter(names)
    if not counts.keys() >= set(wanted):
        folded_wanted, folded = ([name.casefold() for name in each] for each in (wanted, names))
        if len(set(folded_wanted)) == len(wanted) and set(folded) >= set(folded_wanted):
            return positions(folded_wanted, folded, path)
    for name in wanted:
        if not counts[name]:
            raise UserError(f"{path} has no column '{name}'. The nearest is '{nearest(name, names)}'.")
        if counts[name] > 1:
            raise UserError(f"{path} has {counts[name]} columns called '{name}'. Give each its own name.")
    position = {name: number for number, name in enumerate(names)}
    return [position[name] for name in wanted]


def assign_roles(
    names: Sequence[str] | None,
    head: Sequence[Sequence[str]],
    selection: Selection,
    path: str,
    indexes: Sequence[int] = (),
) -> Roles:
    """`head` has the first cells of each column, as text. The file itself marks `indexes` as such."""
    tags = {name: names.index(name) for name in selection.tags if name in names} if names else {}
    asked = [selection.text_column] if selection.text_column else selection.columns
    if names and not asked and selection.usual_text_column in names:
        asked = [str(selection.usual_text_column)]
    values = positions(asked, names, path) if asked and names else []
    if asked and not names and len(asked) == len(head):
        values = list(range(len(head)))
    taken = {*values, *tags.values()}
    free = [column for column in range(len(head)) if column not in taken]
    named_id = _named_column(selection.id_column, names, len(head), path)
    left_out = [
        c for c in free if c in (named_id, *indexes) or (names and _is_id_or_index(names[c], head[c]))
    ]
    free = sorted(set(free) - set(left_out))
    is_text = selection.text
    if is_text is None:
        named = [column for column in values or free if names and _TEXT_NAME.fullmatch(names[column])]
        is_text = not any(mostly_numbers(head[column]) for column in named or values or free)
    if free and free[0] == 0 and (values or len(free) > 1) and _first_is_id(names, head[0], bool(values)):
        left_out.insert(0, free.pop(0))
    if not values:
        values = [_text_column(free, names, path)] if is_text and free else free
        if not values:
            raise UserError(f"{path} has no column of data beside its ids.")
        if names:
            positions([names[column] for column in values], names, path)
    if named_id is not None:
        return Roles(names, values, is_text, named_id, False, left_out, tags)

    def numbers_rows(column: int) -> bool:
        return not (names and _ID_NAME.fullmatch(names[column])) and only_number_rows(head[column])

    def rank(column: int) -> tuple[bool, ...]:
        return not names or names[column].lower() != "id", not _distinct(head[column]), numbers_rows(column)

    best = min((column for column in left_out if any(head[column])), key=rank, default=None)
    return Roles(names, values, is_text, best, best is not None and numbers_rows(best), left_out, tags)


def _named_column(name: str | None, names: Sequence[str] | None, width: int, path: str) -> int | None:
    if name is None:
        return None
    if name.isdecimal() and 1 <= int(name) <= width and not (names and name in names and names[0]):
        return int(name) - 1
    if not names:
        raise UserError(f"{path} has no header, so give its id column by number: data.id_column=1.")
    return positions([name], names, path)[0]


def _distinct(cells: Sequence[str]) -> bool:
    return len(set(cells)) == len(cells) and all(cells)


def _measured(cells: Sequence[str]) -> bool:
    return any(is_number(cell) and not cell.isdecimal() for cell in cells) and mostly_numbers(cells)


def _is_id_or_index(name: str, cells: Sequence[str]) -> bool:
    return bool(_ID_NAME.fullmatch(name) or (_INDEX_NAME.fullmatch(name) and not _measured(cells)))


def _first_is_id(names: Sequence[str] | None, cells: Sequence[str], is_spare: bool) -> bool:
    """Whether a first column with no telling name holds ids all the same."""
    if _measured(cells) or not all(cells) or (names and _TEXT_NAME.fullmatch(names[0])):
        return False
    if any(map(_ZERO_PADDED.fullmatch, cells)) or (names and _FIRST_COLUMN_NAME.fullmatch(names[0])):
        return True
    if not any(map(is_number, cells)):
        return 2 * len(set(cells)) > len(cells) and not any(cell.count(" ") > 2 for cell in cells)
    if not all(map(str.isdecimal, cells)):
        return False
    counts_up = all(int(cell) == int(cells[0]) + row for row, cell in enumerate(cells))
    return (is_spare and _distinct(cells)) or (counts_up and len(cells) >= _ROWS_TO_SEE_A_COUNTER)


def _text_column(free: Sequence[int], names: Sequence[str] | None, path: str) -> int:
    candidates = [column for column in free if names and _TEXT_NAME.fullmatch(names[column])] or free
    if len(candidates) > 1:
        raise UserError(
            f"{path} has several columns and none of plain numbers. If one holds sentences, "
            "name it with data.text_column."
        )
    return candidates[0]
