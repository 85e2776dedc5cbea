"""Strided convolutions to and from a vector latent. Domains of vectors keep their dense networks."""

import math

import keras

from mmi_tf.config import picked
from mmi_tf.networks.backbone import Critic, Operation, Shape, leaky_relu
from mmi_tf.networks.dense import DenseBackbone, flatten, reshape_to

SMALLEST_SIDE = 8
MAX_FILTERS = 256


class DcganBackbone(DenseBackbone):
    def encoder(self, shape: Shape) -> keras.Layer:
        if len(shape) == 1:
            return super().encoder(shape)
        return self.chain(*self._downsampling(shape), self.hidden(), self.to_latent())

    def decoder(self, shape: Shape) -> keras.Layer:
        if len(shape) == 1:
            return super().decoder(shape)
        height, width, channels = shape
        *outer, inner = self._filters(shape)
        stride = 2 ** (len(outer) + 1)
        seed_shape = (math.ceil(height / stride), math.ceil(width / stride), inner)
        return self.chain(
            self.from_latent(),
            self.linear(math.prod(seed_shape)),
            leaky_relu,
            reshape_to(*seed_shape),
            *(self._upsample(filters, leaky_relu) for filters in reversed(outer)),
            self._upsample(channels, None),
            lambda x: x[:, :height, :width],
        )

    def critic(self, shape: Shape, outputs: int = 1) -> Critic:
        if len(shape) == 1:
            return super().critic(shape, outputs)
        return Critic(self.chain(*self._downsampling(shape)), self.critic_head(outputs), self.policy)

    def _filters(self, shape: Shape) -> list[int]:
        halvings = max(1, math.ceil(math.log2(max(shape[:2]) / SMALLEST_SIDE)))
        return [min(picked(self.config.filters) * 2**level, MAX_FILTERS) for level in range(halvings)]

    def _downsampling(self, shape: Shape) -> list[Operation]:
        convolutions = [
            keras.layers.Conv2D(filters, 4, 2, "same", activation=leaky_relu, dtype=self.policy)
            for filters in self._filters(shape)
        ]
        return [*convolutions, flatten]

    def _upsample(self, filters: int, activation: Operation | None) -> keras.Layer:
        return keras.layers.Conv2DTranspose(filters, 4, 2, "same", activation=activation, dtype=self.policy)
