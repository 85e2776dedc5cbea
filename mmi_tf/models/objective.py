"""The terms of the objective, as pure functions. Tables of losses are [domains, examples]."""

from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from mmi_tf.config import Game, Norm
from mmi_tf.kinds import Kind
from mmi_tf.kinds.base import mean_per_example


def verdict_loss(scores: tf.Tensor, real: bool, game: Game) -> tf.Tensor:
    """How far each example's scores are from the verdict "real", or from "fake"."""
    if game == "least_squares":
        return mean_per_example(tf.square(scores - float(real)))
    shortfall = -scores if real else scores
    return mean_per_example(shortfall if game == "wasserstein" else tf.nn.softplus(shortfall))


def gradient_penalty(critic: Callable[[tf.Tensor], tf.Tensor], samples: tf.Tensor) -> tf.Tensor:
    """How far the slope of each example's mean score is from 1 (Gulrajani et al., 2017)."""
    with tf.GradientTape() as tape:
        tape.watch(samples)
        scores = mean_per_example(critic(samples))
    slopes = tf.reshape(tape.gradient(scores, samples), [samples.shape[0], -1])
    return tf.reduce_mean(tf.square(tf.sqrt(tf.reduce_sum(tf.square(slopes), 1) + 1e-12) - 1))


def repeat_rows(batch: tf.Tensor, rows: int) -> tf.Tensor:
    """`batch` once for each pass, `rows` rows in all."""
    return tf.concat([batch] * (rows // batch.shape[0]), 0)


def distances(
    kinds: Sequence[Kind], logits: Sequence[tf.Tensor], targets: Sequence[tf.Tensor], norms: Sequence[Norm]
) -> tf.Tensor:
    """The table behind eqs. 10 to 12: how far each domain's outputs are from their targets."""
    return tf.stack(
        [
            kind.distance(output, tf.stop_gradient(repeat_rows(target, output.shape[0])), norm)
            for kind, output, target, norm in zip(kinds, logits, targets, norms, strict=True)
        ]
    )


def mean_over_pairs(losses: tf.Tensor, weights: tf.Tensor, trust: tf.Tensor) -> tf.Tensor:
    """The mean over tuples, each as far as it is trusted, of the mean over its pairs of domains."""
    return tf.reduce_mean(losses * weights * repeat_rows(trust, weights.shape[1]))


def mixture_of_others(factors: np.ndarray) -> np.ndarray:
    """Eq. 14's pi as [critic, source], where a critic sees no fakes from its own domain."""
    weights = (1 - np.eye(len(factors), dtype=np.float32)) * factors
    return weights / np.maximum(weights.sum(1, keepdims=True), 1e-12)


def mixture_of(pi: dict[str, float], names: Sequence[str]) -> np.ndarray:
    """The same from each domain's given share."""
    return np.tile(np.array([pi.get(name, 0) for name in names], np.float32), (len(names), 1))


def dmae_fakes(crossed: tf.Tensor, own: tf.Tensor | None, sources: tf.Tensor, pi: np.ndarray) -> tf.Tensor:
    """Eq. 14's sum over j, from the losses of fakes from `sources` and from each critic's own domain."""
    others = len(pi) - 1
    loss = tf.reduce_mean(crossed * tf.gather(others * pi, sources, batch_dims=1))
    return loss if own is None else loss + tf.reduce_mean(own * np.diag(pi)[:, None])
