"""Fully connected networks with a vector latent."""

import math

import keras
import tensorflow as tf

from mmi_tf.config import picked
from mmi_tf.networks.backbone import Backbone, Critic, Operation, Shape, leaky_relu


class Parallel(keras.Layer):
    """The sum of two paths."""

    def __init__(self, first: Operation, second: Operation, dtype: str) -> None:
        super().__init__(dtype=dtype)
        self.first = first
        self.second = second

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return self.first(x) + self.second(x)


def reshape_to(*shape: int) -> Operation:
    return lambda x: tf.reshape(x, [-1, *shape])


def flatten(x: tf.Tensor) -> tf.Tensor:
    return tf.reshape(x, [-1, math.prod(x.shape[1:])])


class DenseBackbone(Backbone):
    def latent_shape(self, shape: Shape) -> Shape:
        return (picked(self.config.latent_size),)

    def encoder(self, shape: Shape) -> keras.Layer:
        hidden = [self.hidden() for _ in range(picked(self.config.depth))]
        path = self.chain(*hidden, self.to_latent())
        return self.chain(flatten, self._with_linear_path(path, picked(self.config.latent_size)))

    def decoder(self, shape: Shape) -> keras.Layer:
        hidden = [self.hidden() for _ in range(picked(self.config.depth) - 1)]
        path = self.chain(self.from_latent(), *hidden, self.linear(math.prod(shape)))
        return self.chain(self._with_linear_path(path, math.prod(shape)), reshape_to(*shape))

    def critic(self, shape: Shape, outputs: int = 1) -> Critic:
        return Critic(flatten, self.critic_head(outputs), self.policy)

    def critic_head(self, outputs: int) -> keras.Layer:
        return self.chain(self.hidden(), self.hidden(), self.linear(outputs))

    def to_latent(self) -> keras.Layer:
        return self.next_to_latent("encoder", self.linear(picked(self.config.latent_size)))

    def from_latent(self) -> keras.Layer:
        return self.next_to_latent("decoder", self.hidden())

    def hidden(self) -> keras.Layer:
        return keras.layers.Dense(self.config.width, leaky_relu, dtype=self.policy)

    def linear(self, units: int) -> keras.Layer:
        return keras.layers.Dense(units, dtype=self.policy)

    def _with_linear_path(self, path: keras.Layer, units: int) -> keras.Layer:
        if not self.config.linear_path:
            return path
        # Starts at zero: directions that few pairs never visit would keep their random weights for good.
        linear = keras.layers.Dense(units, use_bias=False, kernel_initializer="zeros", dtype=self.policy)
        return Parallel(path, linear, self.policy)
