"""Reads PNG and JPEG headers inside the graph. TensorFlow's decoders ignore the EXIF orientation."""

from collections.abc import Callable

import tensorflow as tf

ORIENTATION_TAG = 0x0112
START_OF_SCAN = 0xDA


def number(
    data: tf.Tensor, at: tf.Tensor | int, size: int, little_endian: tf.Tensor | bool = False
) -> tf.Tensor:
    """The unsigned integers of `size` bytes that start at `at`. Bytes past the end read as zeros."""
    at = tf.cast(at, tf.int64)
    length = tf.cast(tf.strings.length(data), tf.int64)
    text = tf.strings.substr(data, tf.minimum(at, length), tf.fill(tf.shape(at), tf.constant(size, tf.int64)))
    digits = tf.cast(tf.io.decode_raw(text, tf.uint8, fixed_length=size), tf.int64)
    places = [256**place for place in range(size)]
    weights = tf.where(little_endian, tf.constant(places, tf.int64), tf.constant(places[::-1], tf.int64))
    return tf.reduce_sum(digits * weights, -1)


def holds(data: tf.Tensor, at: tf.Tensor | int, text: bytes) -> tf.Tensor:
    return tf.equal(number(data, at, len(text)), int.from_bytes(text))


def jpeg_exif(data: tf.Tensor) -> tf.Tensor:
    """The EXIF block, or an empty string."""

    def is_exif(at: tf.Tensor) -> tf.Tensor:
        return holds(data, at, b"\xff\xe1") & holds(data, at + 4, b"Exif\0\0")

    def goes_on(at: tf.Tensor) -> tf.Tensor:
        return holds(data, at, b"\xff") & tf.not_equal(number(data, at + 1, 1), START_OF_SCAN) & ~is_exif(at)

    def following(at: tf.Tensor) -> tf.Tensor:
        is_filler = holds(data, at + 1, b"\xff")
        return tf.where(is_filler, at + 1, at + 2 + number(data, at + 2, 2))

    at = _walk(2, goes_on, following)
    return _part(data, is_exif(at), at + 10, number(data, at + 2, 2) - 8)


def png_chunk(data: tf.Tensor, name: bytes) -> tf.Tensor:
    """The content of the first chunk of that name, or an empty string."""
    length = tf.cast(tf.strings.length(data), tf.int64)
    at = _walk(
        8, lambda at: (at < length) & ~holds(data, at + 4, name), lambda at: at + 12 + number(data, at, 4)
    )
    return _part(data, holds(data, at + 4, name), at + 8, number(data, at, 4))


def orientation(exif: tf.Tensor) -> tf.Tensor:
    """The orientation in an EXIF block's first directory, 1 to 8, or 0 if it has none."""
    little = holds(exif, 0, b"II")
    directory = number(exif, 4, 4, little)
    # One entry more, which is masked below, so that a block without any needs no branch.
    count = number(exif, directory, 2, little)
    indices = tf.range(count + 1)
    entries = directory + 2 + 12 * indices
    is_long = tf.equal(number(exif, entries + 2, 2, little), 4)
    values = tf.where(is_long, number(exif, entries + 8, 4, little), number(exif, entries + 8, 2, little))
    is_it = tf.equal(number(exif, entries, 2, little), ORIENTATION_TAG) & (indices < count) & (values <= 8)
    return tf.cast(tf.reduce_max(values * tf.cast(is_it, tf.int64)), tf.int32)


def _walk(
    start: int, goes_on: Callable[[tf.Tensor], tf.Tensor], following: Callable[[tf.Tensor], tf.Tensor]
) -> tf.Tensor:
    return tf.while_loop(goes_on, lambda at: [following(at)], [tf.constant(start, tf.int64)])[0]


def _part(data: tf.Tensor, found: tf.Tensor, at: tf.Tensor, length: tf.Tensor) -> tf.Tensor:
    wanted = tf.cast(found, tf.int64)
    return tf.strings.substr(data, at * wanted, length * wanted)
