"""The randomness of one training step."""

import itertools
from collections.abc import Callable, Sequence

import tensorflow as tf


class Draws:
    """Noise keyed by seed, step and row of the global batch.

    A resumed run, or one on more replicas, therefore draws what an unbroken run on one device would.
    Draws for rows hold this replica's, on the first axis.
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

    def shared_integers(self, count: int, high: int) -> tf.Tensor:
        """`count` numbers from 0 up to but not including `high`, the same for every row and replica."""
        return tf.cast(high * tf.random.stateless_uniform([count], self._key(), alg="philox"), tf.int32)

    def _key(self) -> tf.Tensor:
        return tf.stack([tf.constant(next(self._keys), tf.int64), self._step])

    def _draw(self, sampler: Callable[..., tf.Tensor], shape: Sequence[int]) -> tf.Tensor:
        values = sampler([self._replicas, self.rows, *shape], self._key(), alg="philox")
        return values[0] if self._replicas == 1 else tf.gather(values, self._replica)
