"""The Geometry Score (Khrulkov and Oseledets, 2018): do two point clouds have the same number of loops?"""

import numpy as np
from scipy.spatial.distance import cdist

from pipeline.errors import import_extra

LANDMARKS = 32
DRAWS = 50
MOST_LOOPS = 100
# The paper's rule: 1/128 for 5,000 points, and inversely proportional to their number.
GAMMA_TIMES_POINTS = 5000 / 128


def geometry_score(first_living_times: np.ndarray, second_living_times: np.ndarray) -> float:
    return float(np.sum((first_living_times - second_living_times) ** 2))


def mean_living_times(points: np.ndarray, seed: int) -> np.ndarray:
    """For each number of loops, the share of scales at which the witness complex has that many."""
    gudhi = import_extra("gudhi", "topology")
    if not np.ptp(points, axis=0).any():
        return relative_living_times(np.empty((0, 2)), 1.0)
    random = np.random.default_rng(seed)
    draws = []
    for _ in range(DRAWS):
        distances = cdist(points, random.choice(points, LANDMARKS, replace=False))
        largest_scale = distances.max() * GAMMA_TIMES_POINTS / len(points)
        order = np.argsort(distances, axis=1)
        ordered = np.take_along_axis(distances, order, axis=1)
        # A triangle's witness sees no landmark beyond its third nearest plus the relaxation.
        reach = np.count_nonzero(ordered <= ordered[:, 2:3] + largest_scale, axis=1) + 1
        table = [
            list(zip(landmarks[:count], lengths[:count], strict=True))
            for landmarks, lengths, count in zip(order.tolist(), ordered.tolist(), reach, strict=True)
        ]
        tree = gudhi.WitnessComplex(table).create_simplex_tree(largest_scale, 2)
        tree.compute_persistence(homology_coeff_field=2, persistence_dim_max=tree.dimension() < 2)
        draws.append(relative_living_times(tree.persistence_intervals_in_dimension(1), largest_scale))
    return np.mean(draws, axis=0)


def relative_living_times(intervals: np.ndarray, largest_scale: float) -> np.ndarray:
    """The share of `[0, largest_scale]` that exactly 0, 1, 2 ... of the (birth, death) intervals cover."""
    births, deaths = np.minimum(intervals.reshape(-1, 2), largest_scale).T
    edges = np.unique([0.0, largest_scale, *births, *deaths])
    alive = np.count_nonzero((births <= edges[:-1, None]) & (edges[:-1, None] < deaths), axis=1)
    return np.bincount(alive, np.diff(edges), MOST_LOOPS)[:MOST_LOOPS] / largest_scale
