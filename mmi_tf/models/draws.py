"""The randomness of one training step."""

import itertools
from collections.abc import Callable, Sequence

import tensorflow as tf


class Draws:
    """Noise keyed by seed, step and row of the global batch.

    A resumed run, or one on more replicas, therefore draws what an unbroken run on one device would.
    Each method returns this replica's rows, on the first axis.
    """

    def __init__(self, seed: int, step: tf.Tensor, rows: int, replica: tf.Tensor, replicas: int) -> None:
        self.rows = rows
        self._keys = (seed * 2**16 + call for call in itertools.count())
        self._step = step
        self._replica = replica
        self._replicas = replicas

    def normal(self, shape: Sequence[int]) -> tf.Tensor:
        return self._draw(tf.random.stateless_normal, shape)

    def uniform(self, shape: Sequence[int] = ()) -> tf.Tensor:
        return self._draw(tf.random.stateless_uniform, shape)

    def integers(self, low: int, high: int) -> tf.Tensor:
        """One for each row, from `low` up to but not including `high`."""
        return low + tf.minimum(tf.cast(self.uniform() * (high - low), tf.int32), high - low - 1)

    def _draw(self, sampler: Callable[..., tf.Tensor], shape: Sequence[int]) -> tf.Tensor:
        key = tf.stack([tf.constant(next(self._keys), tf.int64), self._step])
        values = sampler([self._replicas, self.rows, *shape], key, alg="philox")
        return values[0] if self._replicas == 1 else tf.gather(values, self._replica)
