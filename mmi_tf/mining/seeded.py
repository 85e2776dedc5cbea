"""Grows a few known pairs into many by self-learning, and tests the result on held-out known pairs."""

import numpy as np
import scipy.linalg
from sklearn.preprocessing import normalize

from mmi_tf.mining.procrustes import mutual_pairs, nearest

FEWEST_SEEDS = 16
HELD_OUT_SHARE = 0.25
MAX_POINTS = 10_000
ROUNDS = 6


def grow_pairs(x: np.ndarray, y: np.ndarray, seeds: np.ndarray) -> tuple[np.ndarray, float]:
    """Mutual nearest neighbours, and the share of held-out seeds whose own partner is the nearest."""
    # Half whitened and on the sphere: no few axes decide, and no point near the centre is near them all.
    x, y = (normalize(cloud / np.sqrt(cloud.std(0) + 1e-6)) for cloud in (x, y))
    axes = max(x.shape[1], y.shape[1])
    x, y = (np.pad(cloud, [(0, 0), (0, axes - cloud.shape[1])]) for cloud in (x, y))
    held_out, used = np.split(seeds, [round(HELD_OUT_SHARE * len(seeds))])
    pairs = used[:0]
    for _ in range(ROUNDS):
        known = np.concatenate([used, pairs])
        left, strengths, right = scipy.linalg.svd(x[known[:, 0]].T @ y[known[:, 1]])
        # Directions that the pairs don't settle would only add noise.
        settled = strengths > 1e-4 * strengths[0]
        turned, target = normalize(x @ left[:, settled]), normalize(y @ right[settled].T)
        pairs = mutual_pairs(turned[:MAX_POINTS], target[:MAX_POINTS])
    found, _ = nearest(turned[held_out[:, 0]], target)
    return pairs, float(np.mean(found == held_out[:, 1]))
