"""InceptionV3: torchvision's ImageNet weights, or TF-GAN's own SavedModel."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import safetensors.numpy
import tensorflow as tf

from mmi_tf.evaluation.extractors.extractor import Extractor, Network
from mmi_tf.evaluation.extractors.inception_v3 import InceptionV3
from mmi_tf.networks.pretrained import weights_file

REPOSITORY = "timm/inception_v3.tv_in1k"
SIZE = 299
BATCH_SIZE = 16


def pretrained_inception(max_images: int, bfloat16: bool = False) -> Extractor:
    """`bfloat16` moves the scores a little, so it is part of the name and of the cache's key."""
    path = weights_file(REPOSITORY)
    network = _on_any_image(
        InceptionV3(safetensors.numpy.load_file(path), "bfloat16" if bfloat16 else "float32")
    )
    note = ", bfloat16" * bfloat16
    return Extractor(
        f"InceptionV3 ({REPOSITORY}{note})", network, _digest([path]) + note, BATCH_SIZE, max_images
    )


def saved_inception(folder: str, max_images: int) -> Extractor:
    root = Path(folder).expanduser()
    model = tf.saved_model.load(str(root))

    def run(images: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        outputs = model(images)
        features, logits = (
            tf.reshape(outputs[key], [tf.shape(images)[0], -1]) for key in ("pool_3", "logits")
        )
        return features, logits

    network = _on_any_image(run)
    network(tf.zeros([1, SIZE, SIZE, 3]))  # Some other SavedModel fails here, not in the middle of scoring.
    files = sorted(path for path in root.rglob("*") if path.is_file())
    return Extractor("TF-GAN's Inception", network, _digest(files), BATCH_SIZE, max_images)


def _on_any_image(model: Callable[[tf.Tensor], tuple[tf.Tensor, tf.Tensor]]) -> Network:
    signature = [tf.TensorSpec([None, SIZE, SIZE, 3])]
    traced = tf.function(lambda images: model(images), input_signature=signature, autograph=False)

    def network(images: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        if images.shape[-1] != 3:
            images = tf.repeat(tf.reduce_mean(images, axis=-1, keepdims=True), 3, axis=-1)
        return traced(2 * tf.image.resize(images, (SIZE, SIZE), antialias=True) - 1)

    return network


def _digest(files: list[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
