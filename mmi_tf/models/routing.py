"""Which domain's latent each decoder gets: what makes a step's cost linear in the number of domains.

With a shift s in 1..m-1, decoder j takes the latent from domain (j - s) mod m. One random shift for each
example samples the paper's sum over pairs; the list of all shifts is that sum. Here a table of `sources`
is [m, passes * batch]: for each target domain, a source domain for every example in every pass.
"""

import tensorflow as tf

from mmi_tf.models.draws import Draws


def draw_shifts(pairs: str, domains: int, draws: Draws) -> tf.Tensor:
    """[passes, batch]"""
    if pairs == "all":
        return tf.tile(tf.range(1, domains)[:, None], [1, draws.rows])
    return draws.integers(1, domains)[None]


def shifted(shifts: tf.Tensor, domains: int) -> tf.Tensor:
    """The sources for these shifts. Negated shifts give the way back."""
    return (tf.range(domains)[:, None] - tf.reshape(shifts, [1, -1])) % domains


def route(values: tf.Tensor, sources: tf.Tensor) -> tf.Tensor:
    """Picks from `values` [m, n, ...] each example's entry in its source domain. Passes reuse the n rows."""
    rows = values.shape[1]
    flat = tf.reshape(values, [-1, *values.shape[2:]])
    return tf.gather(flat, sources * rows + tf.range(sources.shape[1]) % rows)


def sources_within_tuples(shifts: tf.Tensor, present: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Sources and weights for tuples that cover only the domains marked in `present` [batch, m].

    A tuple of k domains shifts among those alone, by s wrapped into 1..k-1. Wrapping reaches some shifts
    more often than others and the weights undo that, so the weighted mean over domains and shifts is the
    plain mean over the tuple's k(k-1) pairs. Absent domains weigh nothing.
    """
    domains = present.shape[1]
    mask = tf.tile(tf.cast(tf.transpose(present), tf.int32), [1, shifts.shape[0]])
    size = tf.reduce_sum(mask, 0)
    wrapped = (tf.reshape(shifts, [-1]) - 1) % (size - 1) + 1
    times_reached = (domains - 1 - wrapped) // (size - 1) + 1
    seen = tf.cumsum(mask, 0)
    source_rank = (seen - 1 - wrapped) % size
    sources = tf.reduce_sum(tf.cast(seen[:, None] <= source_rank, tf.int32), 0)
    weights = tf.cast(mask * domains * (domains - 1), tf.float32)
    return sources, weights / tf.cast(size * (size - 1) * times_reached, tf.float32)


def weights_of_all_pairs(present: tf.Tensor) -> tf.Tensor:
    """The same weights for every unwrapped shift in turn: pairs with an absent end weigh nothing."""
    domains = present.shape[1]
    mask = tf.transpose(present)
    size = tf.reduce_sum(mask, 0)
    scale = domains * (domains - 1) / (size * (size - 1))
    return tf.concat([mask * tf.roll(mask, shift, 0) * scale for shift in range(1, domains)], 1)
