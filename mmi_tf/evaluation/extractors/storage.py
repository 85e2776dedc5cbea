"""Arrays kept in the cache between runs."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from pipeline.cache import cache_folder


def cached_arrays(
    fingerprint: str, name: str, compute: Callable[[], Sequence[np.ndarray]]
) -> list[np.ndarray]:
    """What `compute` returns, computed once for each set of records and `name`."""
    path = Path(cache_folder(), "evaluation", fingerprint, f"{name}.npz")
    if not path.exists():
        arrays = compute()
        path.parent.mkdir(parents=True, exist_ok=True)
        # Renamed into place, so that a run which is killed or runs alongside never leaves half a file.
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            np.savez(draft, *arrays)
            draft.replace(path)
    with np.load(path) as stored:
        return list(stored.values())
