"""Reads and writes files of rows, by extension."""

import contextlib
import importlib
from collections.abc import Iterator, Sequence
from types import ModuleType

from pipeline import files
from pipeline.codecs.chunk import Chunk, Selection
from pipeline.codecs.formats.writer import RowWriter
from pipeline.errors import UserError

_MODULES = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".txt": "lines",
    ".npy": "npy",
    ".npz": "npz",
    ".parquet": "parquet",
    ".h5ad": "h5ad",
}
EXTENSIONS = frozenset(_MODULES)


def read(path: str, selection: Selection) -> Iterator[Chunk]:
    """At least one chunk, and none of them empty."""
    is_empty = True
    try:
        for chunk in _format(files.suffix(path)).read(path, selection):
            if selection.text is not None and selection.text != (chunk.sentences is not None):
                raise UserError(f"{path} does not hold {'sentences' if selection.text else 'numbers'}.")
            if len(chunk):
                is_empty = False
                yield chunk
    except UnicodeDecodeError:
        raise UserError(
            f'{path} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, "CSV UTF-8").'
        ) from None
    except UserError, MemoryError, FileNotFoundError, PermissionError:
        raise
    except Exception as error:  # Each library has exceptions of its own for a damaged file.
        raise UserError(f"{path} is not a valid {files.suffix(path)} file: {error}") from error
    if is_empty:
        raise UserError(f"{path} is empty: it has no rows of data.")


@contextlib.contextmanager
def open_writer(path: str, extension: str, columns: Sequence[str] | None) -> Iterator[RowWriter]:
    """Writes chunks to the local `path` in the format of `extension`, with ids where it can hold them."""
    module = _format(extension.lower())
    with files.open_to_write(path) as file:
        writer = module.Writer(file, extension.lower(), columns)
        yield writer
        writer.finish()


def _format(extension: str) -> ModuleType:
    if extension not in _MODULES:
        raise UserError(f"Rows go in {', '.join(_MODULES)} files, not in '{extension}'.")
    return importlib.import_module(f"pipeline.codecs.formats.{_MODULES[extension]}")
