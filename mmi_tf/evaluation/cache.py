"""Arrays and scores kept in the cache between runs."""

import contextlib
import functools
import hashlib
import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import filelock
import numpy as np

import mmi_tf.evaluation
from mmi_tf import storage
from pipeline.cache import cache_folder


def cached_arrays(
    fingerprint: str, name: str, compute: Callable[[], Sequence[np.ndarray]]
) -> list[np.ndarray]:
    """What `compute` returns, computed once for each set of records and `name`, even by runs side by side."""
    path = cache_folder() / "evaluation" / fingerprint / f"{name}.npz"
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path.parent, os.W_OK):  # scoring must work where there is no cache to write to
        return list(compute())
    with filelock.FileLock(path.with_suffix(".lock")):
        if not path.exists():
            storage.write_arrays(path, {str(index): array for index, array in enumerate(compute())})
    return list(storage.read_arrays(path).values())


def cached_scores(fingerprint: str, settings: object, compute: Callable[[], Any]) -> Any:
    """The same for JSON that depends on nothing but the records, `settings` and this package's code."""
    name = hashlib.sha256(json.dumps([_code_digest(), settings]).encode()).hexdigest()
    [text] = cached_arrays(fingerprint, f"scores-{name}", lambda: [np.array(json.dumps(compute()))])
    return json.loads(text.item())


@functools.cache
def _code_digest() -> str:
    files = sorted(Path(mmi_tf.evaluation.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
