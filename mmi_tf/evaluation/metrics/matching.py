"""How well outputs pick out their partners, from the squared distances between the two sets."""

import numpy as np

# Equal rows can get distances that differ by rounding, and they must still tie.
TIE_TOLERANCE = 1e-6


def foscttm(distances: np.ndarray) -> float:
    """The fraction of samples closer than the true match (Liu et al., 2019), which is on the diagonal.

    Both directions count equally. Ties count half, or a collapsed model would be perfect.
    """
    counts = [closer + tied / 2 for closer, tied in map(_closer_and_tied, (distances, distances.T))]
    return float(np.mean(counts) / (len(distances) - 1))


def top1(distances: np.ndarray) -> float:
    """The share of rows whose nearest column is their own. Tied columns share the credit."""
    closer, tied = _closer_and_tied(distances)
    return float(np.mean((closer == 0) / (1 + tied)))


def _closer_and_tied(distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    own = np.diagonal(distances)[:, None]
    margin = TIE_TOLERANCE * own
    closer = np.count_nonzero(distances < own - margin, axis=1)
    return closer, np.count_nonzero(distances <= own + margin, axis=1) - closer - 1
