"""Instance normalisation on TensorFlow's fused batch-norm kernel, which beats separate reductions."""

import tensorflow as tf

EPSILON = 1e-4
FEW_EXAMPLES = 4


def instance_norm(x: tf.Tensor) -> tf.Tensor:
    """Gives each channel of each example zero mean and unit variance. It has no weights."""
    examples = x.shape[0]
    if examples is not None and examples <= FEW_EXAMPLES:
        return tf.concat([_normalize_channels(example) for example in tf.split(x, examples)], 0)
    # With examples folded into channels, one kernel call serves them all, for two transposes.
    count, height, width, channels = tf.unstack(tf.shape(x))
    folded = tf.reshape(tf.transpose(x, [1, 2, 0, 3]), [1, height, width, count * channels])
    unfolded = tf.reshape(_normalize_channels(folded), [height, width, count, channels])
    return tf.ensure_shape(tf.transpose(unfolded, [2, 0, 1, 3]), x.shape)


def _normalize_channels(x: tf.Tensor) -> tf.Tensor:
    channels = [x.shape[-1] or tf.shape(x)[-1]]
    return tf.compat.v1.nn.fused_batch_norm(x, tf.ones(channels), tf.zeros(channels), epsilon=EPSILON)[0]
