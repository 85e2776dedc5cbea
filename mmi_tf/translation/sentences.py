"""Turns translated embeddings back into text."""

import numpy as np

from pipeline.manifest import SPLITS
from pipeline.records import Records

MOST_SIMILARITIES = 1 << 24


class NearestSentences:
    """The model writes no text. It points at one of the target domain's real sentences."""

    def __init__(self, records_path: str, domain: str) -> None:
        records = Records(records_path, memory_budget=0)
        splits = [split for split in SPLITS if records.domain(domain).counts.get(split)]
        self._embeddings = np.concatenate([records.read(domain, split) for split in splits])
        self._sentences = np.array(
            [text for split in splits for text in records.texts(domain, split)], object
        )

    def __call__(self, embeddings: np.ndarray) -> list[str]:
        step = max(MOST_SIMILARITIES // len(self._sentences), 1)
        # All have unit length, so the largest product is the nearest.
        nearest = [
            np.argmax(embeddings[start : start + step] @ self._embeddings.T, axis=1)
            for start in range(0, len(embeddings), step)
        ]
        return self._sentences[np.concatenate(nearest)].tolist()
