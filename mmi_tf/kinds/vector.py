"""Rows of numbers."""

import numpy as np
import tensorflow as tf

from mmi_tf.kinds.base import Kind
from pipeline.manifest import Domain

# A column that hardly varied in training would otherwise drown all the others when it does.
MAX_DEVIATIONS = 30.0


class VectorKind(Kind):
    """Columns are standardised. A constant one is ignored on the way in and exact on the way out."""

    def __init__(self, domain: Domain) -> None:
        super().__init__(domain)
        self._mean = np.array(domain.mean, np.float32)
        deviation = self._deviation()
        self._varies = (deviation > 0).astype(np.float32)
        # Below this floor, what varies is float32's rounding.
        self._unit = np.maximum(deviation, 1e-6 * np.abs(self._mean) + 1e-30)

    def _deviation(self) -> np.ndarray:
        return np.array(self.domain.std, np.float32)

    def scale(self, raw: tf.Tensor) -> tf.Tensor:
        standard = (raw - self._mean) * (self._varies / self._unit)
        return tf.clip_by_value(standard, -MAX_DEVIATIONS, MAX_DEVIATIONS)

    def activate(self, logits: tf.Tensor) -> tf.Tensor:
        return logits if self._varies.all() else logits * self._varies

    def unscale(self, logits: tf.Tensor) -> tf.Tensor:
        return self.activate(logits) * self._unit + self._mean
