"""Paths that are local or on one of Beam's file systems, such as `gs://`. Local ones never import Beam."""

import contextlib
import hashlib
import os
import posixpath
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import filelock

from pipeline.errors import UserError, import_extra

join = posixpath.join

_DIGITS = re.compile(r"(\d+)")
_JUNK_NAMES = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__", "@eadir", "icon\r"}


class File(NamedTuple):
    path: str
    name: str
    """The path below the folder that was listed."""
    size: int
    stamp: str
    """Changes whenever the file is written."""


def is_remote(path: str) -> bool:
    return "://" in path


def absolute(path: str) -> str:
    return path.rstrip("/") if is_remote(path) else Path(path).expanduser().absolute().as_posix()


def suffix(path: str) -> str:
    _, dot, ending = path.rpartition("/")[2].rpartition(".")
    return dot + ending.lower() if dot else ""


def without_suffix(path: str) -> str:
    return posixpath.splitext(path)[0]


def is_junk(name: str) -> bool:
    """Whether a file or folder is a system's or an editor's own, and so neither data nor a domain."""
    return name.startswith((".", "~$")) or name.lower() in _JUNK_NAMES


def is_file(path: str) -> bool:
    return _beam(path).exists(path) if is_remote(path) else os.path.isfile(path)


def open_to_read(path: str) -> IO[bytes]:
    return _beam(path).open(path, compression_type="uncompressed") if is_remote(path) else open(path, "rb")


def open_to_write(path: str) -> IO[bytes]:
    if is_remote(path):
        return _beam(path).create(path, compression_type="uncompressed")
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    return open(path, "wb")


def read_bytes(path: str) -> bytes:
    with open_to_read(path) as file:
        return file.read()


def write_bytes(path: str, data: bytes) -> None:
    with open_to_write(path) as file:
        file.write(data)


def checksum(path: str) -> str:
    """A digest of a file's content. A bucket already knows one, so nothing is downloaded."""
    if is_remote(path):
        return str(_beam(path).checksum(path))
    digest = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:
        while block := file.read(1 << 17):
            digest.update(block)
    return digest.hexdigest()


def walk(path: str) -> list[File]:
    """The file at `path` or the files below it, without junk, with 2.png before 10.png."""
    return sorted(walk_unordered(path), key=lambda file: natural_order(file.name))


def walk_unordered(path: str) -> Iterator[File]:
    if is_remote(path):
        return _walk_remote(path)
    if os.path.isfile(path):
        return iter([_local_file(path, os.path.basename(path))])
    return _walk_local(path, "", ())


def children(folder: str) -> dict[str, bool]:
    """For each name in `folder` but junk, whether it is a folder. Empty if there is no such folder."""
    if is_remote(folder):
        names = (file.name.partition("/") for file in _walk_remote(folder) if file.path != folder)
        found = {name: bool(slash) for name, slash, _ in names}
    elif os.path.isdir(folder):
        found = {entry.name: entry.is_dir() for entry in os.scandir(folder) if not is_junk(entry.name)}
    else:
        found = {}
    return {name: found[name] for name in sorted(found, key=natural_order)}


def natural_order(name: str) -> tuple[list[Any], str]:
    parts: list[Any] = _DIGITS.split(name.rpartition(".")[0] or name)
    parts[1::2] = map(int, parts[1::2])
    return parts, name


def remove_folder(folder: str) -> None:
    if not is_remote(folder):
        shutil.rmtree(folder, ignore_errors=True)
    elif found := walk(folder):
        _beam(folder).delete([file.path for file in found])


@contextlib.contextmanager
def staged_folder(folder: str) -> Iterator[str]:
    """A place to write `folder`, which gets its name once the block has succeeded.

    A bucket can't rename a folder. There the writer marks completion with the file that it writes last.
    """
    if is_remote(folder):
        yield folder
        return
    parent, name = os.path.split(folder)
    staging = join(parent, f".{name}.partial")
    os.makedirs(parent, exist_ok=True)
    with filelock.FileLock(join(parent, f".{name}.lock")):
        if os.path.isdir(folder):  # Another process made it while this one waited.
            yield folder
            return
        remove_folder(staging)
        try:
            yield staging
            os.rename(staging, folder)
        finally:
            remove_folder(staging)


def _beam(path: str) -> Any:
    from apache_beam.io.filesystems import FileSystems

    if path.startswith("gs://"):
        import_extra("google.cloud.storage", "gcp")
    try:
        FileSystems.get_filesystem(path)
    except ValueError:
        raise UserError(
            f"Can't reach {path}. Give a path on this machine, or one in a gs:// bucket."
        ) from None
    return FileSystems


def _local_file(path: str, name: str) -> File:
    # A link to nowhere stays in the list, so that it is reported as unreadable.
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return File(path, name, 0, "")
    return File(path, name, status.st_size, f"{status.st_mtime_ns} {status.st_ctime_ns}")


def _walk_local(folder: str, prefix: str, ancestors: tuple[str, ...]) -> Iterator[File]:
    real = os.path.realpath(folder)
    if real in ancestors or not os.path.isdir(real):
        return
    for entry in os.scandir(folder):
        if is_junk(entry.name):
            continue
        if entry.is_dir():
            yield from _walk_local(entry.path, f"{prefix}{entry.name}/", (*ancestors, real))
        else:
            yield _local_file(entry.path, prefix + entry.name)


def _walk_remote(path: str) -> Iterator[File]:
    for match in _beam(path).match([f"{path}**"])[0].metadata_list:
        if match.path != path and not match.path.startswith(f"{path}/"):
            continue
        name = match.path[len(path) + 1 :] or posixpath.basename(path)
        if not match.path.endswith("/") and not any(map(is_junk, name.split("/"))):
            yield File(match.path, name, match.size_in_bytes, str(match.last_updated_in_seconds))
