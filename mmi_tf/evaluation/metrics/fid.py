"""The Fréchet distance between two sets of features (Heusel et al., 2017)."""

import numpy as np
import scipy.linalg

from mmi_tf.evaluation.metrics.tfgan import classifier_metrics

WORKING_VARIANCE = 1e4


def fid(real: np.ndarray, generated: np.ndarray) -> float:
    """Needs two rows or more in each set."""
    first, second = (rows.astype(np.float64) for rows in sorted([real, generated], key=len))
    centre = first.mean(axis=0)
    first, second, outside = first - centre, second - centre, 0.0
    if len(first) < first.shape[1]:
        # The costly matrix root lies in the span of the smaller set. Outside it, that set is a single point.
        axes = scipy.linalg.qr(first.T, mode="economic")[0]
        first, inside = first @ axes, second @ axes
        second, outside = inside, _distance_from_origin(second) - _distance_from_origin(inside)
    # TF-GAN skips the root of singular values below 1e-10, which is wrong for features on a small scale.
    scale = np.sqrt(np.concatenate([first, second]).var(axis=0).sum() / WORKING_VARIANCE) or 1.0
    distance = classifier_metrics().frechet_classifier_distance_from_activations(
        first / scale, second / scale
    )
    return max(float(distance * scale**2 + outside), 0.0)


def _distance_from_origin(rows: np.ndarray) -> float:
    return float(np.sum(rows.mean(axis=0) ** 2 + rows.var(axis=0, ddof=1)))
