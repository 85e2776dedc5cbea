"""Matches clouds that differ by a rotation or reflection: iterated nearest neighbours and Procrustes."""

import itertools

import numpy as np
import scipy.linalg

FIRST_AXES = 6
FINALISTS = 4
SEARCH_POINTS, GROWTH_POINTS, POLISH_POINTS = 600, 1500, 5000


def nearest(queries: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, float]:
    """Each query's nearest point, and the mean squared distance to it."""
    lifted = np.concatenate([points, -np.square(points).sum(1, keepdims=True) / 2], axis=1)
    blocks = np.array_split(np.pad(queries, [(0, 0), (0, 1)], constant_values=1), len(queries) // 256 + 1)
    found = np.concatenate([(block @ lifted.T).argmax(1) for block in blocks])
    return found, float(np.square(queries - points[found]).sum(1).mean())


def mutual_pairs(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """[pairs, 2]: the points that are each other's nearest."""
    forward, backward = nearest(x, y)[0], nearest(y, x)[0]
    mutual = np.flatnonzero(backward[forward] == np.arange(len(x)))
    return np.stack([mutual, forward[mutual]], axis=1)


def align(
    x: np.ndarray, y: np.ndarray, seeds: np.ndarray | None, points: int = POLISH_POINTS
) -> tuple[np.ndarray, np.ndarray]:
    """Both clouds in one space. They must be on their principal axes, which agree up to sign and mixing."""
    axes = min(x.shape[1], y.shape[1])
    x, y = (cloud[:, :axes] / (np.sqrt(cloud[:, :axes].var(0).sum()) or 1) for cloud in (x, y))
    if seeds is not None:
        rotation = _fit(x[seeds[:, 0]], y[seeds[:, 1]])
    else:
        signs = itertools.product(np.array([1, -1], np.float32), repeat=min(axes, FIRST_AXES))
        starts = [_iterate(x[:SEARCH_POINTS], y[:SEARCH_POINTS], np.diag(each), 6) for each in signs]
        finalists = sorted(starts, key=lambda start: start[1])[:FINALISTS]
        grown = [_grow(x[:GROWTH_POINTS], y[:GROWTH_POINTS], rotation) for rotation, _ in finalists]
        rotation, _ = min(grown, key=lambda candidate: candidate[1])
    rotation, _ = _iterate(x[:points], y[:points], rotation, 8)
    return x @ rotation, y


def _grow(x: np.ndarray, y: np.ndarray, rotation: np.ndarray) -> tuple[np.ndarray, float]:
    """Adds a few axes at a time. The matches so far settle how the new ones lie."""
    while True:
        rotation, error = _iterate(x, y, rotation, 4)
        if (axes := len(rotation)) == x.shape[1]:
            return rotation, error
        rotation, _ = _iterate(x, y, rotation, 1, axes + max(axes // 5, 1))


def _iterate(
    x: np.ndarray, y: np.ndarray, rotation: np.ndarray, rounds: int, axes: int | None = None
) -> tuple[np.ndarray, float]:
    """Matches on the axes that `rotation` covers, then fits `axes` of them."""
    used = len(rotation)
    for _ in range(rounds):
        turned = x[:, :used] @ rotation
        (forward, there), (backward, back) = nearest(turned, y[:, :used]), nearest(y[:, :used], turned)
        sources, targets = np.concatenate([x, x[backward]]), np.concatenate([y[forward], y])
        rotation = _fit(sources[:, : axes or used], targets[:, : axes or used])
    return rotation, there + back


def _fit(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return scipy.linalg.orthogonal_procrustes(sources, targets)[0]
