"""The Fréchet distance between two sets of features (Heusel et al., 2017)."""

import numpy as np

from mmi_tf.evaluation.metrics.tfgan import classifier_metrics


def fid(real: np.ndarray, generated: np.ndarray) -> float:
    """Needs two rows or more in each set."""
    both = np.concatenate([real, generated], dtype=np.float64)
    both -= both.mean(axis=0)
    if len(both) < both.shape[1]:
        # Coordinates in the span of the samples keep every distance, and make the matrix roots far cheaper.
        both = np.transpose(np.linalg.qr(both.T, mode="r"))
    # TF-GAN skips the root of singular values below 1e-10, which is wrong for features on a small scale.
    scale = both.std() or 1.0
    first, second = np.split(both / scale, [len(real)])
    distance = classifier_metrics().frechet_classifier_distance_from_activations(first, second)
    return max(float(distance * scale**2), 0.0)
