"""The exact earth mover's distance between two point clouds."""

import numpy as np
import ot

from mmi_tf.evaluation.metrics.distances import squared_distances


def wasserstein(outputs: np.ndarray, real: np.ndarray) -> float:
    """Wasserstein-1, with Euclidean cost and equal weights."""
    if (outputs == outputs[0]).all():  # as a constant rival's are: every plan then costs the same
        return float(np.sqrt(squared_distances(outputs[:1], real)).mean())
    costs = np.sqrt(squared_distances(outputs, real))
    return float(ot.emd2([], [], costs, numItermax=10_000_000))
