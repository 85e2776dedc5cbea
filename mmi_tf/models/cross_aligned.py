"""A cross-aligned autoencoder, after Shen et al. (2017): one encoder and one decoder, both told the style."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from mmi_tf.config import Config
from mmi_tf.kinds import Kind
from mmi_tf.models import routing
from mmi_tf.models.adversarial import AdversarialModel, Batch, Terms
from mmi_tf.models.draws import Draws
from mmi_tf.models.translator import Translator, built, run
from mmi_tf.networks.backbone import Backbone


class StyledAutoencoder(Translator):
    """A style is a learned vector added to a network's input, which suits every backbone's shapes."""

    def __init__(self, kinds: Sequence[Kind], backbone: Backbone) -> None:
        super().__init__(kinds, backbone)
        self.common_shape = self.smallest_input(kinds[0].shape)
        latent_shape = backbone.latent_shape(self.common_shape)
        self.encoder = built(self.new_encoder(self.common_shape, kinds), self.common_shape)
        self.decoder = built(backbone.decoder(self.common_shape), latent_shape)
        self.source_styles, self.target_styles = (
            built(keras.layers.Embedding(len(kinds), shape[-1]), ())
            for shape in (self.common_shape, latent_shape)
        )

    def content(self, sample: tf.Tensor, source: int) -> tf.Tensor:
        return run(self.encoder, sample + self.source_styles(tf.constant([source])))

    def restyle(self, content: tf.Tensor, target: int) -> tf.Tensor:
        return run(self.decoder, content + self.target_styles(tf.constant([target])))

    def translate(self, sample: tf.Tensor, source: int, target: int) -> tf.Tensor:
        return self.restyle(self.content(sample, source), target)

    def networks(self) -> dict[str, keras.Layer]:
        return {
            "encoder": self.encoder,
            "decoder": self.decoder,
            "source_styles": self.source_styles,
            "target_styles": self.target_styles,
        }


class CrossAligned(AdversarialModel):
    """Reconstruction, weighted by `loss.identity`, and a critic for each style. It has no cycle."""

    translator: StyledAutoencoder

    def __init__(self, translator: StyledAutoencoder, config: Config) -> None:
        super().__init__(translator, config)
        shape = translator.common_shape
        self.critics.extend(built(self.new_critic(shape, [kind]), shape) for kind in self.kinds)

    def term_weights(self) -> dict[str, float]:
        return {"gan": self.settings.loss.game, **super().term_weights()}

    def terms(self, batch: Batch, draws: Draws) -> Terms:
        domains = len(self.kinds)
        shifts = routing.draw_shifts(self.settings.train.pairs, domains, draws)
        contents = self._contents(batch.singles)
        fakes = self.activate(self._into_each(routing.route(contents, routing.shifted(shifts, domains))))
        real_scores, fake_scores = (
            [self.criticize(c, draws, x) for c, x in zip(self.critics, samples, strict=True)]
            for samples in (batch.singles, fakes)
        )
        terms = self.plain_game(real_scores, fake_scores, shifts)
        terms["identity"] = tf.reduce_mean(self.distances(self._into_each(contents), batch.singles))
        if self.term_weights()["condition"] and batch.tuples:
            partners, pair_weights = routing.sources_within_tuples(shifts, batch.present)
            logits = self._into_each(routing.route(self._contents(batch.tuples), partners))
            terms["condition"] = self.condition_term(logits, batch, pair_weights)
        return terms

    def _contents(self, samples: Sequence[tf.Tensor]) -> tf.Tensor:
        return tf.stack([self.translator.content(sample, source) for source, sample in enumerate(samples)])

    def _into_each(self, contents: tf.Tensor) -> list[tf.Tensor]:
        return [self.translator.restyle(rows, target) for target, rows in enumerate(tf.unstack(contents))]
