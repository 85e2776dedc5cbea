"""A small classifier, trained on a domain's own labels."""

import keras
import numpy as np
import tensorflow as tf

from mmi_tf.evaluation.cache import cached_arrays
from mmi_tf.evaluation.extractors.extractor import Extractor, digest
from mmi_tf.evaluation.units import unit_pixels
from pipeline.manifest import Domain
from pipeline.record_format import NO_LABEL
from pipeline.records import Records

# Raise this with any change to the network or its training, so that cached weights are not reused.
RECIPE = 1
LARGEST_SIDE = 32
MOST_TRAINING_VALUES = 50_000_000
BATCH_SIZE = 64
EPOCHS = 12
FEWEST_STEPS, MOST_STEPS = 100, 2000
LARGEST_SHIFT = 2


def train_classifier(records: Records, domain: Domain) -> Extractor:
    """Learns from the training split alone, with a fixed seed: every run on these records has one judge."""
    height, width, channels = domain.shape
    size = (min(height, LARGEST_SIDE), min(width, LARGEST_SIDE))
    model = _build((*size, channels), domain.label_count)

    def resized(images: tf.Tensor) -> tf.Tensor:
        return images if images.shape[1:3] == size else tf.image.resize(images, size, antialias=True)

    def trained_weights() -> list[np.ndarray]:
        labels = records.labels(domain.name, "train")
        assert labels is not None
        rows = np.flatnonzero(labels != NO_LABEL)[: MOST_TRAINING_VALUES // (height * width * channels)]
        images = resized(tf.constant(unit_pixels(records.read(domain.name, "train", rows), domain)))
        _fit(model, images, tf.constant(labels[rows], tf.int32))
        return model.get_weights()

    name = f"classifier-{RECIPE}-{records.manifest.domains.index(domain)}"
    weights = cached_arrays(records.manifest.fingerprint, name, trained_weights)
    model.set_weights(weights)
    return Extractor(
        name=f"a classifier trained on {domain.name}",
        network=lambda images: model(resized(images)),
        weights_id=digest(weights),
        batch_size=256,
        class_count=domain.label_count,
    )


def _build(shape: tuple[int, ...], class_count: int) -> keras.Model:
    def options(seed: int) -> dict[str, object]:
        # Training may have left a mixed precision policy in force.
        return {"kernel_initializer": keras.initializers.GlorotUniform(seed), "dtype": "float32"}

    images = keras.Input(shape)
    x = keras.layers.Conv2D(24, 5, strides=2, padding="same", activation="relu", **options(1))(images)
    x = keras.layers.Conv2D(48, 3, strides=2, padding="same", activation="relu", **options(2))(x)
    x = keras.layers.Flatten(dtype="float32")(x)
    features = keras.layers.Dense(128, activation="relu", **options(3))(x)
    return keras.Model(images, (features, keras.layers.Dense(class_count, **options(4))(features)))


def _fit(model: keras.Model, images: tf.Tensor, labels: tf.Tensor) -> None:
    steps = int(np.clip(EPOCHS * len(images) // BATCH_SIZE, FEWEST_STEPS, MOST_STEPS))
    optimizer = keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(5e-3, steps))
    optimizer.build(model.trainable_variables)
    margin = min(LARGEST_SHIFT, min(images.shape[1:3]) // 14)

    @tf.function(autograph=False)
    def step(batch: tf.Tensor, classes: tf.Tensor, shift: tf.Tensor) -> None:
        with tf.GradientTape() as tape:
            _, logits = model(tf.roll(batch, shift, axis=(1, 2)))
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(classes, logits))
        optimizer.apply(tape.gradient(loss, model.trainable_variables))

    random = np.random.default_rng(0)
    for rows in random.integers(len(images), size=(steps, BATCH_SIZE)):
        shift = random.integers(-margin, margin + 1, size=2)
        step(tf.gather(images, rows), tf.gather(labels, rows), tf.constant(shift))
