"""One example's values, as sources, codecs and records pass them on."""

from typing import NamedTuple

import numpy as np

Colour = tuple[int, int, int]


class SparseRow(NamedTuple):
    indices: np.ndarray
    values: np.ndarray
    width: int


Values = np.ndarray | SparseRow


class Sample(NamedTuple):
    values: Values
    text: str | None = None
    palette: np.ndarray | None = None
    """Label maps: [colours, 3], by pixel value."""


def dense(values: Values) -> np.ndarray:
    if isinstance(values, np.ndarray):
        return values
    row = np.zeros(values.width, values.values.dtype)
    row[values.indices] = values.values
    return row
