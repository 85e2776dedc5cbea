"""What every method offers to evaluation and export."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from mmi_tf.kinds import Kind
from mmi_tf.kinds.image import ImageKind
from mmi_tf.models import copy_path
from mmi_tf.networks.backbone import Backbone, Shape
from mmi_tf.networks.pretrained_encoder import StoredImagenet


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
        self.copied_channels = self.copies * max(kind.shape[-1] for kind in kinds)
        self.imagenet = StoredImagenet() if backbone.config.pretrained_encoder else None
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
        networks = self.networks() | ({"imagenet": self.imagenet} if self.imagenet else {})
        return {
            f"{name}/{index}": weight
            for name, network in networks.items()
            for index, weight in enumerate(network.weights)
        }

    def new_encoder(self, shape: Shape, sources: Sequence[Kind]) -> keras.Layer:
        channels = [kind.shape[-1] for kind in sources if isinstance(kind, ImageKind)]
        if self.imagenet and channels:
            return self.backbone.pretrained_encoder(shape, self.imagenet.unit, max(channels))
        return self.backbone.encoder(shape)

    def new_decoder(self, shape: Shape) -> keras.Layer:
        return self.backbone.decoder((*shape[:-1], shape[-1] + self.copies))

    def paint_over(self, pixels: tf.Tensor, outputs: tf.Tensor, target: int) -> tf.Tensor:
        """With the copy path, the target's logits from a decoder's outputs."""
        if self.backbone.config.soft_gate:
            outputs = copy_path.with_soft_gate(outputs)
        return copy_path.paint_over(pixels, outputs, self.kinds[target])

    def latent_shape(self, shape: Shape) -> Shape:
        """The backbone's code, then any copied pixels, folded to its size."""
        *size, code = self.backbone.latent_shape(shape)
        return (*size, code + self.backbone.size_multiple**2 * self.copied_channels)

    def smallest_input(self, shape: Shape) -> Shape:
        """A shape that is cheap to build weights on. Convolutions don't mind a picture's size."""
        return (16, 16, shape[-1]) if self.backbone.has_feature_map else shape
