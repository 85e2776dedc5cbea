"""The relaxed witness complex (de Silva and Carlsson, 2004), up to triangles.

It equals GUDHI's `WitnessComplex`, whose input of Python tuples costs more to build than all of this.
"""

import functools
import itertools

import numpy as np
import scipy.special


def edges_and_triangles(distances: np.ndarray, largest_scale: float) -> list[tuple[np.ndarray, np.ndarray]]:
    """The corners `[2 or 3, N]` and the scales at which they enter. `distances` is points by landmarks."""
    order = np.argsort(distances, axis=1)
    ordered = np.take_along_axis(distances, order, axis=1)
    edges, triangles = (_witnessed(order, ordered, corners, largest_scale) for corners in (2, 3))
    # A triangle waits for its sides.
    triangles = np.maximum(np.maximum(triangles, edges[:, :, None]), np.maximum(edges[:, None], edges))
    return [
        (np.array(np.nonzero(scales <= largest_scale)), scales[scales <= largest_scale])
        for scales in (edges, triangles)
    ]


def _witnessed(order: np.ndarray, ordered: np.ndarray, corners: int, largest_scale: float) -> np.ndarray:
    """By ascending corners: the least, over points, by which a corner is farther than another landmark."""
    landmarks = order.shape[1]
    ranks, first_left_out = _rank_sets(landmarks, corners)
    within_reach = np.count_nonzero(ordered <= ordered[:, corners - 1, None] + largest_scale, axis=1)
    counts = scipy.special.comb(within_reach, corners).round().astype(int)
    rows = np.repeat(np.arange(len(order)) * landmarks, counts)
    sets = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    excess = ordered.take(rows + ranks[-1, sets]) - ordered.take(rows + first_left_out[sets])
    kept = np.flatnonzero(excess <= largest_scale)
    places = np.ravel_multi_index(order.take(rows[kept] + ranks[:, sets[kept]]), (landmarks,) * corners)
    scales = np.full((landmarks,) * corners, np.inf)
    np.minimum.at(scales.reshape(-1), places, excess[kept].clip(0))
    # Each point named the corners in its own order.
    least = np.full_like(scales, np.inf)
    least[*ranks] = np.min([scales[*each] for each in itertools.permutations(ranks)], axis=0)
    return least


@functools.cache
def _rank_sets(landmarks: int, corners: int) -> tuple[np.ndarray, np.ndarray]:
    """All sets of ranks, with those among the nearest n landmarks first, and the lowest rank not in each."""
    sets = np.array(sorted(itertools.combinations(range(landmarks), corners), key=max)).T
    return sets, np.count_nonzero(sets == np.arange(corners)[:, None], axis=0)
