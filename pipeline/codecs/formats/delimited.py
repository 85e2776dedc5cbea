"""CSV and TSV, as spreadsheets, pandas and R save them."""

import collections
import contextlib
import csv
import io
import itertools
import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, NamedTuple

import numpy as np

from pipeline import files
from pipeline.codecs.chunk import Chunk, Selection, rows_per_chunk
from pipeline.codecs.formats import roles
from pipeline.codecs.formats.writer import RowWriter
from pipeline.errors import UserError

_SEPARATORS = "\t;,|"  # Commas come late, because they may be decimal marks between the others.
_HEAD_LINES = 100
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_SUMMARY_WORDS = {"total", "totals", "grand total", "sum", "mean", "average"}
_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")


class _Row(NamedTuple):
    line: int
    cells: list[str]


def open_text(path: str) -> IO[str]:
    return io.TextIOWrapper(files.open_to_read(path), encoding="utf-8-sig", newline="")


def head_lines(path: str) -> list[str]:
    with open_text(path) as file:
        return list(itertools.islice(filter(str.strip, file), _HEAD_LINES))


def read(path: str, selection: Selection) -> Iterator[Chunk]:
    separator = _find_separator(head_lines(path))
    with open_text(path) as file:
        rows = _rows(file, separator, path)
        head = list(itertools.islice(rows, _HEAD_LINES))
        names, start = _find_header([_trimmed(row.cells) for row in head], selection)
        if not (head := head[start:]):
            return
        width = len(names) if names else _usual_width([_trimmed(row.cells) for row in head])
        head = [_fitted(row, width, path) for row in head]
        columns = [
            [cell.strip() for cell in column] for column in zip(*(row.cells for row in head), strict=True)
        ]
        table = _Table(path, roles.assign_roles(names, columns, selection, path), separator)
        body = itertools.chain(head, (_fitted(row, width, path) for row in rows))
        while some := list(itertools.islice(body, rows_per_chunk(width))):
            yield table.chunk(some)
            last = some[-1]
        table.check_decimal_mark()
        if last.cells[0].strip().lower().rstrip(":") in _SUMMARY_WORDS and table.holds_numbers:
            raise UserError(f"{path}, row {last.line}: '{last.cells[0]}' sums up the other rows. Remove it.")


class Writer(RowWriter):
    _has_header = False

    def write(self, chunk: Chunk) -> None:
        # NumPy prints the shortest digits that give back the same float32.
        rows = (
            chunk.rows.astype(str).tolist()
            if chunk.sentences is None
            else [[_as_text(s)] for s in chunk.sentences]
        )
        names = self.names(chunk)
        if chunk.ids is not None:
            rows = [[_as_text(key), *row] for key, row in zip(chunk.ids, rows, strict=True)]
            names = [chunk.id_name, *names]
        if not self._has_header and (self.columns or chunk.ids is not None or chunk.sentences is not None):
            rows.insert(0, list(map(_as_text, names)))
        text = io.StringIO()
        csv.writer(text, delimiter="," if self.extension == ".csv" else "\t").writerows(rows)
        # Without a byte-order mark, Excel garbles accents.
        needs_mark = not self._has_header and chunk.sentences is not None
        self.file.write(text.getvalue().encode("utf-8-sig" if needs_mark else "utf-8"))
        self._has_header = True

    def finish(self) -> None:
        self.file.flush()


def _as_text(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.lstrip(" ").startswith(_FORMULA_START) and not roles.is_number(cell) else cell


def _from_text(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_START) else cell


def _rows(lines: Iterable[str], separator: str, path: str) -> Iterator[_Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield _Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path}, row {line}: a quotation mark is unmatched, or a cell is too long ({error})."
        ) from None


def _trimmed(cells: Sequence[str]) -> list[str]:
    """Without the empty cells that a spreadsheet pads a row with."""
    trimmed = [cell.strip() for cell in cells]
    while trimmed and not trimmed[-1]:
        trimmed.pop()
    return trimmed


def _usual_width(rows: Sequence[Sequence[str]]) -> int:
    counts = collections.Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _fitted(row: _Row, width: int, path: str) -> _Row:
    if len(row.cells) == width:
        return row
    if any(map(str.strip, row.cells[width:])):
        raise UserError(
            f"{path}, row {row.line}: there are {len(_trimmed(row.cells))} cells for {width} columns."
        )
    return _Row(row.line, (row.cells + [""] * width)[:width])


def _find_separator(lines: Sequence[str]) -> str:
    """The one that cuts most lines into equally many cells."""

    def agreeing_lines(separator: str) -> int:
        with contextlib.suppress(csv.Error):
            rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
            width = _usual_width(rows)
            return sum(len(row) == width for row in rows) if width > 1 else 0
        return 0

    best = max(_SEPARATORS, key=agreeing_lines)
    if agreeing_lines(best):
        return best
    return " " if lines and len(cells := lines[-1].split()) > 1 and roles.mostly_numbers(cells) else ","


