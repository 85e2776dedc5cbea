"""The bounded samples that are scored, and those that rivals learn from.

Rows and tuples are stored in hash order, so the first ones are a fair sample.
"""

import math
from collections.abc import Sequence

import numpy as np

from mmi_tf.evaluation.config import EvaluateConfig
from pipeline.manifest import Domain, Split
from pipeline.records import Records

LARGE_IMAGE_SIDE = 48
DEFAULT_EXAMPLES = 2000
DEFAULT_RIVAL_PAIRS = 10_000
# Bounds memory when examples are large: 80 MB an array.
VALUES_PER_SAMPLE = 20_000_000


def is_large_image(domain: Domain) -> bool:
    return len(domain.shape) == 3 and min(domain.shape[:2]) >= LARGE_IMAGE_SIDE


class ScoredSample:
    """The examples of every domain that are scored, and which of them are partners."""

    def __init__(self, records: Records, config: EvaluateConfig, limit: int | None = None) -> None:
        self.domains = domains = records.manifest.domains
        self._records = records
        self._columns = {domain.name: column for column, domain in enumerate(domains)}
        is_held_out = any(domain.counts.get(config.split) for domain in domains)
        self.split: Split = config.split if is_held_out else "train"
        if any(map(is_large_image, domains)):
            default = config.inception_examples
        else:
            default = _rows_that_fit(DEFAULT_EXAMPLES, domains)
        limit = limit or config.max_examples or default

        tuples = records.tuples(self.split)[:limit]
        self._rows = {}
        self._positions = np.full_like(tuples, -1)
        for column, domain in enumerate(domains):
            present = tuples[:, column] >= 0
            paired = tuples[present, column]
            others = np.setdiff1d(np.arange(min(limit, domain.counts.get(self.split, 0))), paired)
            self._rows[domain.name] = np.concatenate([paired, others])[:limit]
            self._positions[present, column] = np.arange(len(paired))
        self.examples = {name: records.read(name, self.split, rows) for name, rows in self._rows.items()}

    def partners(self, *names: str) -> np.ndarray:
        """Positions in `examples`, one row for each name, of the tuples that cover all `names`."""
        return _covering(self._positions, [self._columns[name] for name in names]).T

    def labels(self, name: str) -> np.ndarray | None:
        labels = self._records.labels(name, self.split)
        return None if labels is None else labels[self._rows[name]]

    def texts(self, name: str) -> list[str]:
        texts = self._records.texts(name, self.split)
        return [texts[row] for row in self._rows[name]]


class RivalData:
    """What the model was allowed to learn from: all training rows, and a share of the pairs."""

    def __init__(self, records: Records, config: EvaluateConfig, paired_fraction: float) -> None:
        self._records = records
        self._limit = config.max_rival_pairs
        # A rival must not learn the very pairs on which it is scored.
        splits: list[Split] = ["train", "validation"] if config.split == "test" else ["train"]
        self._tuples = {split: records.tuples(split, paired_fraction) for split in splits}

    def examples(self, domain: Domain) -> np.ndarray:
        count = min(domain.counts["train"], _rows_that_fit(DEFAULT_RIVAL_PAIRS, [domain]))
        return self._records.read(domain.name, "train", np.arange(count))

    def pair_count(self, source: Domain, target: Domain) -> int:
        return sum(len(rows) for rows in self._allowed(source, target).values())

    def pair_rows(self, source: Domain, target: Domain) -> dict[Split, np.ndarray]:
        """For each split, the (source row, target row) of the allowed pairs, up to the bound."""
        room = self._limit or _rows_that_fit(DEFAULT_RIVAL_PAIRS, [source, target])
        rows = {}
        for split, allowed in self._allowed(source, target).items():
            rows[split] = allowed[:room]
            room -= len(rows[split])
        return rows

    def read(self, domain: Domain, rows: dict[Split, np.ndarray]) -> np.ndarray:
        return np.concatenate([self._records.read(domain.name, split, rows[split]) for split in rows])

    def _allowed(self, *domains: Domain) -> dict[Split, np.ndarray]:
        names = [domain.name for domain in self._records.manifest.domains]
        columns = [names.index(domain.name) for domain in domains]
        return {split: _covering(tuples, columns) for split, tuples in self._tuples.items()}


def _covering(tuples: np.ndarray, columns: list[int]) -> np.ndarray:
    chosen = tuples[:, columns]
    return chosen[(chosen >= 0).all(axis=1)]


def _rows_that_fit(wanted: int, domains: Sequence[Domain]) -> int:
    return min(wanted, max(3, VALUES_PER_SAMPLE // max(math.prod(domain.shape) for domain in domains)))
