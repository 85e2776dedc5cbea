"""Statistics of a training split that shards gather apart and then merge."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from pipeline.sample import Colour, SparseRow

MAX_BYTE_LINES = 1 << 16
"""As many squared bytes as a 32-bit sum holds."""


@dataclass(frozen=True)
class Moments:
    """The mean and spread of each column or channel, and the range over all of them."""

    count: int
    mean: np.ndarray
    squares: np.ndarray
    """Summed squared distances from the mean, which stay exact where a column sits far from zero."""
    low: float
    high: float

    @classmethod
    def of_rows(cls, rows: np.ndarray) -> Self:
        columns = np.array(rows.T, np.float64, order="C")
        mean = columns.mean(axis=1)
        columns -= mean[:, None]
        return cls(
            len(rows), mean, np.einsum("ij,ij->i", columns, columns), float(rows.min()), float(rows.max())
        )

    @classmethod
    def of_sparse_rows(cls, rows: Sequence[SparseRow]) -> Self:
        indices = np.concatenate([row.indices for row in rows])
        values = np.concatenate([row.values for row in rows])
        width = rows[0].width
        mean = np.bincount(indices, values, width) / len(rows)
        zeros = len(rows) - np.bincount(indices, minlength=width)
        squares = np.bincount(indices, (values - mean[indices]) ** 2, width) + zeros * mean**2
        return cls(len(rows), mean, squares, float(values.min(initial=0)), float(values.max(initial=0)))

    @classmethod
    def of_bytes(cls, pixels: np.ndarray) -> Self:
        """From uint8 [H, W, C], H <= MAX_BYTE_LINES. Whole-number sums are exact, and many times faster."""
        lines, channels = pixels.reshape(len(pixels), -1), pixels.shape[2]
        sums, squared_sums = (
            values.sum(axis=0, dtype=np.uint32).reshape(-1, channels).sum(axis=0, dtype=np.float64)
            for values in (lines, np.square(lines, dtype=np.uint16))
        )
        count = pixels.size // channels
        mean = sums / count
        return cls(count, mean, (squared_sums - sums * mean).clip(0), float(lines.min()), float(lines.max()))

    @property
    def std(self) -> np.ndarray:
        return np.sqrt(self.squares / self.count)

    def mapped(self, offset: float, factor: float, columns: int) -> Moments:
        """The moments of `offset + factor * x`, with a single column repeated to make `columns`."""
        mean, squares = (np.broadcast_to(values, columns) for values in (self.mean, self.squares))
        low, high = offset + self.low * factor, offset + self.high * factor
        return Moments(self.count, offset + mean * factor, squares * factor**2, low, high)

    def __add__(self, other: Moments) -> Moments:
        count = self.count + other.count
        step = other.mean - self.mean
        return Moments(
            count,
            self.mean + step * (other.count / count),
            self.squares + other.squares + step**2 * (self.count * other.count / count),
            min(self.low, other.low),
            max(self.high, other.high),
        )


Form = tuple[int, str]
"""Channels or columns, and dtype. One folder may mix grey with colour, and 8 bits with 16."""


@dataclass
class Statistics:
    moments: dict[Form, Moments] = field(default_factory=dict)
    classes: set[tuple[int, Colour | None]] = field(default_factory=set)
    """Label maps: each pixel value, with each colour that a file gave it."""

    def add(self, other: Statistics) -> None:
        for form, moments in other.moments.items():
            self.moments[form] = self.moments[form] + moments if form in self.moments else moments
        self.classes |= other.classes
