"""PNG and JPEG files inside the graph: the picture that `translate` sees, or a refusal with the reason."""

import tensorflow as tf

from mmi_tf.serving import image_headers as headers
from pipeline.codecs.picture_files import MAX_PIXELS
from pipeline.colour import LUMA

AS_TENSOR = "Decode it and send it as a tensor."


def _refuse_unless(allowed: tf.Tensor, reason: str, data: tf.Tensor) -> tf.Tensor:
    """`data`, available only once the check has passed."""
    with tf.control_dependencies([tf.debugging.Assert(allowed, [reason])]):
        return tf.identity(data)


def decode(data: tf.Tensor) -> tf.Tensor:
    """One file as upright RGB."""
    is_jpeg = headers.holds(data, 0, b"\xff\xd8\xff")
    known = is_jpeg | headers.holds(data, 0, b"\x89PNG")
    data = _refuse_unless(known, f"The image is neither PNG nor JPEG. {AS_TENSOR}", data)
    picture, exif = tf.cond(is_jpeg, lambda: _decode_jpeg(data), lambda: _decode_png(data))
    orientation = headers.orientation(exif)
    elsewhere = r'\C*(tiff:Orientation(="|>)[2-8]|Raw profile type exif)\C*'
    is_known = tf.cond(orientation > 0, lambda: True, lambda: ~tf.strings.regex_full_match(data, elsewhere))
    picture = _refuse_unless(
        is_known, f"The image's orientation is stored outside EXIF. {AS_TENSOR}", picture
    )
    return tf.ensure_shape(_upright(picture, orientation), [None, None, 3])


def in_channels(picture: tf.Tensor, channels: int) -> tf.Tensor:
    if channels == 3:
        return picture
    luma = tf.reduce_sum(tf.cast(picture, tf.float32) * LUMA, -1, keepdims=True)
    return tf.cast(tf.round(luma), tf.uint8)


def encode(picture: tf.Tensor) -> tf.Tensor:
    return tf.io.encode_png(picture, compression=1)


def _decode_jpeg(data: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    height, width, channels = tf.unstack(tf.io.extract_jpeg_shape(data, tf.int64), 3)
    data = _within_limit(data, height, width)
    data = _refuse_unless(channels < 4, f"The JPEG is in CMYK. {AS_TENSOR}", data)
    return tf.io.decode_jpeg(data, 3, dct_method="INTEGER_ACCURATE"), headers.jpeg_exif(data)


def _decode_png(data: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    data = _within_limit(data, headers.number(data, 20, 4), headers.number(data, 16, 4))
    depth, colour_type = headers.number(data, 24, 1), headers.number(data, 25, 1)
    data = _refuse_unless(depth <= 8, f"The PNG has 16 bits a channel. {AS_TENSOR}", data)
    has_alpha = (colour_type >= 4) | tf.not_equal(headers.png_chunk(data, b"tRNS"), b"")
    # Asked for an alpha that a file of under 8 bits lacks, TensorFlow makes it nearly transparent.
    picture = tf.cond(
        has_alpha, lambda: _on_white(tf.io.decode_png(data, 4)), lambda: tf.io.decode_png(data, 3)
    )
    return picture, headers.png_chunk(data, b"eXIf")


def _on_white(picture: tf.Tensor) -> tf.Tensor:
    colour, alpha = tf.split(tf.cast(picture, tf.float32), [3, 1], -1)
    return tf.cast(tf.round(colour * (alpha / 255) + 255 - alpha), tf.uint8)


def _within_limit(data: tf.Tensor, height: tf.Tensor, width: tf.Tensor) -> tf.Tensor:
    pixels = tf.cast(height, tf.float64) * tf.cast(width, tf.float64)
    return _refuse_unless(pixels <= MAX_PIXELS, f"The image has more than {MAX_PIXELS:,} pixels.", data)


def _upright(picture: tf.Tensor, orientation: tf.Tensor) -> tf.Tensor:
    picture = tf.transpose(picture, tf.where(orientation >= 5, [1, 0, 2], [0, 1, 2]))
    flips_rows = tf.reduce_any(tf.equal(orientation, [3, 4, 7, 8]))
    flips_columns = tf.reduce_any(tf.equal(orientation, [2, 3, 6, 7]))
    return tf.reverse(picture, tf.where([flips_rows, flips_columns])[:, 0])
