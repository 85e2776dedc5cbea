"""Coverage of a Gaussian mixture whose components are known."""

import numpy as np
from scipy.cluster.vq import vq

# A stray point or two does not make a mode.
LEAST_PART_OF_AN_EVEN_SHARE = 0.2


def mode_coverage(points: np.ndarray, centres: np.ndarray, sigma: float) -> tuple[int, float]:
    """The number of components reached, and the share of points within 3 sigma of a centre."""
    nearest, distance = vq(points, centres, check_finite=False)
    close = distance <= 3 * sigma
    shares = np.bincount(nearest[close], minlength=len(centres)) / len(points)
    return int(np.sum(shares >= LEAST_PART_OF_AN_EVEN_SHARE / len(centres))), float(close.mean())
