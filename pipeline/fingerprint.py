"""Names records by what they are made from: the content of the inputs, and the settings."""

import contextlib
import hashlib
import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pipeline import files
from pipeline.cache import cache_folder
from pipeline.config import DataConfig
from pipeline.manifest import FORMAT_VERSION
from pipeline.sources.discovery import Found

_DIGITS = 20
_REMOTE_THREADS = 32


def fingerprint(config: DataConfig, found: Found, contents: dict[str, str]) -> str:
    """`contents` has the `content_digest` of each source."""
    settings = config.model_dump(exclude={"root", "records", "paired_fraction", "domains"})
    domains = [(name, entry.model_dump(exclude={"path"})) for name, entry in found.domains.items()]
    encoders = sorted({entry.encoder or config.encoder for entry in found.domains.values()})
    encoder_contents = [content_digest(files.walk(name)) for name in encoders if os.path.isdir(name)]
    return _digest([FORMAT_VERSION, settings, domains, contents, encoder_contents])


def content_digest(inputs: Sequence[files.File]) -> str:
    """A digest of files' names and content. Files are read again only once one of them has been touched."""
    inputs = sorted(inputs, key=lambda file: file.name)
    memo = cache_folder() / "digests" / _digest(inputs)
    if memo.is_file() and len(digest := memo.read_text()) == _DIGITS:
        return digest
    if inputs and files.is_remote(inputs[0].path):
        with ThreadPoolExecutor(_REMOTE_THREADS) as pool:
            checksums = list(pool.map(_checksum, inputs))
    else:
        checksums = list(map(_checksum, inputs))
    digest = _digest([[file.name for file in inputs], checksums])
    with contextlib.suppress(OSError):  # Without a writable cache, the next run only reads the files again.
        files.write_bytes(str(memo), digest.encode())
    return digest


def _checksum(file: files.File) -> str | None:
    try:
        return files.checksum(file.path)
    except FileNotFoundError, PermissionError:
        return None  # The job lists it as unreadable.


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:_DIGITS]
