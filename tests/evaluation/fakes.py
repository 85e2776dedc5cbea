"""Records held in memory, and models whose right scores are known."""

import dataclasses
import uuid
from collections.abc import Callable

import numpy as np

from pipeline.manifest import Domain, Manifest

SPLITS = ("train", "validation", "test")


class MemoryRecords:
    """Row i of every domain is a tuple if `paired`. Each domain is stored in an order of its own."""

    def __init__(self, arrays, counts, kind="vector", paired=True, labels=None, texts=None, **fields):
        """`fields` holds further `Domain` fields by domain name."""
        self._arrays, self._labels, self._texts, self._paired = arrays, labels, texts, paired
        starts = dict(zip(SPLITS, np.cumsum([0, *counts]), strict=False))
        self._counts = dict(zip(SPLITS, counts, strict=True))
        random = np.random.default_rng(0)
        self._orders = {
            split: {name: starts[split] + random.permutation(self._counts[split]) for name in arrays}
            for split in SPLITS
        }
        domains = []
        for name, array in arrays.items():
            train = array[: counts[0]].reshape(-1, array.shape[-1])
            described = {
                "kind": kind,
                "shape": array.shape[1:],
                "dtype": array.dtype.name,
                "counts": self._counts,
                "mean": train.mean(axis=0).tolist(),
                "std": train.std(axis=0).tolist(),
                "label_count": 0 if labels is None else int(labels.max()) + 1,
            }
            domains.append(Domain(name=name, **described | fields.get(name, {})))
        self.manifest = Manifest(
            fingerprint=uuid.uuid4().hex,
            domains=domains,
            pairing="row" if paired else "none",
            tuple_counts={split: count * paired for split, count in self._counts.items()},
        )

    def domain(self, name):
        return next(domain for domain in self.manifest.domains if domain.name == name)

    def read(self, name, split, rows=None):
        return self._arrays[name][self._orders[split][name][slice(None) if rows is None else rows]]

    def labels(self, name, split):
        return None if self._labels is None else self._labels[self._orders[split][name]]

    def texts(self, name, split):
        return [self._texts[name][row] for row in self._orders[split][name]]

    def tuples(self, split, paired_fraction=1.0):
        tuples = np.stack([np.argsort(order) for order in self._orders[split].values()], axis=1)
        share = self._paired * (1 if split == "test" else paired_fraction)
        return tuples[: round(share * len(tuples))]


@dataclasses.dataclass
class FunctionModel:
    records: object
    translate: Callable[[np.ndarray, str, str], np.ndarray]
    has_latent: bool = False
    method: str = "mmi_ali"

    @property
    def parameter_counts(self):
        return {"translators": 1200, "critics": 300}

    @property
    def domains(self):
        return {domain.name: domain for domain in self.records.manifest.domains}

    def translate_to_all(self, x, source):
        return {target: self.translate(x, source, target) for target in self.domains if target != source}

    def fuse(self, sources, target):
        return np.mean([self.translate(x, source, target) for source, x in sources.items()], axis=0)


def copy(x, source, target):
    return x


TURNS = {"upright": 0, "left": 1, "right": -1}


def rotate(x, source, target):
    return np.rot90(x, TURNS[target] - TURNS[source], axes=(1, 2))


def corner_records(counts=(200, 20, 40), labelled=True, **options):
    """The class is the corner that is bright, so a classifier is wrong about anything not turned upright."""
    random = np.random.default_rng(0)
    labels = random.integers(4, size=sum(counts))
    images = random.integers(0, 60, (len(labels), 12, 12, 1), np.uint8)
    images[:, :5, :5] += 190
    images = np.stack([np.rot90(image, label) for image, label in zip(images, labels, strict=True)])
    derived = {name: {"derived_from": "upright", "rotation": 90 * TURNS[name]} for name in ("left", "right")}
    arrays = {name: rotate(images, "upright", name) for name in TURNS}
    return MemoryRecords(arrays, counts, "image", labels=labels if labelled else None, **derived, **options)


SENTENCE = "<script>document.title = 'run'</script> $x$ number {}"


def text_records(shift=5, **options):
    """Two domains of embeddings that differ by a shift along the first axis."""
    random = np.random.default_rng(0)
    arrays = {name: random.normal(size=(160, 24)).astype(np.float32) for name in ("joy", "anger")}
    arrays["joy"][:, 0] += shift
    arrays["anger"][:, 0] -= shift
    texts = {name: [f"{name} {SENTENCE.format(row)}" for row in range(160)] for name in arrays}
    return MemoryRecords(arrays, (100, 20, 40), "text", texts=texts, **{"paired": False} | options)
