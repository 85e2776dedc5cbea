"""The bytes route shows the picture that `translate` does, or refuses with the reason."""

import io
import struct

import imagecodecs
import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from mmi_tf.serving import image_bytes
from pipeline.codecs import codec_for
from tests.serving.session_loader import Servable
from tests.support import image_domain

CODEC = codec_for("image")
PIXELS = np.random.default_rng(0).integers(256, size=(26, 35, 4), dtype=np.uint8)
RGB = Image.fromarray(PIXELS[..., :3])
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description tiff:Orientation="6"/></x:xmpmeta>'

decode = tf.function(image_bytes.decode, input_signature=[tf.TensorSpec([], tf.string)], autograph=False)


def saved(image, file_format="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, file_format, **options)
    return buffer.getvalue()


def exif(orientation, endian="<"):
    tags = Image.Exif()
    tags.endian = endian
    tags.update({0x010F: "maker", 0x0112: orientation})
    return tags.tobytes()


def huge_png():
    data = saved(RGB)
    return data[:16] + struct.pack(">II", 20_000, 20_000) + data[24:]


READABLE = {
    **{f"jpeg {n}{end}": saved(RGB, "JPEG", exif=exif(n, end)) for n in range(10) for end in "<>"},
    **{f"png {n}": saved(RGB, exif=exif(n)) for n in (3, 6)},
    "progressive": saved(RGB, "JPEG", progressive=True),
    "grey jpeg": saved(RGB.convert("L"), "JPEG"),
    "xmp beside exif": saved(RGB, "JPEG", xmp=XMP, exif=exif(8)),
    "cut exif": saved(RGB, "JPEG", exif=exif(6)[:12]),
    "alpha": saved(Image.fromarray(PIXELS)),
    "grey alpha": saved(Image.fromarray(PIXELS[..., :2])),
    "one bit": saved(RGB.convert("1")),
    "small palette": saved(RGB.quantize(4), bits=2),
    "small clear palette": saved(RGB.quantize(4), bits=2, transparency=1),
    "clear palette": saved(RGB.quantize(200), transparency=bytes(range(200))),
    "clear colour": saved(RGB, transparency=tuple(PIXELS[0, 0, :3].tolist())),
    "clear grey": saved(RGB.convert("L"), transparency=100),
    "clear bit": saved(RGB.convert("1"), transparency=0),
}
REFUSED = {
    "neither PNG nor JPEG": saved(RGB, "WEBP"),
    "neither": b"",
    "CMYK": saved(RGB.convert("CMYK"), "JPEG"),
    "16 bits": bytes(imagecodecs.png_encode(PIXELS[..., :3].astype(np.uint16))),
    "outside EXIF": saved(RGB, "JPEG", xmp=XMP),
    "more than 100,000,000 pixels": huge_png(),
    "jpeg::Uncompress failed": saved(RGB, "JPEG")[:-200],
}


@pytest.mark.filterwarnings("ignore:.*EXIF")
@pytest.mark.parametrize("name", READABLE)
def test_a_file_decodes_as_in_translate(name):
    for channels in (1, 3):
        expected = CODEC.decode(READABLE[name], image_domain("any", (8, 8, channels)))
        actual = image_bytes.in_channels(decode(READABLE[name]), channels).numpy()
        np.testing.assert_allclose(actual.astype(int), expected, atol=1)


@pytest.mark.parametrize("reason", REFUSED)
def test_other_files_are_refused_with_the_reason(reason):
    with pytest.raises(tf.errors.InvalidArgumentError, match=reason):
        decode(REFUSED[reason])


@pytest.mark.parametrize(
    ("name", "source", "target"),
    [
        ("resize", "colour", "grey"),
        ("resize", "grey", "colour"),
        ("crop", "colour", "grey"),
        ("mixed", "photo", "labels"),
    ],
)
def test_a_batch_of_unlike_files_gives_the_pictures_of_translate(exported, name, source, target):
    model, folder = exported(name)
    servable, signature = Servable(folder), f"{source}_to_{target}_bytes"
    files = [READABLE["jpeg 6>"], READABLE["alpha"], saved(RGB.resize((24, 24)))]
    replies = servable.run(signature, {"image_bytes": files})["image_bytes"]
    for file, reply in zip(files, replies, strict=True):
        [expected] = model.translate(CODEC.decode(file, model.domains[source])[None], source, target)
        np.testing.assert_allclose(CODEC.open(reply).values.astype(int), expected, atol=2)
    with pytest.raises(tf.errors.InvalidArgumentError, match="CMYK"):
        servable.run(signature, {"image_bytes": [REFUSED["CMYK"]]})