def _find_header(rows: Sequence[list[str]], selection: Selection) -> tuple[list[str] | None, int]:
    """The column names if there are any, and the first row of data. Narrower rows above are titles."""
    width = _usual_width(rows)
    for start, row in enumerate(rows):
        is_full = len(row) >= width and (width <= 2 or sum(map(bool, row)) > 1)
        # Numbers are data even where the row ends early, so that its empty cells are reported.
        is_data = all(map(roles.is_number, filter(None, row[1:] or row))) and 2 * len(row) >= width
        if is_full or is_data:
            if selection.header or (
                selection.header is None and _is_header(row, rows[start + 1 :], selection)
            ):
                return [_from_text(name.removeprefix("# ")) for name in row], start + 1
            above = rows[start - 1] if start else []
            if len(above) == width - 1 > 0 and roles.could_be_ids([each[0] for each in rows[start:]]):
                return ["", *above], start  # R's write.table puts no name above the row names.
            return None, start
    return None, 0


def _is_header(row: Sequence[str], below: Sequence[Sequence[str]], selection: Selection) -> bool:
    asked = {selection.text_column, selection.usual_text_column, *selection.tags}
    if (
        roles.names_an_id(row[0])
        or asked & set(row)
        or (selection.columns and set(selection.columns) <= set(row))
    ):
        return True
    cells = [cell for cell in row[1:] if cell] or row
    if roles.mostly_numbers(cells):
        # pandas numbers the columns that have no names; and a word above numbers is a name.
        is_numbered = len(row) > 1 and list(row) == [str(column) for column in range(len(row))]
        is_unlike_data = len(row) > 3 or not all(cell.isdecimal() for other in below for cell in other)
        is_word_above_numbers = not roles.is_number(row[0]) and roles.mostly_numbers(
            [other[0] for other in below]
        )
        return (is_numbered and is_unlike_data) or (
            is_word_above_numbers and row[0].lower() not in ("na", "nan")
        )
    has_numbers = bool(below) and any(map(roles.is_number, below[0][1:] or below[0]))
    return has_numbers or not any(cell.count(" ") > 1 or cell.endswith((".", "!", "?")) for cell in row)


class _Table:
    """Turns rows of cells into chunks, and names the cell that it can't."""

    def __init__(self, path: str, columns: roles.Roles, separator: str) -> None:
        self._path = path
        self._roles = columns
        self.holds_numbers = not columns.is_text
        self._features = operator.itemgetter(*columns.values)
        self._usual_mark = "," if separator == ";" else "."
        self._mark: str | None = None
        self._first_marked = ""
        self._mark_is_certain = False

    def chunk(self, rows: Sequence[_Row]) -> Chunk:
        return self._roles.chunk(lambda column: self._strings(rows, column), lambda: self._numbers(rows))

    def check_decimal_mark(self) -> None:
        if self._mark and not self._mark_is_certain:
            raise UserError(
                f"{self._first_marked} could have a decimal mark or a thousands separator. Save the table "
                "without thousands separators, with commas between the cells and decimal points."
            )

    def _strings(self, rows: Sequence[_Row], column: int) -> list[str]:
        strings = [_from_text(row.cells[column]) for row in rows]
        if not all(strings):
            raise UserError(f"{self._place(rows[strings.index('')], column)}: the cell is empty.")
        return strings

    def _numbers(self, rows: Sequence[_Row]) -> np.ndarray:
        cells = [self._features(row.cells) for row in rows]
        if not self._mark_is_certain:
            self._watch_marks(rows)
        if self._mark == ",":
            swap = str.maketrans(",.", ".,")
            cells = [[row.cells[column].translate(swap) for column in self._roles.values] for row in rows]
        with contextlib.suppress(ValueError), np.errstate(over="ignore"):
            numbers = np.array(cells, np.float32).reshape(len(rows), -1)
            if np.isfinite(numbers).all():
                return numbers
        raise self._first_bad_cell(rows)

    def _watch_marks(self, rows: Sequence[_Row]) -> None:
        """Learns the decimal mark. One that is unusual with this separator needs a cell that proves it."""
        for row in rows:
            if not re.search("[.,]", "".join(self._features(row.cells))):
                continue
            for column in self._roles.values:
                cell = row.cells[column].strip()
                if (mark := re.search("[.,]", cell)) and roles.is_number(cell):
                    if self._mark is None:
                        self._mark, self._first_marked = mark[0], f"{self._place(row, column)}: '{cell}'"
                    if self._mark == self._usual_mark or not _MAYBE_THOUSANDS.fullmatch(cell):
                        self._mark_is_certain = True
                        return

    def _first_bad_cell(self, rows: Sequence[_Row]) -> UserError:
        for row, column in itertools.product(rows, self._roles.values):
            cell = row.cells[column].strip()
            if not cell:
                problem = "the cell is empty."
            elif not roles.is_number(cell):
                problem = f"'{cell[:40]}' is not a number."
                if not re.search(r"\d", cell) and not any(roles.is_number(r.cells[column]) for r in rows):
                    problem += " To leave the column out, list the others in the domain's columns setting."
                elif re.fullmatch(r"[-+]?\d[\d.,'\s]+", cell):
                    problem += " Save the table without thousands separators."
            elif ("." if self._mark == "," else ",") in cell:
                problem = f"'{cell}' has another decimal mark than {self._first_marked}."
            elif abs(float(cell.replace(",", "."))) > float(np.finfo(np.float32).max):
                problem = f"'{cell}' is too large for a 32-bit float."
            else:
                continue
            return UserError(f"{self._place(row, column)}: {problem}")
        return UserError(f"{self._path} has a cell that is not a number, from row {rows[0].line} on.")

    def _place(self, row: _Row, column: int) -> str:
        return f"{self._path}, row {row.line}, column {self._roles.label(column)}"
