"""Records as a tf.data stream in which a step's batch depends on the seed and the step alone."""

import dataclasses
import functools
import math

import numpy as np
import scipy.ndimage
import tensorflow as tf

from mmi_tf.config import Config, picked
from mmi_tf.models.adversarial import Batch
from pipeline.manifest import Domain
from pipeline.records import Records

CHUNK_BYTES = 4 * 2**20
MAX_CHUNK_STEPS = 200
MINED_FINAL_TRUST = 0.3
ZOOMED_SHARE = 0.5
"""Resampling blurs. If every tuple were blurred, an encoder would learn nothing about sharp sketches."""
SMALLEST_WINDOW = 0.55
"""With `train.zoom_pairs`, as a share of each side."""


@dataclasses.dataclass(frozen=True)
class Pairing:
    """Tuples as [tuples, domains] rows of the training split, with -1 for an absent domain."""

    known: np.ndarray
    mined: np.ndarray


class Shuffler:
    """An endless order over `count` items, shuffled anew for each epoch, that can be entered anywhere."""

    def __init__(self, count: int, *key: int) -> None:
        self.count = count
        self._epoch = functools.lru_cache(maxsize=2)(
            lambda epoch: np.random.default_rng([*key, epoch]).permutation(count)
        )

    def take(self, first: int, length: int) -> np.ndarray:
        epochs = range(first // self.count, (first + length - 1) // self.count + 1)
        base = first - epochs[0] * self.count
        pieces = [
            self._epoch(epoch)[max(base - n * self.count, 0) : base + length - n * self.count]
            for n, epoch in enumerate(epochs)
        ]
        return np.concatenate(pieces)


def training_shape(domain: Domain, config: Config, size_multiple: int) -> tuple[int, ...]:
    """The shape that the networks train on: the domain's, less the margin that random crops move in."""
    if len(domain.shape) == 1:
        return domain.shape
    share = 7 / 8 if config.train.crop_and_flip and domain.fit == "resize" else 1
    return (
        *(int(side * share) // size_multiple * size_multiple for side in domain.shape[:2]),
        domain.shape[2],
    )


def zoomed(picture: np.ndarray, view: np.ndarray, shape: tuple[int, ...], blends: bool) -> np.ndarray:
    """A window of `picture`, resampled to `shape`. `view` is as in `BatchReader._read`."""
    window = (SMALLEST_WINDOW + (1 - SMALLEST_WINDOW) * view[4:]) * picture.shape[:2]
    stride = window / shape[:2]
    first_centre = view[:2] * (picture.shape[:2] - window) + (stride - 1) / 2
    return scipy.ndimage.affine_transform(
        picture, np.diag([*stride, 1]), [*first_centre, 0], shape, order=int(blends), mode="nearest"
    )


class BatchReader:
    """Reads several steps at a time, so that Python's overhead is not paid for each."""

    def __init__(self, records: Records, pairing: Pairing, config: Config, size_multiple: int) -> None:
        self.records = records
        self.config = config
        self.batch_size: int = picked(config.train.batch_size)
        self.domains = records.manifest.domains
        self.shapes = [training_shape(domain, config, size_multiple) for domain in self.domains]
        seed = config.train.seed
        self.singles = [Shuffler(d.counts["train"], seed, 0, i) for i, d in enumerate(self.domains)]
        self.tuple_sets = [
            (tuples, Shuffler(len(tuples), seed, 1, is_mined), is_mined)
            for is_mined, tuples in enumerate([pairing.known, pairing.mined])
            if len(tuples)
        ]
        step_bytes = self.batch_size * sum(
            math.prod(d.shape) * np.dtype(d.dtype).itemsize for d in self.domains
        )
        self.chunk_steps = min(max(CHUNK_BYTES // step_bytes, 1), MAX_CHUNK_STEPS)
        self.failure: Exception | None = None
        """What stopped the reading. tf.data passes on only its text."""

    def dataset(
        self, start: int, stop: int, context: tf.distribute.InputContext, planned: int | None = None
    ) -> tf.data.Dataset:
        """This worker's replicas' batches, in turn, for steps `start` up to `stop`. Trust in mined tuples
        fades until then, or until step `planned`.
        """
        rows = context.get_per_replica_batch_size(self.batch_size)
        local_rows = self.batch_size // context.num_input_pipelines
        local = slice(context.input_pipeline_id * local_rows, (context.input_pipeline_id + 1) * local_rows)
        structure = self._structure(rows)
        specs = tf.nest.flatten(structure)

        def read(chunk: int) -> list[np.ndarray]:
            try:
                arrays = tf.nest.flatten(self.read_chunk(chunk, local, planned or stop))
            except Exception as error:
                self.failure = error
                raise StopIteration from None  # tf.data ends the stream, and logs no traceback
            return [array.reshape(-1, *spec.shape) for array, spec in zip(arrays, specs, strict=True)]

        def load(chunk: tf.Tensor) -> Batch:
            tensors = tf.numpy_function(read, [chunk], [spec.dtype for spec in specs])
            shaped = [tf.ensure_shape(t, [None, *spec.shape]) for t, spec in zip(tensors, specs, strict=True)]
            return tf.nest.pack_sequence_as(structure, shaped)

        replicas = local_rows // rows
        chunks = tf.data.Dataset.range(start // self.chunk_steps, math.ceil(stop / self.chunk_steps))
        batches = chunks.map(load).prefetch(2).unbatch()
        return batches.skip(start % self.chunk_steps * replicas).take((stop - start) * replicas)

    def read_chunk(self, chunk: int, local: slice, total_steps: int) -> Batch:
        """Columns `local` of the global batches of one chunk of steps, with the steps laid end to end."""
        length = self.chunk_steps * self.batch_size
        random = np.random.default_rng([self.config.train.seed, 2, chunk])

        def mine(values: np.ndarray) -> np.ndarray:
            by_step = values.reshape(self.chunk_steps, self.batch_size, *values.shape[1:])
            return by_step[:, local].reshape(-1, *values.shape[1:])

        singles = tuple(
            self._read(i, mine(order.take(chunk * length, length)), mine(random.random((length, 3))))
            for i, order in enumerate(self.singles)
        )
        if not self.tuple_sets:
            return Batch(singles)
        tuples, is_mined = map(mine, self._draw_tuples(chunk * length, length))
        views = mine(random.random((length, 3)))  # shared, so that partners get the same crop and flip
        if self.config.train.zoom_pairs and self.config.train.crop_and_flip:
            views = np.c_[views, mine(random.random((length, 3)))]
        steps = mine(chunk * self.chunk_steps + np.arange(length) // self.batch_size)
        trust = 1 - is_mined * (1 - MINED_FINAL_TRUST) * np.minimum(steps, total_steps) / total_steps
        # An absent domain's place is filled with its first row, which the loss gives no weight.
        partners = tuple(self._read(i, np.maximum(rows, 0), views) for i, rows in enumerate(tuples.T))
        return Batch(singles, partners, (tuples >= 0).astype(np.float32), trust.astype(np.float32))

    def _draw_tuples(self, first: int, length: int) -> tuple[np.ndarray, np.ndarray]:
        """Known and mined tuples take turns, so that a few known ones are not lost among many mined."""
        tuples = np.empty((length, len(self.domains)), np.int64)
        is_mined = np.empty(length)
        for turn, (candidates, order, mined) in enumerate(self.tuple_sets):
            places = np.flatnonzero((first + np.arange(length)) % len(self.tuple_sets) == turn)
            if len(places):
                tuples[places] = candidates[
                    order.take((first + places[0]) // len(self.tuple_sets), len(places))
                ]
                is_mined[places] = mined
        return tuples, is_mined

    def _read(self, index: int, rows: np.ndarray, views: np.ndarray) -> np.ndarray:
        """`views` is numbers in [0, 1) for each row: the crop's top and left, and whether to flip. With
        `train.zoom_pairs`, also whether to zoom, and the window's height and width.
        """
        domain, shape = self.domains[index], self.shapes[index]
        if domain.fit == "crop" and len(shape) == 3:
            examples = self.records.read(domain.name, "train", rows, views[:, :2])
        else:
            examples = self.records.read(domain.name, "train", rows)
        if shape == domain.shape and not self.config.train.crop_and_flip:
            return examples
        corners = (views[:, :2] * (np.subtract(domain.shape[:2], shape[:2]) + 1)).astype(int)
        flips = (views[:, 2] < 0.5) & bool(self.config.train.crop_and_flip)
        crops = [
            zoomed(x, view, shape, blends=domain.kind == "image")
            if len(view) > 3 and view[3] < ZOOMED_SHARE
            else x[top : top + shape[0], left : left + shape[1]]
            for x, view, (top, left) in zip(examples, views, corners, strict=True)
        ]
        return np.stack([crop[:, ::-1] if flip else crop for crop, flip in zip(crops, flips, strict=True)])

    def _structure(self, rows: int) -> Batch:
        examples = tuple(
            tf.TensorSpec([rows, *shape], domain.dtype)
            for domain, shape in zip(self.domains, self.shapes, strict=True)
        )
        if not self.tuple_sets:
            return Batch(examples)
        present = tf.TensorSpec([rows, len(self.domains)], tf.float32)
        return Batch(examples, examples, present, tf.TensorSpec([rows], tf.float32))
