"""The interface of a family of networks."""

import abc
from collections.abc import Callable, Sequence

import keras
import tensorflow as tf

from mmi_tf.config import ModelConfig
from mmi_tf.networks.imagenet_features import Units

Shape = tuple[int, ...]
Operation = Callable[[tf.Tensor], tf.Tensor]


class Chain(keras.Layer):
    """Applies layers and plain functions in order. Unlike `Sequential`, it takes pictures of any size."""

    def __init__(self, operations: Sequence[Operation], dtype: str) -> None:
        super().__init__(dtype=dtype)
        self.operations = list(operations)

    def call(self, x: tf.Tensor) -> tf.Tensor:
        for operation in self.operations:
            x = operation(x)
        return x


class Critic(keras.Layer):
    """Scores a sample's features, side by side with its latent where the method has one."""

    def __init__(self, features: Operation, head: Operation, dtype: str) -> None:
        super().__init__(dtype=dtype)
        self.features = features
        self.head = head

    def call(self, x: tf.Tensor, z: tf.Tensor | None = None) -> tf.Tensor:
        features = self.features(x)
        return self.head(features if z is None else tf.concat([features, z], -1))


def leaky_relu(x: tf.Tensor) -> tf.Tensor:
    return tf.nn.leaky_relu(x, 0.2)


class Backbone(abc.ABC):
    """Makes networks for samples of a given shape. All its encoders and decoders meet in one latent."""

    has_feature_map = False
    size_multiple = 1
    """With a feature map, a picture's sides must be multiples of this."""

    def __init__(self, config: ModelConfig, policy: str) -> None:
        self.config = config
        self.policy = policy
        self._shared: dict[str, keras.Layer] = {}

    @abc.abstractmethod
    def latent_shape(self, shape: Shape) -> Shape: ...

    @abc.abstractmethod
    def encoder(self, shape: Shape) -> keras.Layer: ...

    def pretrained_encoder(self, shape: Shape, units: Units, channels: int) -> keras.Layer:
        """An encoder that also reads the first `channels` through frozen ImageNet `units`."""
        raise NotImplementedError

    @abc.abstractmethod
    def decoder(self, shape: Shape) -> keras.Layer: ...

    @abc.abstractmethod
    def critic(self, shape: Shape, outputs: int = 1) -> Critic: ...

    def chain(self, *operations: Operation) -> Chain:
        return Chain(operations, self.policy)

    def next_to_latent(self, role: str, layer: keras.Layer) -> keras.Layer:
        """With parameter sharing, the first layer made for a role serves every domain."""
        return self._shared.setdefault(role, layer) if self.config.share_layers else layer
