"""The Geometry Score (Khrulkov and Oseledets, 2018): do two point clouds have the same number of loops?"""

import numpy as np
from scipy.spatial.distance import cdist

from mmi_tf.evaluation.metrics.witness_complex import edges_and_triangles
from pipeline.errors import import_extra

LANDMARKS = 32
MOST_LOOPS = 100
# The paper's rule: 1/128 for 5,000 points, and inversely proportional to their number.
GAMMA_TIMES_POINTS = 5000 / 128


def geometry_score(first_living_times: np.ndarray, second_living_times: np.ndarray) -> float:
    return float(np.sum((first_living_times - second_living_times) ** 2))


def mean_living_times(points: np.ndarray, draws: int, seed: int) -> np.ndarray:
    """For each number of loops, the share of scales at which the witness complex has that many."""
    gudhi = import_extra("gudhi", "topology")
    if not np.ptp(points, axis=0).any():
        return relative_living_times(np.empty((0, 2)), 1.0)
    random = np.random.default_rng(seed)
    times = []
    for _ in range(draws):
        distances = cdist(points, random.choice(points, LANDMARKS, replace=False))
        largest_scale = distances.max() * GAMMA_TIMES_POINTS / len(points)
        tree = gudhi.SimplexTree()
        tree.insert_batch(np.arange(LANDMARKS)[None], np.zeros(LANDMARKS))
        for corners, scales in edges_and_triangles(distances, largest_scale):
            tree.insert_batch(corners, scales)
        tree.compute_persistence(homology_coeff_field=2, persistence_dim_max=tree.dimension() < 2)
        times.append(relative_living_times(tree.persistence_intervals_in_dimension(1), largest_scale))
    return np.mean(times, axis=0)


def relative_living_times(intervals: np.ndarray, largest_scale: float) -> np.ndarray:
    """The share of `[0, largest_scale]` that exactly 0, 1, 2 ... of the (birth, death) intervals cover."""
    births, deaths = np.minimum(intervals.reshape(-1, 2), largest_scale).T
    edges = np.unique([0.0, largest_scale, *births, *deaths])
    alive = np.count_nonzero((births <= edges[:-1, None]) & (edges[:-1, None] < deaths), axis=1)
    return np.bincount(alive, np.diff(edges), MOST_LOOPS)[:MOST_LOOPS] / largest_scale
