"""Runs a network over a picture of any size in overlapping tiles, with memory for one row of them."""

import functools
from collections.abc import Callable

import numpy as np
import tensorflow as tf

from mmi_tf.kinds import Kind


def pad_to(pictures: tf.Tensor, height: tf.Tensor, width: tf.Tensor) -> tf.Tensor:
    """Extends the bottom and right by mirroring, however far: instance norm would notice a plain border."""
    for axis, wanted in ((1, height), (2, width)):
        side = tf.shape(pictures)[axis]
        position = tf.range(wanted) % (2 * side)
        pictures = tf.gather(pictures, tf.minimum(position, 2 * side - 1 - position), axis=axis)
    return pictures


def map_tiles(network: Callable[[tf.Tensor], tf.Tensor], pictures: tf.Tensor, target: Kind) -> tf.Tensor:
    """The raw `target` pictures, from `network`'s logits for raw tiles of the training size, blended."""
    outputs = tf.map_fn(
        lambda picture: _map_picture(network, picture, target),
        pictures,
        parallel_iterations=1,
        fn_output_signature=tf.as_dtype(target.domain.dtype),
    )
    return tf.ensure_shape(outputs, target.raw_spec.shape)


def _map_picture(network: Callable[[tf.Tensor], tf.Tensor], picture: tf.Tensor, target: Kind) -> tf.Tensor:
    tile_y, tile_x, channels = target.shape
    height, width = tf.unstack(tf.shape(picture)[:2])
    overlap_y, overlap_x = tile_y // 4, tile_x // 4
    hop_y, hop_x = tile_y - overlap_y, tile_x - overlap_x
    bands = tf.maximum((height - overlap_y + hop_y - 1) // hop_y, 1)
    columns = tf.maximum((width - overlap_x + hop_x - 1) // hop_x, 1)
    padded = pad_to(picture[None], bands * hop_y + overlap_y, columns * hop_x + overlap_x)

    def add_band(band: tf.Tensor, overlap: tf.Tensor, rows: tf.TensorArray) -> tuple:
        strip = padded[:, band * hop_y : band * hop_y + tile_y]
        tiles = tf.image.extract_patches(strip, [1, tile_y, tile_x, 1], [1, 1, hop_x, 1], [1] * 4, "VALID")
        logits = network(tf.reshape(tiles, [-1, tile_y, tile_x, picture.shape[-1]]))
        finished, overlap = _blender(target, hop_y, hop_x)(logits, overlap, band + 1 < bands)
        return band + 1, overlap, rows.write(band, finished)

    rows = tf.TensorArray(target.domain.dtype, bands, infer_shape=False)
    _, _, rows = tf.while_loop(
        lambda band, *_: band < bands,
        add_band,
        (0, tf.zeros([overlap_y, width, channels + 1]), rows),
        shape_invariants=(tf.TensorShape([]), tf.TensorShape([None] * 3), tf.TensorShape(None)),
        parallel_iterations=1,
    )
    return rows.concat()[:height]


@functools.lru_cache(maxsize=64)
def _blender(target: Kind, hop_y: int, hop_x: int) -> Callable[..., tuple[tf.Tensor, tf.Tensor]]:
    """Traced once for each target, or an export would hold it for every pair."""
    tile_y, tile_x, channels = target.shape
    window = np.outer(_fade(tile_y, tile_y - hop_y), _fade(tile_x, tile_x - hop_x))[..., None]

    def blend(logits: tf.Tensor, overlap: tf.Tensor, goes_on: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """A row of tiles as finished raw rows, and the sums that the next row of tiles adds to."""
        weighted = (
            tf.concat([logits, tf.ones_like(logits[..., :1])], -1) * window
        )  # weights in a last channel
        joined = tf.signal.overlap_and_add(tf.transpose(weighted, [1, 3, 0, 2]), hop_x)
        sums = tf.transpose(joined, [0, 2, 1])[:, : tf.shape(overlap)[1]]
        sums += tf.pad(overlap, [(0, hop_y), (0, 0), (0, 0)])
        final = sums[: tf.where(goes_on, hop_y, tile_y)]
        return target.unscale(final[..., :-1] / final[..., -1:]), sums[hop_y:]

    specs = (
        tf.TensorSpec([None, tile_y, tile_x, channels]),
        tf.TensorSpec([None] * 3),
        tf.TensorSpec([], tf.bool),
    )
    return tf.function(blend, input_signature=specs, autograph=False)


def _fade(side: int, overlap: int) -> np.ndarray:
    """A tile's weight along one axis."""
    to_edge = np.minimum(np.arange(side) + 1, side - np.arange(side))
    return np.minimum(to_edge / (overlap + 1), 1).astype(np.float32)
