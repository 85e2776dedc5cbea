"""The m-ALI ensemble (eq. 3): an encoder and a decoder for each domain, meeting in one latent."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from mmi_tf.kinds import Kind
from mmi_tf.models.translator import Translator, built, run
from mmi_tf.networks.backbone import Backbone


class Ensemble(Translator):
    def __init__(self, kinds: Sequence[Kind], backbone: Backbone) -> None:
        super().__init__(kinds, backbone)
        self.encoders, self.decoders = [], []
        for kind in kinds:
            shape = self.smallest_input(kind.shape)
            self.encoders.append(built(backbone.encoder(shape), shape))
            self.decoders.append(built(backbone.decoder(shape), backbone.latent_shape(shape)))

    def encode(self, sample: tf.Tensor, domain: int) -> tf.Tensor:
        return run(self.encoders[domain], sample)

    def decode(self, latent: tf.Tensor, domain: int) -> tf.Tensor:
        return run(self.decoders[domain], latent)

    def translate(self, sample: tf.Tensor, source: int, target: int) -> tf.Tensor:
        return self.decode(self.encode(sample, source), target)

    def networks(self) -> dict[str, keras.Layer]:
        return {
            f"{role}/{kind.domain.name}": network
            for role, networks in (("encoder", self.encoders), ("decoder", self.decoders))
            for kind, network in zip(self.kinds, networks, strict=True)
        }
