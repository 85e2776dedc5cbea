"""CycleGAN's generator cut in two at a feature-map latent, and a patch critic (section 3.3)."""

import keras
import tensorflow as tf

from mmi_tf.config import picked
from mmi_tf.networks.backbone import Backbone, Critic, Operation, Shape, leaky_relu
from mmi_tf.networks.dense import Parallel
from mmi_tf.networks.imagenet_features import Units
from mmi_tf.networks.instance_norm import instance_norm
from mmi_tf.networks.pretrained_encoder import WithImagenetFeatures


def normalized_relu(x: tf.Tensor) -> tf.Tensor:
    return tf.nn.relu(instance_norm(x))


def bilinear_kernel(shape: Shape, dtype: str | None = None) -> tf.Tensor:
    """Random across channels but smooth in space: a random kernel paints a lasting checkerboard."""
    channels = keras.initializers.RandomNormal(stddev=0.04)(shape[2:])
    taps = tf.constant([0.5, 1, 0.5])
    return taps[:, None, None, None] * taps[:, None, None] * channels


class ResnetBackbone(Backbone):
    has_feature_map = True
    size_multiple = 4

    def latent_shape(self, shape: Shape) -> Shape:
        return (shape[0] // 4, shape[1] // 4, 4 * picked(self.config.filters))

    def encoder(self, shape: Shape) -> keras.Layer:
        return self.chain(*self._stem(), *self._encoder_blocks())

    def pretrained_encoder(self, shape: Shape, units: Units, channels: int) -> keras.Layer:
        stem, blocks = self.chain(*self._stem()), self.chain(*self._encoder_blocks())
        zoom, filters = picked(self.config.pretrained_zoom), self.latent_shape(shape)[-1]
        return WithImagenetFeatures(stem, blocks, units, channels, zoom, filters, self.policy)

    def decoder(self, shape: Shape) -> keras.Layer:
        return self.chain(
            self.next_to_latent("decoder", self._block()),
            *(self._block() for _ in range(self.config.blocks - 1)),
            self._upsampling(2),
            normalized_relu,
            self._upsampling(1),
            normalized_relu,
            self._output(shape[-1], picked(self.config.outer_kernel)),
        )

    def critic(self, shape: Shape, outputs: int = 1) -> Critic:
        features = self.chain(
            self._convolution(1, 4, stride=2, use_bias=True), leaky_relu, self._convolution(2, 4, stride=2)
        )
        head = self.chain(
            instance_norm,
            leaky_relu,
            self._convolution(4, 4, stride=2),
            self._convolution(8, 4),
            instance_norm,
            leaky_relu,
            self._output(outputs, 4),
        )
        return Critic(features, head, self.policy)

    def _stem(self) -> list[Operation]:
        return [
            self._convolution(1, picked(self.config.outer_kernel)),
            normalized_relu,
            self._convolution(2, 3, stride=2),
            normalized_relu,
            self._convolution(4, 3, stride=2),
            normalized_relu,
        ]

    def _encoder_blocks(self) -> list[keras.Layer]:
        *own, last = (self._block() for _ in range(self.config.blocks))
        return [*own, self.next_to_latent("encoder", last)]

    def _block(self) -> keras.Layer:
        residual = self.chain(
            self._convolution(4, 3), normalized_relu, self._convolution(4, 3), instance_norm
        )
        return Parallel(residual, lambda x: x, self.policy)

    def _convolution(
        self,
        multiple: int,
        size: int,
        stride: int = 1,
        use_bias: bool = False,  # instance norm would subtract it
    ) -> keras.Layer:
        filters = multiple * picked(self.config.filters)
        initializer = keras.initializers.RandomNormal(stddev=0.02)
        return keras.layers.Conv2D(
            filters,
            size,
            stride,
            "same",
            use_bias=use_bias,
            kernel_initializer=initializer,
            dtype=self.policy,
        )

    def _upsampling(self, multiple: int) -> keras.Layer:
        filters = multiple * picked(self.config.filters)
        return keras.layers.Conv2DTranspose(
            filters, 3, 2, "same", use_bias=False, kernel_initializer=bilinear_kernel, dtype=self.policy
        )

    def _output(self, channels: int, size: int) -> keras.Layer:
        initializer = keras.initializers.RandomNormal(stddev=0.02)
        return keras.layers.Conv2D(
            channels, size, 1, "same", kernel_initializer=initializer, dtype=self.policy
        )
