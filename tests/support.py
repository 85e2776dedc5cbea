"""Small domains, records and runs for tests."""

import numpy as np

from mmi_tf import defaults, storage
from mmi_tf.config import load_config
from mmi_tf.run_folder import RunFolder, RunState
from pipeline import backend
from pipeline.manifest import Domain, Manifest

COUNTS = {"train": 32, "validation": 0, "test": 8}
TINY = ("model.filters=4", "model.width=16", "model.latent_size=6", "model.blocks=1")


def image_domain(name, shape=(12, 12, 1), dtype="uint8", **fields):
    white = np.iinfo(dtype).max
    statistics = {
        "value_range": (0, white),
        "mean": (white / 2,) * shape[-1],
        "std": (white / 4,) * shape[-1],
    }
    return Domain(
        name=name, kind="image", shape=shape, dtype=dtype, **{"counts": COUNTS, **statistics, **fields}
    )


def label_domain(name, size=(12, 12), class_values=(0, 3, 7), **fields):
    fields = {"counts": COUNTS, "class_values": class_values, **fields}
    return Domain(name=name, kind="label_map", shape=(*size, 1), dtype="uint8", **fields)


def vector_domain(name, width=3, kind="vector", **fields):
    statistics = {"value_range": (-5, 5), "mean": (0.0,) * width, "std": (1.0,) * width}
    return Domain(
        name=name, kind=kind, shape=(width,), dtype="float32", **{"counts": COUNTS, **statistics, **fields}
    )


def random_examples(domain, count, seed=0):
    random = np.random.default_rng(seed)
    shape = (count, *domain.shape)
    if domain.class_values:
        return random.choice(domain.class_values, shape).astype(domain.dtype)
    return random.uniform(*domain.value_range, shape).astype(domain.dtype)


class MemoryRecords:
    """Random training examples, or the given ones, behind the interface of `Records`."""

    path = "nowhere"

    def __init__(self, domains, tuples=None, arrays=None):
        self._tuples = np.empty((0, len(domains)), int) if tuples is None else np.asarray(tuples)
        self.arrays = arrays or {
            d.name: random_examples(d, d.counts["train"], i) for i, d in enumerate(domains)
        }
        self.manifest = Manifest(
            fingerprint="0" * 16,
            domains=domains,
            pairing="none" if tuples is None else "row",
            tuple_counts={"train": len(self._tuples), "validation": 0, "test": 0},
        )

    def read(self, domain, split, rows=None):
        return self.arrays[domain][slice(None) if rows is None else rows]

    def tuples(self, split, paired_fraction=1.0):
        return self._tuples[: round(len(self._tuples) * paired_fraction)]


def resolved(records, overrides=()):
    """A config for tiny networks, with everything else picked as usual."""
    return defaults.resolve(
        load_config(None, overrides=[*TINY, *overrides]), records, defaults.Machine()
    ).config


def make_run(folder, domains, overrides=()):
    """A run folder with untrained weights."""
    backend.start()
    import keras

    from mmi_tf.models import make_translator

    records = MemoryRecords(domains)
    config = resolved(records, overrides)
    run = RunFolder(folder)
    run.save(
        RunState(
            requested=config, config=config, manifest=records.manifest, domains=domains, records="nowhere"
        )
    )
    keras.utils.set_random_seed(config.train.seed)
    weights = make_translator(config, domains).named_weights()
    storage.write_arrays(run.weights_file, {name: weight.numpy() for name, weight in weights.items()})
    return run
