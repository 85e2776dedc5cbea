"""torchvision's InceptionV3 (Szegedy et al., 2016) as a function of its weights, for inference alone."""

from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from mmi_tf.networks.pretrained import folded

NORM_EPSILON = 1e-3


class InceptionV3:
    """Maps 299 px images in [-1, 1] to pooled features and logits. Convolutions run in `precision`."""

    def __init__(self, weights: Mapping[str, np.ndarray], precision: str) -> None:
        self._weights, self._precision = weights, precision

    def __call__(self, images: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        # The first two units stay in float32: in bfloat16 they would treble the features' error.
        x = self._unit(self._unit(images, "Conv2d_1a_3x3", 2, "VALID"), "Conv2d_2a_3x3", 1, "VALID")
        x = _halved(self._unit(tf.cast(x, self._precision), "Conv2d_2b_3x3"))
        x = _halved(self._unit(self._unit(x, "Conv2d_3b_1x1"), "Conv2d_4a_3x3", 1, "VALID"))
        for block in ("5b", "5c", "5d"):
            x = self._block(x, f"Mixed_{block}", "branch5x5", "branch3x3dbl")
        x = self._reduction(x, "Mixed_6a", "branch3x3", "branch3x3dbl")
        for block in ("6b", "6c", "6d", "6e"):
            x = self._block(x, f"Mixed_{block}", "branch7x7", "branch7x7dbl")
        x = self._reduction(x, "Mixed_7a", "branch3x3", "branch7x7x3")
        for block in ("7b", "7c"):
            x = self._block(x, f"Mixed_{block}", "branch3x3", "branch3x3dbl")
        features = tf.reduce_mean(tf.cast(x, tf.float32), axis=(1, 2))
        return features, tf.matmul(features, self._weights["fc.weight"].T) + self._weights["fc.bias"]

    def _block(self, x: tf.Tensor, block: str, *branches: str) -> tf.Tensor:
        outputs = []
        for branch in ("branch1x1", *branches):
            units = self._units(f"{block}.{branch}")
            ends = 2 if units[-1].endswith("b") else 1  # the last blocks fork into units a and b
            trunk = self._chain(x, units[:-ends])
            outputs += [self._unit(trunk, unit) for unit in units[-ends:]]
        # Averaging commutes with a 1x1 convolution, after which there are far fewer channels to average.
        kernel, bias = self._folded(f"{block}.branch_pool", x.dtype)
        pooled = _averaged(tf.nn.conv2d(x, kernel, 1, "SAME"))
        return tf.concat([*outputs, tf.nn.relu(tf.nn.bias_add(pooled, bias))], -1)

    def _reduction(self, x: tf.Tensor, block: str, *branches: str) -> tf.Tensor:
        outputs = []
        for branch in branches:
            *units, last = self._units(f"{block}.{branch}")
            outputs.append(self._unit(self._chain(x, units), last, 2, "VALID"))
        return tf.concat([*outputs, _halved(x)], -1)

    def _units(self, branch: str) -> list[str]:
        units = [key.removesuffix(".conv.weight") for key in self._weights if key.endswith(".conv.weight")]
        return sorted(unit for unit in units if unit == branch or unit.startswith(f"{branch}_"))

    def _chain(self, x: tf.Tensor, units: list[str]) -> tf.Tensor:
        for unit in units:
            x = self._unit(x, unit)
        return x

    def _unit(self, x: tf.Tensor, unit: str, stride: int = 1, padding: str = "SAME") -> tf.Tensor:
        kernel, bias = self._folded(unit, x.dtype)
        return tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x, kernel, stride, padding), bias))

    def _folded(self, unit: str, dtype: tf.DType) -> tuple[tf.Tensor, tf.Tensor]:
        return folded(self._weights, f"{unit}.conv", f"{unit}.bn", NORM_EPSILON, dtype)


def _halved(x: tf.Tensor) -> tf.Tensor:
    return tf.nn.max_pool2d(x, 3, 2, "VALID")


def _averaged(x: tf.Tensor) -> tf.Tensor:
    """PyTorch counts the padding in the average, and TensorFlow's "SAME" does not."""
    return tf.nn.avg_pool2d(tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]]), 3, 1, "VALID")
