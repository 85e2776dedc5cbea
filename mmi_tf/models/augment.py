"""Differentiable augmentation (Zhao et al., 2020): what a critic is shown of real and fake pictures."""

import tensorflow as tf

from mmi_tf.models.draws import Draws

JITTER = 4


def augment(pictures: tf.Tensor, draws: Draws) -> tf.Tensor:
    """Changes brightness and contrast, and blanks a patch. `pictures` is a whole number of batches.

    Nothing moves, so a picture still lines up with its feature-map latent.
    """
    rows, height, width, _ = pictures.shape
    chance = tf.reshape(tf.transpose(draws.uniform([rows // draws.rows, 4]), [2, 1, 0]), [4, rows, 1, 1, 1])
    brightness, contrast, centre_y, centre_x = tf.unstack(chance)
    y = tf.reshape(tf.linspace(0.0, 1.0, height), [1, -1, 1, 1])
    x = tf.reshape(tf.linspace(0.0, 1.0, width), [1, 1, -1, 1])
    kept = tf.cast((tf.abs(y - centre_y) > 0.2) | (tf.abs(x - centre_x) > 0.2), pictures.dtype)
    return (pictures * (0.75 + contrast / 2) + (brightness - 0.5) / 2) * kept


def jitter(pictures: tf.Tensor, draws: Draws) -> tf.Tensor:
    """Moves the batch by a few pixels. Frozen features are easily fooled by a pattern on a fixed grid.

    The picture ends up at most one cell from its latent, which is well within a patch critic's view.
    """
    margin = [JITTER, JITTER]
    top, left = tf.unstack(draws.shared_integers(2, 2 * JITTER))
    return tf.slice(tf.pad(pictures, [[0, 0], margin, margin, [0, 0]]), [0, top, left, 0], pictures.shape)
