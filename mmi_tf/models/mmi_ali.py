"""MMI-ALI's objective (eq. 16). Each network runs a fixed number of times, however many domains there are."""

from collections.abc import Callable, Mapping, Sequence

import keras
import numpy as np
import tensorflow as tf

from mmi_tf.config import Config, picked
from mmi_tf.kinds.base import distance
from mmi_tf.models import objective, routing
from mmi_tf.models.adversarial import AdversarialModel, Batch, Terms
from mmi_tf.models.draws import Draws
from mmi_tf.models.ensemble import Ensemble
from mmi_tf.models.translator import built

Parts = dict[str, list[tf.Tensor]]
"""Named batches, each with one tensor for every domain."""


def apply_once(network: Callable[[tf.Tensor, int], tf.Tensor], parts: Mapping[str, Sequence]) -> Parts:
    """Runs each domain's network once, on all the parts together: one large call beats several small ones."""
    outputs: Parts = {name: [] for name in parts}
    for domain, inputs in enumerate(zip(*parts.values(), strict=True)):
        results = tf.split(network(tf.concat(inputs, 0), domain), [part.shape[0] for part in inputs])
        for name, result in zip(parts, results, strict=True):
            outputs[name].append(result)
    return outputs


class MmiAli(AdversarialModel):
    """The ensemble and a critic f_i(x, z) for each domain.

    The batches that pass through the networks are named for where they come from:
    `real` (each domain's singles), `crossed` (their latents, given to another domain), `own` (the same,
    given to their own), `prior` (draws of z), `paired` (tuples) and `untranslated` (singles that pose as
    another domain's).
    """

    translator: Ensemble

    def __init__(self, translator: Ensemble, config: Config) -> None:
        super().__init__(translator, config)
        self.critics.extend(self.new_critics())
        pi = config.loss.pi
        self.pi = (
            objective.mixture_of(pi, self.names) if pi else objective.mixture_of_others(self.factors("game"))
        )
        self.shares = {"ali": 1 - picked(config.loss.gamma), "dmae": picked(config.loss.gamma)}

    def new_critics(self) -> list[keras.Layer]:
        shapes = [self.translator.smallest_input(kind.shape) for kind in self.kinds]
        return [
            built(self.new_critic(shape, [kind]), shape, self.translator.backbone.latent_shape(shape))
            for kind, shape in zip(self.kinds, shapes, strict=True)
        ]

    def term_weights(self) -> dict[str, float]:
        game = {name: self.settings.loss.game * share for name, share in self.shares.items()}
        return game | super().term_weights()

    def terms(self, batch: Batch, draws: Draws) -> Terms:
        shifts = routing.draw_shifts(self.settings.train.pairs, len(self.kinds), draws)
        return self.terms_for_shifts(batch, shifts, draws)

    def terms_for_shifts(self, batch: Batch, shifts: tf.Tensor, draws: Draws) -> Terms:
        wanted = {name for name, weight in self.term_weights().items() if weight}
        if not batch.tuples:
            wanted -= {"condition", "agreement"}
        sources = routing.shifted(shifts, len(self.kinds))

        inputs = {"real": batch.singles}
        if wanted & {"condition", "agreement"}:
            inputs["paired"] = batch.tuples
        encoded = self._encode_with_noise(inputs, draws)

        latents = {}
        if wanted & {"dmae", "data_cycle", "anchor"}:
            latents["crossed"] = self._routed(encoded["real"], sources)
        if wanted & {"ali", "latent_cycle", "cross_cycle"}:
            prior = self._draw_prior(encoded["real"], draws)
            latents["prior"] = self.from_table(tf.stack([prior] * len(self.kinds)))
        if "identity" in wanted or np.trace(self.pi):
            latents["own"] = encoded["real"]
        if "paired" in inputs:
            partners, pair_weights = routing.sources_within_tuples(shifts, batch.present)
            latents["paired"] = self._routed(encoded["paired"], partners)
        logits = apply_once(self.translator.decode, latents)
        fakes = {name: self.activate(outputs) for name, outputs in logits.items() if name != "paired"}

        terms = self._cycles(batch, fakes, latents, shifts, wanted)
        if "identity" in wanted:
            terms["identity"] = tf.reduce_mean(self.distances(logits["own"], batch.singles))
        if "paired" in inputs:
            terms["condition"] = self.condition_term(logits["paired"], batch, pair_weights)
            if "agreement" in wanted:
                gaps = self._latent_distances(latents["paired"], encoded["paired"])
                terms["agreement"] = objective.mean_over_pairs(gaps, pair_weights, batch.trust)
        samples = {**fakes, "real": list(batch.singles)}
        if "anchor" in wanted or self.settings.loss.contrast:
            samples["untranslated"] = self._untranslated(batch, sources)
        if "anchor" in wanted:
            terms["anchor"] = tf.reduce_mean(self.distances(logits["crossed"], samples["untranslated"]))
        if not self.settings.loss.game:
            return terms | {"critic": tf.zeros([])}
        latents["real"] = encoded["real"]
        if self.settings.loss.contrast:
            # With the source's latent, a critic could tell them without looking at what they show.
            latents |= self._encode_with_noise({"untranslated": samples["untranslated"]}, draws)
        return terms | self._game(samples, latents, sources, draws)

    def as_table(self, values: Sequence[tf.Tensor]) -> tf.Tensor:
        """[domains, rows, ...]"""
        return tf.stack(values)

    def from_table(self, table: tf.Tensor) -> list[tf.Tensor]:
        return tf.unstack(table)

    def per_example(self, loss: Callable[..., tf.Tensor], *values: Sequence[tf.Tensor]) -> tf.Tensor:
        """The table of a loss on each domain's batches."""
        return tf.stack([loss(*batches) for batches in zip(*values, strict=True)])

    def input_noise(self) -> list[np.ndarray]:
        scales = picked(self.settings.train.input_noise)
        return [np.array(scales.get(name, 0), np.float32) for name in self.names]

    def _routed(self, latents: Sequence[tf.Tensor], sources: tf.Tensor) -> list[tf.Tensor]:
        return self.from_table(routing.route(self.as_table(latents), sources))

    def _untranslated(self, batch: Batch, sources: tf.Tensor) -> list[tf.Tensor]:
        """The input behind each crossed latent, scaled as its target's examples are."""
        return self.scale(tf.unstack(routing.route(tf.stack(batch.raw), sources)))

    def _encode_with_noise(self, inputs: Mapping[str, Sequence[tf.Tensor]], draws: Draws) -> Parts:
        def noisy(parts: Mapping[str, Sequence], scales: Sequence, add: Callable) -> Parts:
            return {
                name: [
                    add(x, s * objective.repeat_rows(draws.normal(x.shape[1:]), x.shape[0]))
                    if np.any(s)
                    else x
                    for x, s in zip(part, scales, strict=True)
                ]
                for name, part in parts.items()
            }

        input_noise = self.input_noise()
        means = apply_once(self.translator.encode, noisy(inputs, input_noise, tf.add))
        latent_noise = [picked(self.settings.model.latent_noise)] * len(input_noise)
        return noisy(means, latent_noise, self.translator.add_noise)

    def _draw_prior(self, real_latents: Sequence[tf.Tensor], draws: Draws) -> tf.Tensor:
        table = self.as_table(real_latents)
        noise = draws.normal(table.shape[2:])
        if not self.translator.backbone.has_feature_map:
            return noise
        # Section 3.3: white noise is no feature map, so the prior sits around real ones.
        centre = routing.route(table, draws.integers(0, len(self.kinds))[None])[0]
        return self.translator.add_noise(tf.stop_gradient(centre), self.settings.model.prior_noise * noise)

    def _cycles(
        self, batch: Batch, fakes: Parts, latents: Parts, shifts: tf.Tensor, wanted: set[str]
    ) -> Terms:
        """Eqs. 11 and 12."""
        inputs = {}
        if "data_cycle" in wanted:
            inputs["crossed"] = fakes["crossed"]
        if wanted & {"latent_cycle", "cross_cycle"}:
            inputs["prior"] = fakes["prior"]
        encoded = apply_once(self.translator.encode, inputs)

        cycles = {}  # term: the latents of the middle domain, which domain that is, and the target
        if "data_cycle" in wanted:
            cycles["data_cycle"] = (
                encoded["crossed"],
                routing.shifted(-shifts, len(self.kinds)),
                batch.singles,
            )
        if "cross_cycle" in wanted:
            cycles["cross_cycle"] = encoded["prior"], routing.shifted(shifts, len(self.kinds)), fakes["prior"]
        logits = apply_once(
            self.translator.decode, {name: self._routed(z, via) for name, (z, via, _) in cycles.items()}
        )

        terms = {
            name: self.cycle_term(logits[name], targets, via) for name, (_, via, targets) in cycles.items()
        }
        if "latent_cycle" in wanted:
            errors = self._latent_distances(encoded["prior"], latents["prior"])
            terms["latent_cycle"] = tf.reduce_mean(errors * self.factors("through")[:, None])
        return terms

    def _game(self, samples: Parts, latents: Parts, sources: tf.Tensor, draws: Draws) -> Terms:
        """Eqs. 2, 14 and 15, for both sides, from one pass through the critics."""
        loss = self.settings.loss
        gamma, game = picked(loss.gamma), picked(loss.adversarial)
        judged = {"prior": gamma < 1, "crossed": gamma > 0, "own": gamma and np.trace(self.pi)}
        generated = [name for name, needed in judged.items() if needed]
        shown = ["real", *generated, *(["untranslated"] if loss.contrast else [])]

        def criticize(x: tf.Tensor, domain: int) -> tf.Tensor:
            z = tf.concat([latents[name][domain] for name in shown], 0)
            return self.criticize(self.critics[domain], draws, x, self.translator.code(z))

        scores = apply_once(criticize, {name: samples[name] for name in shown})

        def verdicts(name: str, real: bool) -> tf.Tensor:
            return self.per_example(lambda s: objective.verdict_loss(s, real, game), scores[name])

        def fake_terms(real: bool) -> Terms:
            factors = self.factors("game")[:, None] if real else 1.0
            fakes = {name: verdicts(name, real) * factors for name in generated}
            terms = {}
            if "prior" in fakes:
                terms["ali"] = tf.reduce_mean(fakes["prior"])
            if "crossed" in fakes:
                terms["dmae"] = objective.dmae_fakes(fakes["crossed"], fakes.get("own"), sources, self.pi)
            return terms

        critic = on_reals = tf.reduce_mean(verdicts("real", True))
        critic += tf.add_n([self.shares[name] * value for name, value in fake_terms(real=False).items()])
        if loss.contrast:
            # The fakes then leave the places where the source is common beside the target.
            critic += loss.contrast * (on_reals + tf.reduce_mean(verdicts("untranslated", False)))
        real_pair = tf.reduce_mean(verdicts("real", False)) if loss.real_pair_gradient else 0.0
        return {
            **{name: value + real_pair for name, value in fake_terms(real=True).items()},
            "critic": critic,
        }

    def _latent_distances(self, latents: Sequence[tf.Tensor], targets: Sequence[tf.Tensor]) -> tf.Tensor:
        norm, code = picked(self.settings.loss.distance), self.translator.code
        targets = [objective.repeat_rows(target, latents[0].shape[0]) for target in targets]
        return self.per_example(lambda z, target: distance(code(z), code(target), norm), latents, targets)
