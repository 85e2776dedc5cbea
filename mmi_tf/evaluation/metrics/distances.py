"""Distances between every row of one array and every row of another."""

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

COLUMNS_PER_BLOCK = 2048


def squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """In float64, a block of columns at a time, so that a wide table is never copied whole."""
    distances = np.zeros((len(first), len(second)))
    for start in range(0, first.shape[1], COLUMNS_PER_BLOCK):
        blocks = (rows[:, start : start + COLUMNS_PER_BLOCK].astype(np.float64) for rows in (first, second))
        distances += euclidean_distances(*blocks, squared=True)
    # Between equal rows, cancellation leaves a residue in proportion to their length.
    distances[distances < 1e-12 * np.einsum("ij,ij->i", second, second)] = 0
    return distances
