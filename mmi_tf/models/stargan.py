"""StarGAN (Choi et al., 2018): one generator that is told its target, one critic that names domains."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from mmi_tf.config import Config
from mmi_tf.kinds import Kind
from mmi_tf.models import copy_path, objective, routing
from mmi_tf.models.adversarial import AdversarialModel, Batch, Terms
from mmi_tf.models.draws import Draws
from mmi_tf.models.translator import Translator, built, run
from mmi_tf.networks.backbone import Backbone

PENALTY_WEIGHT = 10.0


class StarGenerator(Translator):
    """Domains with fewer channels or columns than the widest are padded with zeros."""

    def __init__(self, kinds: Sequence[Kind], backbone: Backbone) -> None:
        super().__init__(kinds, backbone)
        self.common_shape = self.smallest_input(
            max((kind.shape for kind in kinds), key=lambda shape: shape[-1])
        )
        labelled = (*self.common_shape[:-1], self.common_shape[-1] + len(kinds))
        generator = backbone.chain(self.new_encoder(labelled, kinds), self.new_decoder(self.common_shape))
        self.generator = built(generator, labelled)

    def pad(self, sample: tf.Tensor) -> tf.Tensor:
        if self.imagenet and sample.shape[-1] == 1 and self.common_shape[-1] >= 3:
            sample = tf.tile(sample, [1, 1, 1, 3])  # or the pretrained features would see grey as red
        missing = self.common_shape[-1] - sample.shape[-1]
        return tf.pad(sample, [(0, 0)] * (sample.shape.rank - 1) + [(0, missing)])

    def generate(self, padded: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
        label = tf.reshape(
            tf.one_hot(targets, len(self.kinds)), [-1, *[1] * (padded.shape.rank - 2), len(self.kinds)]
        )
        return run(self.generator, tf.concat([padded, tf.ones_like(padded[..., :1]) * label], -1))

    def translate(self, sample: tf.Tensor, source: int, target: int) -> tf.Tensor:
        outputs = self.generate(self.pad(sample), tf.constant([target]))
        return self.logits(outputs, self.pixels(sample, source), target)

    def pixels(self, sample: tf.Tensor, source: int) -> tf.Tensor:
        """`sample` may be padded."""
        if not self.copies:
            return sample
        kind = self.kinds[source]
        return copy_path.pixels_of(sample[..., : kind.shape[-1]], kind, self.copied_channels)

    def logits(self, outputs: tf.Tensor, pixels: tf.Tensor, target: int) -> tf.Tensor:
        if self.copies:
            return self.paint_over(pixels, outputs, target)
        return outputs[..., : self.kinds[target].shape[-1]]

    def networks(self) -> dict[str, keras.Layer]:
        return {"generator": self.generator}


class StarGan(AdversarialModel):
    translator: StarGenerator

    def __init__(self, translator: StarGenerator, config: Config) -> None:
        super().__init__(translator, config)
        critic = self.new_critic(translator.common_shape, self.kinds, outputs=1 + len(self.kinds))
        self.critics.append(built(critic, translator.common_shape))

    def term_weights(self) -> dict[str, float]:
        return {"gan": self.settings.loss.game, "domain": self.settings.loss.game, **super().term_weights()}

    def terms(self, batch: Batch, draws: Draws) -> Terms:
        domains = len(self.kinds)
        weights = self.term_weights()
        shifts = routing.draw_shifts(self.settings.train.pairs, domains, draws)
        reals = self._stack(batch.singles)
        fakes = self._stack(self.activate(self._into_each(reals, routing.shifted(shifts, domains))))

        real_scores, real_domain = self._judge(reals, draws)
        fake_scores, fake_domain = self._judge(fakes, draws)
        terms = self.plain_game(real_scores, fake_scores, shifts)
        terms["critic"] += real_domain
        if self.settings.loss.adversarial == "wasserstein":
            terms["critic"] += PENALTY_WEIGHT * self._penalty(reals, fakes, draws)
        terms["domain"] = fake_domain
        if weights["data_cycle"]:
            via = routing.shifted(-shifts, domains)
            terms["data_cycle"] = self.cycle_term(self._into_each(fakes, via), batch.singles, via)
        if weights["identity"]:
            kept = self._into_each(reals, routing.shifted(tf.zeros([1, draws.rows], tf.int32), domains))
            terms["identity"] = tf.reduce_mean(self.distances(kept, batch.singles))
        if weights["condition"] and batch.tuples:
            partners, pair_weights = routing.sources_within_tuples(shifts, batch.present)
            logits = self._into_each(self._stack(batch.tuples), partners)
            terms["condition"] = self.condition_term(logits, batch, pair_weights)
        return terms

    def _penalty(self, reals: tf.Tensor, fakes: tf.Tensor, draws: Draws) -> tf.Tensor:
        """At random points between each real example and a fake of its domain."""
        mix = tf.reshape(tf.transpose(draws.uniform([len(self.kinds)])), [-1, *[1] * (reals.shape.rank - 2)])
        real, fake = (_with_domains(stacked)[0] for stacked in (reals, fakes[:, : draws.rows]))
        between = tf.stop_gradient(real + mix * (fake - real))
        return objective.gradient_penalty(lambda x: run(self.critics[0], x)[..., :1], between)

    def _stack(self, samples: Sequence[tf.Tensor]) -> tf.Tensor:
        return tf.stack([self.translator.pad(sample) for sample in samples])

    def _into_each(self, stacked: tf.Tensor, sources: tf.Tensor) -> list[tf.Tensor]:
        inputs, targets = _with_domains(routing.route(stacked, sources))
        outputs = tf.split(self.translator.generate(inputs, targets), len(self.kinds))
        pixels = tf.stack([self.translator.pixels(x, source) for source, x in enumerate(tf.unstack(stacked))])
        routed = tf.unstack(routing.route(pixels, sources))
        return [self.translator.logits(outputs[j], routed[j], j) for j in range(len(self.kinds))]

    def _judge(self, stacked: tf.Tensor, draws: Draws) -> tuple[list[tf.Tensor], tf.Tensor]:
        """Each domain's scores for real against fake, and the cross-entropy of naming the domains."""
        samples, domains = _with_domains(stacked)
        outputs = self.criticize(self.critics[0], draws, samples)
        votes = tf.reduce_mean(tf.reshape(outputs[..., 1:], [samples.shape[0], -1, len(self.kinds)]), 1)
        naming = -tf.reduce_sum(tf.one_hot(domains, len(self.kinds)) * tf.nn.log_softmax(votes), 1)
        return tf.split(outputs[..., :1], len(self.kinds)), tf.reduce_mean(naming)


def _with_domains(stacked: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """[m, n, ...] as one batch, and each example's domain."""
    domains, rows = stacked.shape[:2]
    return tf.reshape(stacked, [domains * rows, *stacked.shape[2:]]), tf.range(domains * rows) // rows
