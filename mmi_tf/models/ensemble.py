"""The m-ALI ensemble (eq. 3): an encoder and a decoder for each domain, meeting in one latent."""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from mmi_tf.kinds import Kind
from mmi_tf.models import copy_path
from mmi_tf.models.translator import Translator, built, run
from mmi_tf.networks.backbone import Backbone


class Ensemble(Translator):
    def __init__(self, kinds: Sequence[Kind], backbone: Backbone) -> None:
        super().__init__(kinds, backbone)
        self.encoders, self.decoders = [], []
        for kind in kinds:
            shape = self.smallest_input(kind.shape)
            self.encoders.append(built(self.new_encoder(shape, [kind]), shape))
            self.decoders.append(built(self.new_decoder(shape), backbone.latent_shape(shape)))
        self.code_size = backbone.latent_shape(kinds[0].shape)[-1]

    def initialize(self) -> None:
        """Gives corresponding weights of one shape the same first values: a frozen one's, if there is one.

        The domains then start with one reading of the latent, so without pairs a translation starts near
        its input, and not at an arbitrary rearrangement or inversion of it.
        """
        for networks in (self.encoders, self.decoders):
            weights = [(place, w) for network in networks for place, w in enumerate(network.weights)]
            first: dict[tuple, keras.Variable] = {}
            for place, weight in sorted(weights, key=lambda entry: entry[1].trainable):
                model = first.setdefault((place, tuple(weight.shape)), weight)
                if weight.trainable:
                    weight.assign(model)

    def encode(self, sample: tf.Tensor, domain: int) -> tf.Tensor:
        code = run(self.encoders[domain], sample)
        if not self.copies:
            return code
        pixels = copy_path.pixels_of(sample, self.kinds[domain], self.copied_channels)
        return tf.concat([code, tf.nn.space_to_depth(pixels, self.backbone.size_multiple)], -1)

    def decode(self, latent: tf.Tensor, domain: int) -> tf.Tensor:
        outputs = run(self.decoders[domain], self.code(latent))
        if not self.copies:
            return outputs
        pixels = tf.nn.depth_to_space(latent[..., self.code_size :], self.backbone.size_multiple)
        return self.paint_over(pixels, outputs, domain)

    def code(self, latent: tf.Tensor) -> tf.Tensor:
        """The part of a latent that is learned. Critics, noise and latent distances concern it alone."""
        return latent[..., : self.code_size] if self.copies else latent

    def add_noise(self, latent: tf.Tensor, noise: tf.Tensor) -> tf.Tensor:
        """`noise` has the latent's shape, and moves the code."""
        is_code = np.arange(latent.shape[-1]) < self.code_size
        return latent + (noise * is_code.astype(np.float32) if self.copies else noise)

    def translate(self, sample: tf.Tensor, source: int, target: int) -> tf.Tensor:
        return self.decode(self.encode(sample, source), target)

    def networks(self) -> dict[str, keras.Layer]:
        return {
            f"{role}/{kind.domain.name}": network
            for role, networks in (("encoder", self.encoders), ("decoder", self.decoders))
            for kind, network in zip(self.kinds, networks, strict=True)
        }
