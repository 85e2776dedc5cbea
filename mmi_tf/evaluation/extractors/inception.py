"""InceptionV3: torchvision's ImageNet weights in Keras, or TF-GAN's own SavedModel."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import huggingface_hub
import keras
import numpy as np
import safetensors.numpy
import tensorflow as tf

from mmi_tf.evaluation.extractors.extractor import Extractor, Network

REPOSITORY = "timm/inception_v3.tv_in1k"
SIZE = 299
BATCH_SIZE = 8


def pretrained_inception(max_images: int) -> Extractor:
    path = Path(huggingface_hub.hf_hub_download(REPOSITORY, "model.safetensors"))
    model = torchvision_inception(safetensors.numpy.load_file(path))
    return Extractor(
        f"InceptionV3 ({REPOSITORY})", _on_any_image(model), _digest([path]), BATCH_SIZE, max_images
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


def torchvision_inception(weights: dict[str, np.ndarray]) -> keras.Model:
    """Maps 299 px images in [-1, 1] to pooled features and logits."""
    template = keras.applications.InceptionV3(weights=None, classifier_activation=None)
    template = keras.Model(template.input, (template.get_layer("avg_pool").output, template.output))
    model = keras.models.clone_model(template, clone_function=_as_in_torchvision)

    # Keras creates each block's 5x5 branch second. But for that, its order is the alphabet's.
    units = sorted(
        (key.removesuffix(".conv.weight") for key in weights if key.endswith(".conv.weight")),
        key=lambda unit: unit.replace("branch5x5", "branch2"),
    )
    convolutions = _in_creation_order(model, keras.layers.Conv2D)
    norms = _in_creation_order(model, keras.layers.BatchNormalization)
    units = [unit for unit in units if not unit.startswith("AuxLogits")]
    for unit, convolution, norm in zip(units, convolutions, norms, strict=True):
        convolution.set_weights([weights[f"{unit}.conv.weight"].transpose(2, 3, 1, 0)])
        parts = ("weight", "bias", "running_mean", "running_var")
        norm.set_weights([weights[f"{unit}.bn.{part}"] for part in parts])
    model.get_layer("predictions").set_weights([weights["fc.weight"].T, weights["fc.bias"]])
    return model


def _as_in_torchvision(layer: keras.Layer) -> keras.Layer:
    config = {**layer.get_config(), "dtype": "float32"}
    if isinstance(layer, keras.layers.AveragePooling2D):
        # PyTorch counts the padding in the average, and TensorFlow's "same" does not.
        pool = keras.layers.AveragePooling2D.from_config({**config, "padding": "valid"})
        return keras.Sequential([keras.layers.ZeroPadding2D(1, dtype="float32"), pool], name=layer.name)
    if isinstance(layer, keras.layers.BatchNormalization):
        config["scale"] = True
    return type(layer).from_config(config)


def _in_creation_order(model: keras.Model, layer_type: type) -> list[keras.Layer]:
    """Keras numbers the layers that it names: conv2d, conv2d_1, ... conv2d_10."""
    layers = [layer for layer in model.layers if isinstance(layer, layer_type)]
    return sorted(layers, key=lambda layer: (len(layer.name), layer.name))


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
