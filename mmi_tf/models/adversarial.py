"""The training step that all methods share: one forward pass, then an update for each side of the game."""

from collections.abc import Sequence
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from mmi_tf.config import Config, DomainWeights, picked
from mmi_tf.kinds import Kind
from mmi_tf.kinds.image import ImageKind
from mmi_tf.models import objective, routing
from mmi_tf.models.augment import augment, jitter
from mmi_tf.models.draws import Draws
from mmi_tf.models.optimizer import CosineSchedule, FusedAdam
from mmi_tf.models.translator import Translator, run
from mmi_tf.networks.backbone import Shape
from mmi_tf.networks.pretrained_critic import PretrainedCritic

Terms = dict[str, tf.Tensor]
REGULARIZERS = ("condition", "data_cycle", "latent_cycle", "cross_cycle", "identity", "agreement", "anchor")


class Batch(NamedTuple):
    """One step's data. Where nothing is paired, `tuples`, `present` and `trust` are empty."""

    singles: Sequence[tf.Tensor]
    """A batch from each domain, unrelated to the others."""
    tuples: Sequence[tf.Tensor] = ()
    """A batch from each domain, with partners in the same row."""
    present: tf.Tensor = ()
    """[rows, domains]: 1 where a tuple covers a domain, else 0."""
    trust: tf.Tensor = ()
    """[rows]: 1 for a known tuple, and a fading weight for a mined one."""
    raw: Sequence[tf.Tensor] = ()
    """Once `singles` is scaled, what it was before."""


