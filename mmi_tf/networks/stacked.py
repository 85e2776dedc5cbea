"""Several domains' dense networks of one shape, as one network of batched products.

Batches are [rows, domains, columns], so whatever joins or splits rows need not know about the stack.
"""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from mmi_tf.networks.backbone import Chain, Critic, Operation
from mmi_tf.networks.dense import Parallel


class StackedDense(keras.Layer):
    """Starts with the layers' weights, on a new first axis. A layer that all domains share stands once."""

    def __init__(self, layers: Sequence[keras.layers.Dense]) -> None:
        super().__init__(dtype=layers[0].dtype_policy)
        self.activation = layers[0].activation
        by_role = zip(*(layer.weights for layer in dict.fromkeys(layers)), strict=True)
        self.stacks = [self._stacked(weights) for weights in by_role]
        self.built = True

    def call(self, x: tf.Tensor) -> tf.Tensor:
        kernel, *bias = self.stacks
        # The compiler cancels the transposes between layers.
        outputs = tf.matmul(tf.transpose(x, [1, 0, 2]), kernel)
        if bias:
            outputs += bias[0][:, None]
        return tf.transpose(self.activation(outputs), [1, 0, 2])

    def _stacked(self, weights: Sequence[keras.Variable]) -> keras.Variable:
        values = np.stack([weight.numpy() for weight in weights])
        name = weights[0].name  # weight decay goes by it
        return self.add_weight(shape=values.shape, initializer=lambda shape, dtype: values, name=name)


def stack(networks: Sequence[Any]) -> Operation:
    """One network with the structure that `networks` share, and its weights in the same order."""

    def parts(name: str) -> list[Any]:
        return [getattr(network, name) for network in networks]

    match networks[0]:
        case keras.layers.Dense():
            return StackedDense(networks)
        case Chain(dtype_policy=policy):
            return Chain([stack(layers) for layers in zip(*parts("operations"), strict=True)], policy)
        case Parallel(dtype_policy=policy):
            return Parallel(stack(parts("first")), stack(parts("second")), policy)
        case Critic(dtype_policy=policy):
            return Critic(stack(parts("features")), stack(parts("head")), policy)
    return tf.identity  # flattening and its inverse, which leave vectors as they are
