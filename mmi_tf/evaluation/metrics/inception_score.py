"""The Inception score of a classifier's logits (Salimans et al., 2016)."""

import numpy as np

from mmi_tf.evaluation.metrics.tfgan import classifier_metrics

# TF-GAN gives NaN when a class's probability underflows to zero in every row.
LOWEST_LOGIT = -100.0


def inception_score(logits: np.ndarray) -> float:
    floored = np.maximum(logits - logits.max(axis=1, keepdims=True), LOWEST_LOGIT, dtype=np.float64)
    return float(classifier_metrics().classifier_score_from_logits(floored))
