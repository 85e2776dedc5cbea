"""MMI-ALI's objective (eq. 16). Each network runs a fixed number of times, however many domains there are."""

from collections.abc import Callable, Mapping, Sequence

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


def routed(latents: Sequence[tf.Tensor], sources: tf.Tensor) -> list[tf.Tensor]:
    return tf.unstack(routing.route(tf.stack(latents), sources))


class MmiAli(AdversarialModel):
    """The ensemble and a critic f_i(x, z) for each domain.

    The batches that pass through the networks are named for where they come from:
    `real` (each domain's singles), `crossed` (their latents, given to another domain), `own` (the same,
    given to their own), `prior` (draws of z) and `paired` (tuples).
    """

    translator: Ensemble

    def __init__(self, translator: Ensemble, config: Config) -> None:
        super().__init__(translator, config)
        backbone = translator.backbone
        for kind in self.kinds:
            shape = translator.smallest_input(kind.shape)
            self.critics.append(built(self.new_critic(shape, [kind]), shape, backbone.latent_shape(shape)))
        self.pi = objective.mixture_weights(config.loss.pi, self.names)
        self.shares = {"ali": 1 - picked(config.loss.gamma), "dmae": picked(config.loss.gamma)}

    def term_weights(self) -> dict[str, float]:
        return {name: self.settings.loss.game * share for name, share in self.shares.items()} | (
            super().term_weights()
        )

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
        if wanted & {"dmae", "data_cycle"}:
            latents["crossed"] = routed(encoded["real"], sources)
        if wanted & {"ali", "latent_cycle", "cross_cycle"}:
            latents["prior"] = [self._draw_prior(encoded["real"], draws)] * len(self.kinds)
        if "identity" in wanted or np.trace(self.pi):
            latents["own"] = encoded["real"]
        if "paired" in inputs:
            partners, pair_weights = routing.sources_within_tuples(shifts, batch.present)
            latents["paired"] = routed(encoded["paired"], partners)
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
        if not self.settings.loss.game:
            return terms | {"critic": tf.zeros([])}
        samples = {**fakes, "real": list(batch.singles)}
        return terms | self._game(samples, {**latents, "real": encoded["real"]}, sources, draws)

    def _encode_with_noise(self, inputs: Mapping[str, Sequence[tf.Tensor]], draws: Draws) -> Parts:
        def noisy(parts: Mapping[str, Sequence], scales: Sequence[float], add: Callable) -> Parts:
            return {
                name: [
                    add(x, s * draws.normal(x.shape[1:])) if s else x
                    for x, s in zip(part, scales, strict=True)
                ]
                for name, part in parts.items()
            }

        input_noise = [picked(self.settings.train.input_noise).get(name, 0) for name in self.names]
        means = apply_once(self.translator.encode, noisy(inputs, input_noise, tf.add))
        latent_noise = [picked(self.settings.model.latent_noise)] * len(self.names)
        return noisy(means, latent_noise, self.translator.add_noise)

    def _draw_prior(self, real_latents: Sequence[tf.Tensor], draws: Draws) -> tf.Tensor:
        noise = draws.normal(real_latents[0].shape[1:])
        if not self.translator.backbone.has_feature_map:
            return noise
        # Section 3.3: white noise is no feature map, so the prior sits around real ones.
        [centre] = routed(real_latents, draws.integers(0, len(self.kinds))[None])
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
            self.translator.decode, {name: routed(z, via) for name, (z, via, _) in cycles.items()}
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
        gamma = picked(loss.gamma)
        judged = {"real": True, "prior": gamma < 1, "crossed": gamma > 0, "own": gamma and np.trace(self.pi)}
        shown = [name for name, needed in judged.items() if needed]

        def criticize(x: tf.Tensor, domain: int) -> tf.Tensor:
            z = tf.concat([latents[name][domain] for name in shown], 0)
            return self.criticize(self.critics[domain], draws, x, self.translator.code(z))

        scores = apply_once(criticize, {name: samples[name] for name in shown})

        def verdicts(name: str, real: bool) -> tf.Tensor:
            return tf.stack([objective.verdict_loss(s, real, picked(loss.adversarial)) for s in scores[name]])

        def fake_terms(real: bool) -> Terms:
            factors = self.factors("game")[:, None] if real else 1.0
            fakes = {name: verdicts(name, real) * factors for name in shown if name != "real"}
            terms = {}
            if "prior" in fakes:
                terms["ali"] = tf.reduce_mean(fakes["prior"])
            if "crossed" in fakes:
                terms["dmae"] = objective.dmae_fakes(fakes["crossed"], fakes.get("own"), sources, self.pi)
            return terms

        critic = tf.reduce_mean(verdicts("real", True))
        critic += tf.add_n([self.shares[name] * value for name, value in fake_terms(real=False).items()])
        real_pair = tf.reduce_mean(verdicts("real", False)) if loss.real_pair_gradient else 0.0
        return {
            **{name: value + real_pair for name, value in fake_terms(real=True).items()},
            "critic": critic,
        }

    def _latent_distances(self, latents: Sequence[tf.Tensor], targets: Sequence[tf.Tensor]) -> tf.Tensor:
        norm = picked(self.settings.loss.distance)
        pairs = zip(map(self.translator.code, latents), map(self.translator.code, targets), strict=True)
        return tf.stack([distance(z, objective.repeat_rows(target, z.shape[0]), norm) for z, target in pairs])
