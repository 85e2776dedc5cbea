"""A bounded sample of a domain, as points whose distances mean something."""

import hashlib
import math
from typing import NamedTuple

import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize, scale

from pipeline.manifest import Domain
from pipeline.records import Records

MAX_POINTS = 20_000
MAX_VALUES = 2**26
MAX_SEEDS = 2_000
AXES = 192


class Cloud(NamedTuple):
    rows: np.ndarray
    """The sampled training rows, in the order of their content's hash. Any prefix is a fair sample."""
    views: dict[str, np.ndarray]
    """The same points on their principal axes, for each way of weighing the values."""
    known_places: np.ndarray
    """Where each known tuple's example stands in `rows`, or -1."""


def sample_cloud(records: Records, domain: Domain, known_rows: np.ndarray) -> Cloud:
    width = math.prod(domain.shape) * max(len(domain.class_values), 1)
    limit = int(np.clip(MAX_VALUES // width, 200, MAX_POINTS))
    rows = _order_by_content(records, domain, batch=limit)[:limit]
    seeds = known_rows[: min(MAX_SEEDS, limit // 2)]
    rows = np.concatenate([rows, np.setdiff1d(seeds[seeds >= 0], rows)])
    place = np.full(domain.counts["train"] + 1, -1)  # an absent row, -1, reads the spare last entry
    place[rows] = np.arange(len(rows))

    values = records.read(domain.name, "train", rows)
    if domain.class_values:
        values = values == np.array(domain.class_values)
    points = values.reshape(len(rows), -1).astype(np.float32)
    views = {"values": points}
    if len(domain.shape) == 1 and domain.encoder is None:
        # A table's columns may be in unlike units, and its rows of unlike depth, as counts are.
        views |= {"standardised columns": scale(points.astype(float)), "unit rows": normalize(points)}
    return Cloud(rows, {name: _on_principal_axes(view) for name, view in views.items()}, place[seeds])


def _order_by_content(records: Records, domain: Domain, batch: int) -> np.ndarray:
    count = domain.counts["train"]
    digests = [
        hashlib.blake2b(example.tobytes(), digest_size=8).digest()
        for start in range(0, count, batch)
        for example in records.read(domain.name, "train", np.arange(start, min(start + batch, count)))
    ]
    return np.argsort(np.frombuffer(b"".join(digests), np.uint64), kind="stable")


def _on_principal_axes(points: np.ndarray) -> np.ndarray:
    if not np.ptp(points, axis=0).any():
        return np.zeros((len(points), 1), np.float32)
    projected = PCA(min(AXES, *points.shape), random_state=0).fit_transform(points)
    return (projected / np.sqrt(projected.var(0).sum())).astype(np.float32)
