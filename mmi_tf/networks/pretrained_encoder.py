"""Frozen ImageNet features inside an encoder, so that a short run can tell an animal from a rock."""

import keras
import tensorflow as tf

from mmi_tf.networks.backbone import Operation
from mmi_tf.networks.imagenet_features import Units, downloaded_unit, imagenet_features, kernel_shapes

GAIN = 0.5
"""The features start about as strong as what they are added to."""


class StoredImagenet(keras.Layer):
    """The frozen weights, kept with the translator's so that a trained model needs no download."""

    def __init__(self) -> None:
        super().__init__()
        self.units = {
            name: [
                self.add_weight(shape=size, initializer="zeros", trainable=False, autocast=False)
                for size in (shape, shape[-1:])
            ]
            for name, shape in kernel_shapes()
        }
        self.is_downloaded = False
        self.built = True

    def download_if_empty(self) -> None:
        """A run that extends another already has that run's copy, and must keep it."""
        if self.weights[0].numpy().any():
            return
        for name, weights in self.units.items():
            for weight, value in zip(weights, downloaded_unit(name, tf.float32), strict=True):
                weight.assign(value)
        self.is_downloaded = True

    def unit(self, name: str, dtype: tf.DType) -> tuple[tf.Tensor, tf.Tensor]:
        if self.is_downloaded:  # constants need no cast, and let Grappler merge passes over one batch
            return downloaded_unit(name, dtype)
        kernel, bias = self.units[name]
        return tf.cast(kernel, dtype), tf.cast(bias, dtype)


class WithImagenetFeatures(keras.Layer):
    """Adds the features of a sample's first `channels` to the `filters` maps between `stem` and `blocks`."""

    def __init__(
        self,
        stem: Operation,
        blocks: Operation,
        units: Units,
        channels: int,
        zoom: int,
        filters: int,
        dtype: str,
    ) -> None:
        super().__init__(dtype=dtype)
        self.stem = stem
        self.blocks = blocks
        self.units = units
        self.channels = channels
        self.zoom = zoom
        # Last, so that the other weights have the places that `model.common_start` finds in a plain encoder.
        self.projections = [keras.layers.Conv2D(filters, 1, dtype=dtype) for _ in range(2)]

    def call(self, x: tf.Tensor) -> tf.Tensor:
        maps = self.stem(x)
        pictures = x[..., : self.channels]
        if self.zoom > 1:
            pictures = tf.cast(tf.image.resize(tf.cast(pictures, tf.float32), _size(x, self.zoom)), x.dtype)
        features = imagenet_features(pictures, self.units)
        for project, level in zip(self.projections, features, strict=True):
            # A cycle's gradient would teach the decoders to steer frozen features with faint marks.
            enlarged = tf.image.resize(tf.cast(project(tf.stop_gradient(level)), tf.float32), _size(maps))
            maps += GAIN * tf.cast(enlarged, maps.dtype)
        return self.blocks(maps)


def _size(pictures: tf.Tensor, times: int = 1) -> list[int | tf.Tensor]:
    return [times * (pictures.shape[axis] or tf.shape(pictures)[axis]) for axis in (1, 2)]
