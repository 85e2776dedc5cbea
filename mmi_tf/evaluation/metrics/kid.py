"""The kernel distance between two sets of features (Binkowski et al., 2018)."""

import functools
import math
from collections.abc import Callable

import numpy as np
import tensorflow as tf

from mmi_tf.evaluation.metrics.tfgan import classifier_metrics

BLOCK_SIZE = 1024


def kid(real: np.ndarray, generated: np.ndarray, seed: int) -> float:
    """Needs two rows or more in each set. The estimate can be negative."""
    fewer, more = sorted([len(real), len(generated)])
    # TF-GAN cuts both sets into the same number of blocks, in order. Each must be a fair sample of 2 or more.
    block_size = max(BLOCK_SIZE, math.ceil(more / (fewer // 2)))
    random = np.random.default_rng(seed)
    shuffled = [tf.constant(random.permutation(rows), tf.float64) for rows in (real, generated)]
    return float(_traced(real.shape[1])(*shuffled, block_size))


@functools.cache
def _traced(width: int) -> Callable[..., tf.Tensor]:
    """In a graph the kernel's cube becomes two products, which are far cheaper than a power."""
    distance = classifier_metrics().kernel_classifier_distance_from_activations
    rows, size = tf.TensorSpec([None, width], tf.float64), tf.TensorSpec([], tf.int32)
    return tf.function(lambda *inputs: distance(*inputs), input_signature=(rows, rows, size), autograph=False)
