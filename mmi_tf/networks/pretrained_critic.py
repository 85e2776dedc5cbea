"""A critic that also judges through frozen ImageNet features (after Sauer et al., 2021).

From a thousand pictures and minutes of training, a critic can't learn what a coat or a kerb looks like.
"""

import keras
import tensorflow as tf

from mmi_tf.networks.backbone import Chain, leaky_relu
from mmi_tf.networks.imagenet_features import imagenet_features

HEAD_FILTERS = 128


class PretrainedCritic(keras.Layer):
    """Lists the patch scores of `critic`, which still sees the latent, and of a head on each feature map."""

    def __init__(self, critic: keras.Layer, outputs: int, dtype: str) -> None:
        super().__init__(dtype=dtype)
        self.critic = critic
        self.heads = [
            Chain(
                [
                    keras.layers.Conv2D(HEAD_FILTERS, size, padding="same", dtype=dtype),
                    leaky_relu,
                    keras.layers.Conv2D(outputs, 3, padding="same", dtype=dtype),
                ],
                dtype,
            )
            for size in (3, 1)
        ]

    def call(self, x: tf.Tensor, z: tf.Tensor | None = None) -> tf.Tensor:
        fine, coarse = (
            head(features) for head, features in zip(self.heads, imagenet_features(x), strict=True)
        )
        # The coarse map has a quarter of the patches, and gets the same say.
        maps = [self.critic(x, z), fine, *[coarse] * 4]
        return tf.concat([tf.reshape(scores, [x.shape[0], -1, scores.shape[-1]]) for scores in maps], 1)
