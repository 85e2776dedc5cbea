"""Sentence embeddings."""

import numpy as np
import tensorflow as tf

from mmi_tf.kinds.vector import VectorKind


class TextKind(VectorKind):
    """All columns share one scale, which keeps the encoder's geometry. Outputs have unit length."""

    def _deviation(self) -> np.ndarray:
        return np.full(self.shape, np.sqrt(np.mean(np.square(self.domain.std))), np.float32)

    def activate(self, logits: tf.Tensor) -> tf.Tensor:
        # As far from the mean as a real sentence. A cautious output near the mean is near every sentence.
        return tf.math.l2_normalize(logits, axis=-1) * self.shape[0] ** 0.5

    def unscale(self, logits: tf.Tensor) -> tf.Tensor:
        return tf.math.l2_normalize(super().unscale(logits), axis=-1)
