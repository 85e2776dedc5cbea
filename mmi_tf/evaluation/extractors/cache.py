"""Arrays kept in the cache between runs."""

from collections.abc import Callable, Sequence

import filelock
import numpy as np

from mmi_tf import storage
from pipeline.cache import cache_folder


def cached_arrays(
    fingerprint: str, name: str, compute: Callable[[], Sequence[np.ndarray]]
) -> list[np.ndarray]:
    """What `compute` returns, computed once for each set of records and `name`, even by runs side by side."""
    path = cache_folder() / "evaluation" / fingerprint / f"{name}.npz"
    with filelock.FileLock(path.with_suffix(".lock")):
        if not path.exists():
            storage.write_arrays(path, {str(index): array for index, array in enumerate(compute())})
    return list(storage.read_arrays(path).values())
