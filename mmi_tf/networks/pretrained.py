"""PyTorch's pretrained convolutions, for frozen networks."""

from collections.abc import Mapping
from pathlib import Path

import huggingface_hub
import numpy as np
import tensorflow as tf


def weights_file(repository: str) -> Path:
    return Path(huggingface_hub.hf_hub_download(repository, "model.safetensors"))


def folded(
    weights: Mapping[str, np.ndarray], convolution: str, norm: str, epsilon: float, dtype: tf.DType
) -> tuple[tf.Tensor, tf.Tensor]:
    """A kernel and a bias that include the batch norm, so that the whole unit runs as one fused op."""
    gain, shift, mean, variance = (
        weights[f"{norm}.{part}"] for part in ("weight", "bias", "running_mean", "running_var")
    )
    scale = gain / np.sqrt(variance + epsilon)
    kernel = weights[f"{convolution}.weight"].transpose(2, 3, 1, 0) * scale
    with tf.init_scope():  # outside the graph, which is slow to optimise with large constants in it
        return tf.cast(kernel, dtype), tf.cast(shift - mean * scale, dtype)
