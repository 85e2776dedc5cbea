"""The interface of a kind of domain."""

import abc

import tensorflow as tf

from mmi_tf.config import Norm
from pipeline.manifest import Domain


def mean_per_example(values: tf.Tensor) -> tf.Tensor:
    return tf.reduce_mean(values, axis=list(range(1, values.shape.rank)))


def distance(a: tf.Tensor, b: tf.Tensor, norm: Norm) -> tf.Tensor:
    """The mean absolute or squared difference of each example."""
    return mean_per_example(tf.abs(a - b) if norm == "l1" else tf.square(a - b))


class Kind(abc.ABC):
    """Converts among three forms of a batch.

    `raw` is in the user's units; a *sample* is the scaled float32 that encoders and critics see; `logits`
    are a decoder's last linear layer.
    """

    def __init__(self, domain: Domain) -> None:
        self.domain = domain

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one sample, and of its logits."""
        return self.domain.shape

    @property
    def raw_spec(self) -> tf.TensorSpec:
        """What a user may send: any number of examples, and pictures of any size."""
        return tf.TensorSpec([None] * len(self.domain.shape) + [self.domain.shape[-1]], self.domain.dtype)

    @abc.abstractmethod
    def scale(self, raw: tf.Tensor) -> tf.Tensor: ...

    @abc.abstractmethod
    def activate(self, logits: tf.Tensor) -> tf.Tensor: ...

    @abc.abstractmethod
    def unscale(self, logits: tf.Tensor) -> tf.Tensor: ...

    def distance(self, logits: tf.Tensor, sample: tf.Tensor, norm: Norm) -> tf.Tensor:
        return distance(self.activate(logits), sample, norm)

    def resize(self, raw: tf.Tensor, size: tf.Tensor | tuple[int, ...]) -> tf.Tensor:
        """`raw` at another height and width, for the kinds that have them."""
        return raw
