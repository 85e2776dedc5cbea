"""What every method offers to evaluation and export."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from mmi_tf.kinds import Kind
from mmi_tf.networks.backbone import Backbone, Shape


def run(network: keras.Layer, *inputs: tf.Tensor) -> tf.Tensor:
    """Calls a network in its own precision. Everything between networks is float32."""
    return tf.cast(network(*inputs), tf.float32)


def built(network: keras.Layer, *shapes: Shape) -> keras.Layer:
    """`network` with its weights made for inputs of these shapes."""
    network(*(tf.zeros([1, *shape]) for shape in shapes))
    return network


class Translator(keras.Layer):
    """The networks that translate. Domains are numbered as in the manifest."""

    def __init__(self, kinds: Sequence[Kind], backbone: Backbone) -> None:
        super().__init__()
        self.kinds = tuple(kinds)
        self.backbone = backbone
        self.copies = bool(backbone.config.copy_path)
        """Whether the input's pixels pass beside the networks: see `copy_path`."""
        self.built = True

    def translate(self, sample: tf.Tensor, source: int, target: int) -> tf.Tensor:
        """The target domain's logits for a scaled batch."""
        raise NotImplementedError

    def initialize(self) -> None:
        """Adjusts the random weights before training."""

    def networks(self) -> dict[str, keras.Layer]:
        """The networks, by the names under which run folders store their weights."""
        raise NotImplementedError

    def named_weights(self) -> dict[str, keras.Variable]:
        return {
            f"{name}/{index}": weight
            for name, network in self.networks().items()
            for index, weight in enumerate(network.weights)
        }

    def new_decoder(self, shape: Shape) -> keras.Layer:
        return self.backbone.decoder((*shape[:-1], shape[-1] + self.copies))

    def latent_shape(self, shape: Shape) -> Shape:
        """The backbone's code, then any copied pixels, folded to its size."""
        *size, code = self.backbone.latent_shape(shape)
        return (*size, code + self.copies * self.backbone.size_multiple**2 * shape[-1])

    def smallest_input(self, shape: Shape) -> Shape:
        """A shape that is cheap to build weights on. Convolutions don't mind a picture's size."""
        return (16, 16, shape[-1]) if self.backbone.has_feature_map else shape
