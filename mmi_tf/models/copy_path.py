"""A gated path for the input's pixels, so that a decoder paints only what must change.

A narrow network spends most of a short run learning to redraw the background. Here the pixels pass beside
it, in float32, and its last output channel says how much of each to paint over.
"""

from typing import cast

import tensorflow as tf

from mmi_tf.kinds import Kind
from mmi_tf.kinds.image import ImageKind
from pipeline.colour import with_channels

GAIN = 2.0
"""Lets the gate and the paint reach their extremes while the last layer's weights are still small."""


def pixels_of(sample: tf.Tensor, source: Kind, channels: int) -> tf.Tensor:
    """On a scale that all domains share, so that a copied pixel keeps its colour."""
    return with_channels(cast(ImageKind, source).to_levels(sample), channels)


def paint_over(pixels: tf.Tensor, outputs: tf.Tensor, target: Kind) -> tf.Tensor:
    """The target's logits, from a decoder's `outputs`: its own logits first, and the gate's last."""
    channels = target.shape[-1]
    pixels = with_channels(pixels, channels)
    paint = pixels_of(target.activate(GAIN * outputs[..., :channels]), target, channels)
    cover = tf.sigmoid(GAIN * outputs[..., -1:])
    return cast(ImageKind, target).logits_of(pixels + cover * (paint - pixels))


def with_soft_gate(outputs: tf.Tensor) -> tf.Tensor:
    """A sharp gate learns to draw dots and marks in one colour. A blurred one leaves texture to the paint."""
    gate = outputs[..., -1:]
    for _ in range(2):
        gate = tf.nn.avg_pool2d(gate, 3, 1, "SAME")
    return tf.concat([outputs[..., :-1], gate], -1)
