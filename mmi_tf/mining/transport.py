"""Matches clouds of unlike shape by Gromov-Wasserstein transport between their geodesic distances."""

import warnings

import numpy as np
import ot
import scipy.sparse.csgraph
from sklearn.neighbors import kneighbors_graph

from mmi_tf.mining.procrustes import nearest

NEIGHBOUR_SHARE = 0.05
ROUNDS = 40


def couple(x: np.ndarray, y: np.ndarray, guesses: np.ndarray | None = None) -> np.ndarray:
    """[len(x), len(y)]: how much of each point of `x` goes to each of `y`, starting from `guesses` in y."""
    start = None if guesses is None else assign(guesses, y)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a coupling that has not quite converged is judged by its score
        return ot.gromov.gromov_wasserstein(
            _geodesics(x), _geodesics(y), G0=start, symmetric=True, max_iter=ROUNDS, tol_rel=1e-5
        )


def assign(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The cheapest coupling of two clouds that share a space."""
    return ot.emd([], [], ot.dist(x, y).astype(float), numItermax=10**7)


def partners(coupling: np.ndarray, points: np.ndarray) -> np.ndarray:
    """For each row of `coupling`, the point nearest to where its mass goes."""
    return nearest((coupling @ points / coupling.sum(1, keepdims=True)).astype(points.dtype), points)[0]


def _geodesics(points: np.ndarray) -> np.ndarray:
    """Hops along the graph of nearest neighbours, which don't depend on how a domain stretches space."""
    graph = kneighbors_graph(points, max(round(NEIGHBOUR_SHARE * len(points)), 2))
    hops = scipy.sparse.csgraph.shortest_path(graph, directed=False, unweighted=True)
    farthest = hops[np.isfinite(hops)].max()
    return np.minimum(hops, farthest) / farthest
