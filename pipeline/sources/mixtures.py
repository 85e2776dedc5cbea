"""The 2-D Gaussian mixtures of the paper's section 3.1."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.manifest import SPLITS, Split
from pipeline.sources.base import Item, Preview, Source

COMPONENTS = 5
SIGMA = math.sqrt(0.2)
_COUNTS: dict[Split, int] = {"train": 2048, "validation": 256, "test": 1024}
_LEAST_DISTANCE = 7 * SIGMA
_REACH = 4.5


def centres(index: int) -> np.ndarray:
    """[5, 2] centres, at least seven standard deviations apart, in another layout for each index."""
    random = np.random.default_rng(index)
    while True:
        points = random.uniform(-_REACH, _REACH, (COMPONENTS, 2))
        distances = np.linalg.norm(points[:, None] - points, axis=2)
        if distances[np.triu_indices(COMPONENTS, 1)].min() >= _LEAST_DISTANCE:
            return points


@dataclass(frozen=True)
class Mixture(Source):
    """Row i is of component i mod 5 in every mixture, so `pairing: row` pairs components."""

    index: int

    def __str__(self) -> str:
        return f"Gaussian mixture {self.index}"

    def splits(self) -> Sequence[Split]:
        return SPLITS

    def items(self, split: Split) -> Iterator[Item]:
        components = np.arange(_COUNTS[split]) % COMPONENTS
        random = np.random.default_rng([self.index, 1 + SPLITS.index(split)])
        points = random.normal(centres(self.index)[components], SIGMA).astype(np.float32)
        for number, point in enumerate(points):
            yield Item(str(number), point, int(components[number]))

    def preview(self) -> Preview:
        fields = {
            "columns": ("x", "y"),
            "label_count": COMPONENTS,
            "mixture_centres": centres(self.index).tolist(),
            "mixture_sigma": SIGMA,
        }
        return Preview(("vector",), fields=fields)
