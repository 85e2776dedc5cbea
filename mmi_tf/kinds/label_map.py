"""Pictures whose pixels are classes."""

import numpy as np
import tensorflow as tf

from mmi_tf.config import Norm
from mmi_tf.kinds.base import Kind, mean_per_example


class LabelMapKind(Kind):
    """Samples are one-hot. A class that the training split lacks is all zeros, and costs no loss."""

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self.domain.shape[:2], len(self.domain.class_values))

    def scale(self, raw: tf.Tensor) -> tf.Tensor:
        classes = np.array(self.domain.class_values, np.float32)
        return tf.cast(tf.equal(tf.cast(raw, tf.float32), classes), tf.float32)

    def activate(self, logits: tf.Tensor) -> tf.Tensor:
        # Straight through: a critic would tell a softmax from a real one-hot map at a glance.
        soft = tf.nn.softmax(logits)
        return soft + tf.stop_gradient(tf.one_hot(tf.argmax(logits, -1), self.shape[-1]) - soft)

    def unscale(self, logits: tf.Tensor) -> tf.Tensor:
        values = tf.gather(self.domain.class_values, tf.argmax(logits, -1))
        return tf.cast(values[..., None], self.domain.dtype)

    def distance(self, logits: tf.Tensor, sample: tf.Tensor, norm: Norm) -> tf.Tensor:
        return mean_per_example(-tf.reduce_sum(sample * tf.nn.log_softmax(logits), -1))

    def resize(self, raw: tf.Tensor, size: tf.Tensor | tuple[int, ...]) -> tf.Tensor:
        return tf.image.resize(raw, size, "nearest")
