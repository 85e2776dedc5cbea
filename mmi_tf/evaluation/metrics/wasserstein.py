"""The exact earth mover's distance between two point clouds."""

import numpy as np
import ot
from sklearn.metrics.pairwise import euclidean_distances


def wasserstein(outputs: np.ndarray, real: np.ndarray) -> float:
    """Wasserstein-1, with Euclidean cost and equal weights."""
    costs = euclidean_distances(outputs, real).astype(np.float64)
    return float(ot.emd2([], [], costs, numItermax=10_000_000))
