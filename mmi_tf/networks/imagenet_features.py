"""The first three stages of torchvision's ResNet-18, frozen."""

import functools

import numpy as np
import safetensors.numpy
import tensorflow as tf

from mmi_tf.networks.pretrained import folded, weights_file
from pipeline.errors import UserError

REPOSITORY = "timm/resnet18.tv_in1k"
STAGES = 3
NORM_EPSILON = 1e-5
# A sample's unit is half the range from black to white, and ImageNet's deviation is 0.226 of that range.
INPUT_SCALE = 0.5 / 0.226


@functools.cache
def pretrained_weights() -> dict[str, np.ndarray]:
    try:
        return safetensors.numpy.load_file(weights_file(REPOSITORY))
    except Exception as error:  # The hub and its HTTP client share no narrower base class.
        reason = str(error).strip().partition("\n")[0]
        raise UserError(f"model.pretrained_critic needs {REPOSITORY} from Hugging Face ({reason}).") from None


def are_available() -> bool:
    try:
        return bool(pretrained_weights())
    except UserError:
        return False


def imagenet_features(pictures: tf.Tensor) -> list[tf.Tensor]:
    """Feature maps at 1/8 and 1/16 of the size, of grey pictures or of the first three channels."""
    colour = tf.tile(pictures, [1, 1, 1, 3]) if pictures.shape[-1] < 3 else pictures
    x = tf.nn.relu(_convolve(colour[..., :3] * INPUT_SCALE, "conv1", "bn1", stride=2))
    # The network's own maximum would send gradients to single pixels.
    x = tf.nn.avg_pool2d(x, 2, 2, "SAME")
    maps = []
    for stage in range(1, STAGES + 1):
        x = _block(x, f"layer{stage}.0", stride=1 if stage == 1 else 2)
        x = _block(x, f"layer{stage}.1", stride=1)
        maps.append(x)
    return maps[1:]


def _block(x: tf.Tensor, name: str, stride: int) -> tf.Tensor:
    inner = tf.nn.relu(_convolve(x, f"{name}.conv1", f"{name}.bn1", stride))
    skip = x if stride == 1 else _convolve(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
    return tf.nn.relu(_convolve(inner, f"{name}.conv2", f"{name}.bn2", 1) + skip)


def _convolve(x: tf.Tensor, convolution: str, norm: str, stride: int) -> tf.Tensor:
    kernel, bias = _folded(convolution, norm, x.dtype)
    # PyTorch's padding would shift the maps by a pixel, but oneDNN has no fast kernel for it.
    return tf.nn.bias_add(tf.nn.conv2d(x, kernel, stride, "SAME"), bias)


@functools.cache
def _folded(convolution: str, norm: str, dtype: tf.DType) -> tuple[tf.Tensor, tf.Tensor]:
    """All critics share one copy."""
    return folded(pretrained_weights(), convolution, norm, NORM_EPSILON, dtype)
