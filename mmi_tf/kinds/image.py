"""Pictures of any depth and number of channels."""

import numpy as np
import tensorflow as tf

from mmi_tf.kinds.base import Kind
from pipeline.manifest import Domain

NEARLY_WHITE = 1 - 1e-5
"""Has a finite logit, and still rounds to white at 16 bits."""


class ImageKind(Kind):
    """Black to white spans 2, as with the usual [-1, 1], but centred on each channel's mean."""

    def __init__(self, domain: Domain) -> None:
        super().__init__(domain)
        black, white = domain.value_range or (0, 255)
        self._mean = np.array(domain.mean, np.float32)
        self._half_range = np.float32((white - black) / 2)
        self._mean_level = (self._mean - np.float32(black)) / self._half_range - 1
        # Zero logits give the mean colour. Starting from grey drives tanh flat on mostly black pictures.
        self._offset = np.arctanh(np.clip(self._mean_level, -0.9, 0.9))

    def scale(self, raw: tf.Tensor) -> tf.Tensor:
        return (tf.cast(raw, tf.float32) - self._mean) / self._half_range

    def activate(self, logits: tf.Tensor) -> tf.Tensor:
        return tf.tanh(logits + self._offset) - self._mean_level

    def to_levels(self, sample: tf.Tensor) -> tf.Tensor:
        """With black at -1 and white at 1."""
        return sample + self._mean_level

    def logits_of(self, levels: tf.Tensor) -> tf.Tensor:
        return tf.atanh(tf.clip_by_value(levels, -NEARLY_WHITE, NEARLY_WHITE)) - self._offset

    def unscale(self, logits: tf.Tensor) -> tf.Tensor:
        return self._quantize(self.activate(logits) * self._half_range + self._mean)

    def resize(self, raw: tf.Tensor, size: tf.Tensor | tuple[int, ...]) -> tf.Tensor:
        # The same filter as Pillow's BILINEAR, which made the records.
        return self._quantize(tf.image.resize(raw, size, "bilinear", antialias=True))

    def _quantize(self, values: tf.Tensor) -> tf.Tensor:
        dtype = tf.as_dtype(self.domain.dtype)
        return values if dtype.is_floating else tf.saturate_cast(tf.round(values), dtype)
