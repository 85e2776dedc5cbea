"""The first three stages of torchvision's ResNet-18, frozen."""

import functools
import itertools
from collections.abc import Callable, Iterator

import numpy as np
import safetensors.numpy
import tensorflow as tf

from mmi_tf.networks.pretrained import folded, weights_file
from pipeline.errors import UserError

REPOSITORY = "timm/resnet18.tv_in1k"
WIDTHS = (64, 128, 256)
NORM_EPSILON = 1e-5
# A sample's unit is half the range from black to white, and ImageNet's deviation is 0.226 of that range.
INPUT_SCALE = 0.5 / 0.226

Units = Callable[[str, tf.DType], tuple[tf.Tensor, tf.Tensor]]
"""Gives a named convolution's kernel and bias, with its batch norm folded in."""


@functools.cache
def pretrained_weights() -> dict[str, np.ndarray]:
    try:
        return safetensors.numpy.load_file(weights_file(REPOSITORY))
    except Exception as error:  # The hub and its HTTP client share no narrower base class.
        reason = str(error).strip().partition("\n")[0]
        raise UserError(
            "Training with model.pretrained_critic or model.pretrained_encoder needs "
            f"{REPOSITORY} from Hugging Face ({reason})."
        ) from None


def are_available() -> bool:
    try:
        return bool(pretrained_weights())
    except UserError:
        return False


def imagenet_features(pictures: tf.Tensor, units: Units | None = None) -> list[tf.Tensor]:
    """Standardised maps at 1/8 and 1/16 of the size, of grey pictures or of the first three channels."""

    def convolve(x: tf.Tensor, name: str, stride: int = 1) -> tf.Tensor:
        kernel, bias = (units or downloaded_unit)(name, x.dtype)
        # PyTorch's padding would shift the maps by a pixel, but oneDNN has no fast kernel for it.
        return tf.nn.bias_add(tf.nn.conv2d(x, kernel, stride, "SAME"), bias)

    def block(x: tf.Tensor, name: str, stride: int) -> tf.Tensor:
        inner = tf.nn.relu(convolve(x, f"{name}.conv1", stride))
        skip = x if stride == 1 else convolve(x, f"{name}.downsample.0", stride)
        return tf.nn.relu(convolve(inner, f"{name}.conv2") + skip)

    colour = tf.tile(pictures, [1, 1, 1, 3]) if pictures.shape[-1] < 3 else pictures
    x = tf.nn.relu(convolve(colour[..., :3] * INPUT_SCALE, "conv1", stride=2))
    # The network's own maximum would send gradients to single pixels.
    x = tf.nn.avg_pool2d(x, 2, 2, "SAME")
    maps = []
    for stage in range(1, len(WIDTHS) + 1):
        x = block(block(x, f"layer{stage}.0", 1 if stage == 1 else 2), f"layer{stage}.1", 1)
        maps.append(x)
    return [_standardized(features) for features in maps[1:]]


@functools.cache
def downloaded_unit(name: str, dtype: tf.DType) -> tuple[tf.Tensor, tf.Tensor]:
    """All networks share one copy."""
    norm = name.replace("conv", "bn").replace("downsample.0", "downsample.1")
    return folded(pretrained_weights(), name, norm, NORM_EPSILON, dtype)


def kernel_shapes() -> Iterator[tuple[str, tuple[int, ...]]]:
    yield "conv1", (7, 7, 3, WIDTHS[0])
    for stage, (before, width) in enumerate(itertools.pairwise((WIDTHS[0], *WIDTHS)), 1):
        yield f"layer{stage}.0.conv1", (3, 3, before, width)
        for name in ("0.conv2", "1.conv1", "1.conv2"):
            yield f"layer{stage}.{name}", (3, 3, width, width)
        if stage > 1:
            yield f"layer{stage}.0.downsample.0", (1, 1, before, width)


def _standardized(features: tf.Tensor) -> tf.Tensor:
    """Across channels. Heads learn faster from centred features, and no small mark can outshout the rest."""
    centred = features - tf.reduce_mean(features, -1, keepdims=True)
    return centred * tf.math.rsqrt(tf.reduce_mean(tf.square(centred), -1, keepdims=True) + 1e-3)