class AdversarialModel(keras.Model):
    """Trains a translator against critics through `fit`. A method supplies `critics` and `terms`."""

    def __init__(self, translator: Translator, config: Config) -> None:
        super().__init__()
        self.translator = translator
        if translator.imagenet:
            translator.imagenet.download_if_empty()
        self.settings = config
        self.kinds = translator.kinds
        self.names = tuple(kind.domain.name for kind in self.kinds)
        self.by_domain = tuple(picked(config.loss.domains).get(name, DomainWeights()) for name in self.names)
        self.critics: list[keras.Layer] = []
        self.step = self._counter("step", (), 0)
        self.total_steps = self._counter("total_steps", (), 1)
        self.failure = self._counter("failure", (2,), -1)  # the first non-finite step, and its term
        self.term_names: tuple[str, ...] = ()
        self.built = True

    def terms(self, batch: Batch, draws: Draws) -> Terms:
        """Unweighted losses for a scaled batch: `critic`, and the translator's as named in `term_weights`."""
        raise NotImplementedError

    def term_weights(self) -> dict[str, float]:
        loss = self.settings.loss
        return {name: loss.beta * (getattr(loss, name) or 0) for name in REGULARIZERS}

    def current_weights(self) -> dict[str, float | tf.Tensor]:
        """`term_weights` at this step."""
        weights, growth = self.term_weights(), self.settings.loss.beta_growth or 1
        if growth == 1:
            return {**weights}
        progress = tf.cast(self.step, tf.float32) / tf.cast(self.total_steps, tf.float32)
        grown = growth ** tf.maximum(2 * progress - 1, 0)
        return weights | {name: weights[name] * grown for name in REGULARIZERS}

    def distances(self, logits: Sequence[tf.Tensor], targets: Sequence[tf.Tensor]) -> tf.Tensor:
        norms = [domain.distance or picked(self.settings.loss.distance) for domain in self.by_domain]
        return objective.distances(self.kinds, logits, targets, norms)

    def factors(self, role: str) -> np.ndarray:
        return np.array([getattr(domain, role) for domain in self.by_domain], np.float32)

    def condition_term(self, logits: Sequence[tf.Tensor], batch: Batch, weights: tf.Tensor) -> tf.Tensor:
        """Eq. 10, from each domain's logits for partners drawn with `routing.sources_within_tuples`."""
        errors = self.distances(logits, batch.tuples) * self.factors("condition")[:, None]
        return objective.mean_over_pairs(errors, weights, batch.trust)

    def cycle_term(
        self, logits: Sequence[tf.Tensor], targets: Sequence[tf.Tensor], via: tf.Tensor
    ) -> tf.Tensor:
        """Eq. 11, from each domain's logits after a trip through the domains `via`."""
        factors = self.factors("cycle")[:, None] * tf.gather(self.factors("through"), via)
        return tf.reduce_mean(self.distances(logits, targets) * factors)

    def plain_game(
        self, real_scores: Sequence[tf.Tensor], fake_scores: Sequence[tf.Tensor], shifts: tf.Tensor
    ) -> Terms:
        """Both sides' losses from each domain's scores, where critics judge samples without a latent."""
        game, factors = picked(self.settings.loss.adversarial), self.factors("game")
        sources, pi = routing.shifted(shifts, len(self.kinds)), objective.mixture_of_others(factors)

        def verdicts(scores: Sequence[tf.Tensor], real: bool) -> tf.Tensor:
            return tf.stack([objective.verdict_loss(each, real, game) for each in scores])

        critic = objective.dmae_fakes(verdicts(fake_scores, False), None, sources, pi)
        return {
            "gan": objective.dmae_fakes(verdicts(fake_scores, True) * factors[:, None], None, sources, pi),
            "critic": critic + tf.reduce_mean(verdicts(real_scores, True)),
        }

    def scale(self, raws: Sequence[tf.Tensor]) -> list[tf.Tensor]:
        return [self.kinds[domain].scale(raw) for domain, raw in enumerate(raws)]

    def activate(self, logits: Sequence[tf.Tensor]) -> list[tf.Tensor]:
        return [kind.activate(output) for kind, output in zip(self.kinds, logits, strict=True)]

    def new_critic(self, shape: Shape, judged: Sequence[Kind], outputs: int = 1) -> keras.Layer:
        backbone = self.translator.backbone
        critic = backbone.critic(shape, outputs)
        if self.settings.model.pretrained_critic and any(isinstance(kind, ImageKind) for kind in judged):
            return PretrainedCritic(critic, outputs, backbone.policy)
        return critic

    def criticize(self, critic: keras.Layer, draws: Draws, x: tf.Tensor, *latent: tf.Tensor) -> tf.Tensor:
        if self.settings.train.augment and x.shape.rank == 4:
            x = augment(x, draws)
        if isinstance(critic, PretrainedCritic):
            x = jitter(x, draws)
        return run(critic, x, *latent)

    def prepare(self, jit_compile: bool = False, steps_per_call: int = 1) -> None:
        """Makes the optimizers and compiles the model for `fit`."""
        train = self.settings.train
        self.adam = FusedAdam(
            CosineSchedule(picked(train.learning_rate), self.total_steps),
            train.adam_betas,
            picked(train.weight_decay),
            train.average_decay,
        )
        critic_adam = FusedAdam(
            CosineSchedule(picked(train.critic_learning_rate), self.total_steps), train.adam_betas
        )
        optimizers = [self.adam, critic_adam]
        if train.precision == "float16":
            optimizers = [keras.optimizers.LossScaleOptimizer(optimizer) for optimizer in optimizers]
        for optimizer, weights in zip(optimizers, self._sides(), strict=True):
            optimizer.build(weights)
        self.critic_optimizer = optimizers[1]
        distributed = tf.distribute.has_strategy()
        if jit_compile and distributed:  # Keras can't compile a whole distributed step
            self.gradients = tf.function(self.gradients, jit_compile=True, autograph=False)  # type: ignore[method-assign]
        self.compile(
            optimizers[0],
            jit_compile=jit_compile and not distributed,
            steps_per_execution=1 if distributed else steps_per_call,
            auto_scale_loss=False,
        )

    def gradients(self, batch: Batch, replica: tf.Tensor) -> tuple[Terms, list[list[tf.Tensor]]]:
        """The terms, and this replica's share of the translator's and the critics' gradients."""
        replicas = self.distribute_strategy.num_replicas_in_sync
        rows = batch.singles[0].shape[0]
        draws = Draws(self.settings.train.seed, tf.convert_to_tensor(self.step), rows, replica, replicas)
        scaled = batch._replace(
            singles=self.scale(batch.singles), tuples=self.scale(batch.tuples), raw=batch.singles
        )
        weights = self.current_weights()
        with tf.GradientTape(persistent=True) as tape:
            terms = self.terms(scaled, draws)
            terms["total"] = tf.add_n([weights[name] * terms[name] for name in terms if name != "critic"])
            # The optimizers sum gradients over replicas.
            losses = [
                self.optimizer.scale_loss(terms["total"] / replicas),
                self.critic_optimizer.scale_loss(terms["critic"] / replicas),
            ]
        return terms, [
            tape.gradient(loss, [weight.value for weight in side], unconnected_gradients="zero")
            for loss, side in zip(losses, self._sides(), strict=True)
        ]

    def train_step(self, data: Batch) -> Terms:
        context = tf.distribute.get_replica_context()
        terms, gradients = self.gradients(data, tf.cast(context.replica_id_in_sync_group, tf.int32))
        if self.settings.train.precision == "float16":
            # The loss scaler looks for overflow on the first replica alone.
            gradients = context.all_reduce("MEAN", gradients)
        optimizers = (self.optimizer, self.critic_optimizer)
        for optimizer, side_gradients, side in zip(optimizers, gradients, self._sides(), strict=True):
            optimizer.apply(side_gradients, side)
        self.term_names = tuple(terms)
        values = context.all_reduce("MEAN", tf.stack(list(terms.values())))
        self.step.assign_add(1)
        self._note_failure(values)
        # Several workers can't reduce scalar logs.
        return {name: values[index : index + 1] for index, name in enumerate(terms)}

    def averaged_weights(self) -> dict[str, np.ndarray]:
        """The translator to score and export. Frozen weights are themselves."""
        averages = dict(zip(map(id, self.translator.trainable_weights), self.adam.averages, strict=True))
        named = self.translator.named_weights()
        return {name: averages.get(id(weight), weight).numpy() for name, weight in named.items()}

    def state(self) -> dict[str, keras.Variable]:
        """All that a resumed run needs, by the names under which checkpoints store it."""
        groups = {
            "critics": [weight for critic in self.critics for weight in critic.weights],
            "optimizer": self.optimizer.variables,
            "critic_optimizer": self.critic_optimizer.variables,
        }
        state = {
            f"{name}/{i}": variable for name, group in groups.items() for i, variable in enumerate(group)
        }
        return {"step": self.step, **self.translator.named_weights(), **state}

    def _maybe_symbolic_build(self, iterator: object = None, data_batch: object = None) -> None:
        """Everything is built. Keras would average a batch over workers to find that out, and fail."""

    def _sides(self) -> tuple[list[keras.Variable], list[keras.Variable]]:
        critic_weights = [weight for critic in self.critics for weight in critic.trainable_weights]
        return self.translator.trainable_weights, critic_weights

    def _note_failure(self, values: tf.Tensor) -> None:
        """Remembers the first non-finite term, which later steps of the same call would hide."""
        broken = ~tf.math.is_finite(values)
        found = tf.stack([tf.convert_to_tensor(self.step), tf.argmax(tf.cast(broken, tf.float32))])
        known = tf.convert_to_tensor(self.failure)
        self.failure.assign(tf.where(tf.reduce_any(broken) & (known < 0), found, known))

    def _counter(self, name: str, shape: tuple[int, ...], value: int) -> keras.Variable:
        initializer = keras.initializers.Constant(value)
        return self.add_weight(
            shape=shape,
            initializer=initializer,
            dtype="int64",
            trainable=False,
            aggregation="only_first_replica",
            name=name,
        )
