import io
import struct
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from pipeline.codecs import codec_for
from pipeline.codecs.picture_files import PictureFile, decode_colours
from pipeline.errors import UserError
from pipeline.manifest import Domain
from pipeline.plan import training_sizes

IMAGES, LABEL_MAPS = codec_for("image"), codec_for("label_map")


def saved(image, format="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def tiff(array, **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, array, **options)
    return buffer.getvalue()


def domain(channels=3, dtype="uint8", kind="image", **fields):
    return Domain(name="d", kind=kind, shape=(8, 8, channels), dtype=dtype, counts={}, **fields)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied(noise, format, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    data = saved(Image.fromarray(noise(6, 9, 3)), format, exif=exif)
    shown = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    np.testing.assert_array_equal(decode_colours(data), shown)


@pytest.mark.parametrize("format", ["PNG", "TIFF", "WEBP"])
def test_transparency_is_laid_on_white(format):
    image = Image.fromarray(np.array([[[9, 9, 9, 0], [0, 100, 200, 255], [0, 0, 0, 128]]], np.uint8))
    expected = [[[255, 255, 255], [0, 100, 200], [127, 127, 127]]]
    assert decode_colours(saved(image, format, lossless=True)).tolist() == expected


@pytest.mark.parametrize("mode, format", [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "GIF"), ("P", "TIFF")])
def test_other_colour_models_become_rgb(mode, format):
    data = saved(Image.new("RGB", (8, 8), (204, 51, 0)).convert(mode), format)
    np.testing.assert_allclose(decode_colours(data)[0, 0], (204, 51, 0), atol=3)


def test_heic_from_a_phone():
    buffer = io.BytesIO()
    pillow_heif.from_pillow(Image.new("RGB", (64, 32), (200, 40, 90))).save(buffer, quality=95)
    pixels = decode_colours(buffer.getvalue())
    assert pixels.shape == (32, 64, 3)
    np.testing.assert_allclose(pixels[9, 9], (200, 40, 90), atol=4)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4, 7])
def test_every_depth_and_channel_survives_a_round_trip(noise, channels, dtype):
    pixels, own = noise(9, 11, channels, top=4096, dtype=dtype), domain(channels, dtype)
    data, extension = IMAGES.encode(pixels, own)
    assert extension == (".png" if channels in (1, 3) and dtype != "float32" else ".tif")
    np.testing.assert_array_equal(IMAGES.decode(data, own), pixels, strict=True)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("channels", [2, 3, 4, 5])
@pytest.mark.parametrize("channels_first", [False, True])
def test_measured_channels_and_pages_are_all_kept(noise, channels, channels_first):
    pixels = noise(10, 12, channels, top=4096, dtype=np.uint16)
    data = tiff(np.moveaxis(pixels, 2, 0) if channels_first else pixels)
    np.testing.assert_array_equal(decode_colours(data), pixels, strict=True)


def test_sixteen_bits_are_scaled_for_an_eight_bit_domain():
    data = imagecodecs.png_encode(np.array([[0, 257 * 100, 65535]], np.uint16))
    assert IMAGES.decode(data, domain()).tolist() == [[[0] * 3, [100] * 3, [255] * 3]]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_unreadable_files_give_their_reason(noise):
    jpeg = saved(Image.fromarray(noise(64, 64, 3)), "JPEG")
    png = saved(Image.new("L", (1, 1)))
    header = b"IHDR" + struct.pack(">II", 11_000, 11_000) + png[24:29]
    huge = png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    cases = {
        b"<html>": "not a picture",
        jpeg[:-500]: "damaged",
        huge: "100 megapixels",
        tiff(noise(5, 8, 8)): "5 channels",
    }
    for data, reason in cases.items():
        with pytest.raises(UserError, match=reason):
            IMAGES.decode(data, domain())


def test_label_maps_keep_their_classes_and_palette():
    own = domain(1, kind="label_map", class_values=(0, 7), palette=((1, 2, 3), (200, 0, 0)))
    classes = np.array([[[0], [7]]], np.uint8)
    data, _ = LABEL_MAPS.encode(classes, own)
    np.testing.assert_array_equal(LABEL_MAPS.decode(data, own), classes)
    assert decode_colours(data).tolist() == [[[1, 2, 3], [200, 0, 0]]]
    assert set(LABEL_MAPS.resize(classes, (5, 9)).ravel()) == {0, 7}
    with pytest.raises(UserError, match="class 3"):
        LABEL_MAPS.decode(saved(Image.new("L", (2, 2), 3)), own)


@pytest.mark.parametrize("orientation", [1, 6])
def test_preprocessing_resizes_a_jpeg_as_translation_does(noise, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    data = saved(Image.fromarray(noise(12, 12, 3)).resize((301, 507)), "JPEG", exif=exif)
    [[sample]] = IMAGES.load([PictureFile(data)], [domain()])
    translated = IMAGES.resize(IMAGES.decode(data, domain()), (8, 8))
    np.testing.assert_array_equal(sample.values, translated)


def test_default_sizes():
    assert training_sizes({"a": (192, 256), "b": (50, 50)}, None) == {"a": (96, 128), "b": (96, 128)}
    assert training_sizes({"a": (28, 28), "b": (8, 8)}, None) == {"a": (28, 28), "b": (8, 8)}
    assert len(set(training_sizes({"a": (64, 64), "b": (63, 66)}, None).values())) == 1


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 9000), st.integers(1, 9000))
def test_a_default_size_is_small_and_keeps_the_aspect(height, width):
    size = training_sizes({"a": (height, width)}, None)["a"]
    if max(height, width) <= 128:
        assert size == (height, width)
    else:
        assert max(size) == 128 and size[0] % 8 == size[1] % 8 == 0
        assert abs(min(size) - 128 * min(height, width) / max(height, width)) <= (4 if min(size) > 8 else 8)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(*[st.integers(1, 40)] * 4, st.integers(1, 5), st.sampled_from(["uint8", "uint16", "float32"]))
def test_resizing_keeps_depth_and_flat_colour(height, width, new_height, new_width, channels, dtype):
    colour = np.arange(100, 100 + channels).astype(dtype)
    resized = IMAGES.resize(np.tile(colour, (height, width, 1)), (new_height, new_width))
    np.testing.assert_allclose(resized, np.tile(colour, (new_height, new_width, 1)), rtol=1e-6, strict=True)
