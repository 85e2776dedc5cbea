"""Runs a network over images, once for each distinct image."""

import dataclasses
import hashlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from mmi_tf.evaluation.cache import cached_arrays
from mmi_tf.hardware import map_batches

Network = Callable[[tf.Tensor], tuple[tf.Tensor, tf.Tensor]]
"""Takes images in which black is 0 and white is 1, and returns features and logits."""


class Activations(NamedTuple):
    features: np.ndarray
    logits: np.ndarray


@dataclasses.dataclass
class Extractor:
    name: str
    network: Network
    weights_id: str
    """Changes whenever the network does, and so keys the cache."""
    batch_size: int
    max_images: int | None = None
    """Set for a network that is too slow to see every image."""
    class_count: int = 0
    """Set where the logits are those of the data's own labels."""
    _seen: dict[bytes, tuple[np.ndarray, np.ndarray]] = dataclasses.field(default_factory=dict)

    def __call__(self, images: np.ndarray) -> Activations:
        """Remembering each image makes the rivals free: a copy is a real image, and the mean is one image."""
        keys = self._keys(images)
        unseen = list({key: row for row, key in enumerate(keys) if key not in self._seen}.values())
        batches = [
            unseen[start : start + self.batch_size] for start in range(0, len(unseen), self.batch_size)
        ]
        results = map_batches(lambda rows: self.network(tf.constant(images[rows], tf.float32)), batches)
        for rows, outputs in zip(batches, results, strict=True):
            self._remember([keys[row] for row in rows], *map(np.asarray, outputs))
        return Activations(*map(np.stack, zip(*(self._seen[key] for key in keys), strict=True)))

    def of_real(self, images: np.ndarray, fingerprint: str) -> Activations:
        """The same, kept in the cache for later runs on these records."""
        keys = self._keys(images)
        name = hashlib.sha256(b"".join([self.weights_id.encode(), *keys])).hexdigest()
        activations = Activations(*cached_arrays(fingerprint, f"features-{name}", lambda: self(images)))
        self._remember(keys, *activations)
        return activations

    def _keys(self, images: np.ndarray) -> list[bytes]:
        shape = str(images.shape[1:]).encode()
        return [hashlib.sha256(shape + image.tobytes()).digest() for image in images[: self.max_images]]

    def _remember(self, keys: list[bytes], features: np.ndarray, logits: np.ndarray) -> None:
        self._seen.update(zip(keys, zip(features, logits, strict=True), strict=True))


def digest(arrays: list[np.ndarray]) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
