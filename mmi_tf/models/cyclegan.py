"""CycleGAN (Zhu et al., 2017) over m domains: a generator for each ordered pair, a critic for each domain."""

import itertools
from collections.abc import Sequence

import keras
import tensorflow as tf

from mmi_tf.config import Config
from mmi_tf.kinds import Kind
from mmi_tf.models import copy_path, routing
from mmi_tf.models.adversarial import AdversarialModel, Batch, Terms
from mmi_tf.models.draws import Draws
from mmi_tf.models.translator import Translator, built, run
from mmi_tf.networks.backbone import Backbone


class PairGenerators(Translator):
    def __init__(self, kinds: Sequence[Kind], backbone: Backbone) -> None:
        super().__init__(kinds, backbone)
        self.generators = {}
        for source, target in itertools.permutations(range(len(kinds)), 2):
            shape = self.smallest_input(kinds[source].shape)
            encoder = self.new_encoder(shape, [kinds[source]])
            generator = backbone.chain(encoder, self.new_decoder(kinds[target].shape))
            self.generators[f"generator/{source}_to_{target}"] = built(generator, shape)

    def translate(self, sample: tf.Tensor, source: int, target: int) -> tf.Tensor:
        return self.generate(sample, self.kinds[source], source, target)

    def generate(self, sample: tf.Tensor, kind: Kind, source: int, target: int) -> tf.Tensor:
        """One generator's logits for a sample of any `kind`."""
        outputs = run(self.generators[f"generator/{source}_to_{target}"], sample)
        if not self.copies:
            return outputs
        return self.paint_over(copy_path.pixels_of(sample, kind, self.copied_channels), outputs, target)

    def networks(self) -> dict[str, keras.Layer]:
        return dict(self.generators)


class CycleGan(AdversarialModel):
    """Every generator trains at every step, so the cost grows with m(m-1)."""

    translator: PairGenerators

    def __init__(self, translator: PairGenerators, config: Config) -> None:
        super().__init__(translator, config)
        for kind in self.kinds:
            shape = translator.smallest_input(kind.shape)
            self.critics.append(built(self.new_critic(shape, [kind]), shape))

    def term_weights(self) -> dict[str, float]:
        return {"gan": self.settings.loss.game, **super().term_weights()}

    def terms(self, batch: Batch, draws: Draws) -> Terms:
        domains, rows = len(self.kinds), draws.rows
        shifts = range(1, domains)
        weights = self.term_weights()

        def into_each(inputs: Sequence[Sequence[tf.Tensor]], sign: int) -> list[tf.Tensor]:
            """Logits for each target, pass by pass. `inputs[source][pass]` moves by that pass's shift."""
            routes = [[((j - sign * s) % domains, s - 1) for s in shifts] for j in range(domains)]
            return [
                tf.concat([self.translator.translate(inputs[i][n], i, j) for i, n in route], 0)
                for j, route in enumerate(routes)
            ]

        fakes = self.activate(into_each([[x] * len(shifts) for x in batch.singles], 1))
        scores = [
            self.criticize(critic, draws, tf.concat([real, fake], 0))
            for critic, real, fake in zip(self.critics, batch.singles, fakes, strict=True)
        ]
        all_shifts = routing.draw_shifts("all", domains, draws)
        terms = self.plain_game([s[:rows] for s in scores], [s[rows:] for s in scores], all_shifts)
        if weights["data_cycle"]:
            back = into_each([tf.split(fake, len(shifts)) for fake in fakes], -1)
            terms["data_cycle"] = self.cycle_term(back, batch.singles, routing.shifted(-all_shifts, domains))
        if weights["identity"]:
            # Each generator is shown its target domain, which it should leave alone.
            kept = [
                tf.concat(
                    [self.translator.generate(x, self.kinds[j], (j - s) % domains, j) for s in shifts], 0
                )
                for j, x in enumerate(batch.singles)
            ]
            terms["identity"] = tf.reduce_mean(self.distances(kept, batch.singles))
        if weights["condition"] and batch.tuples:
            logits = into_each([[x] * len(shifts) for x in batch.tuples], 1)
            terms["condition"] = self.condition_term(
                logits, batch, routing.weights_of_all_pairs(batch.present)
            )
        return terms
