"""Random access to a finished set of records."""

import io
import itertools
import json
import math
import threading
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np

from pipeline import files, record_format
from pipeline.codecs import codec_for
from pipeline.errors import UserError, refuse_newer_format
from pipeline.manifest import FORMAT_VERSION, Domain, Manifest, Split
from pipeline.record_format import Record
from pipeline.sample import Values
from pipeline.settings import nearest

MEMORY_BUDGET = 1 << 30
"""Bytes of parsed examples that one `Records` keeps, over all its domains and splits."""


class Records:
    """The examples that `pipeline.prepare.prepare` wrote. Safe to share between threads.

    Example:
        records = Records("records/")
        photos = records.read("photo", "train", np.array([5, 0, 5]))
    """

    def __init__(self, path: str, memory_budget: int = MEMORY_BUDGET) -> None:
        """`path` is a folder of records, or the `--output` folder above, which stands for its latest."""
        self.path = _find(files.absolute(str(path)))
        try:
            manifest = json.loads(self._file(record_format.MANIFEST_FILE))
            refuse_newer_format(self.path, manifest["format_version"], FORMAT_VERSION)
            self.manifest = Manifest.model_validate(manifest)
            self._index = dict(np.load(io.BytesIO(self._file(record_format.INDEX_FILE))))
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise self._damaged("the manifest or the index can't be read") from error
        self._free_memory = memory_budget
        self._parsed: dict[tuple[str, Split], np.ndarray | list[Values] | None] = {}
        self._lock = threading.Lock()

    def domain(self, name: str) -> Domain:
        return self.manifest.domains[self._number(name)]

    def summary(self) -> str:
        """What preprocessing found: counts, pairs, rejects and ignored files."""
        return self._file(record_format.SUMMARY_FILE).decode()

    def read(
        self, domain: str, split: Split, rows: np.ndarray | None = None, offsets: np.ndarray | None = None
    ) -> np.ndarray:
        """The examples at `rows` (default: all), as [N, *shape] in the user's units.

        Where the domain's `fit` is `crop`, `offsets` [N, 2] place each crop, from 0 (top, left) towards 1.
        """
        spec = self.domain(domain)
        rows = np.arange(spec.counts[split]) if rows is None else np.asarray(rows, np.int64)
        parsed = self._in_memory(spec, split)
        if isinstance(parsed, np.ndarray):
            return parsed[rows]
        if parsed is None:
            return _batch(spec, len(rows), self._values(domain, split, rows), offsets)
        return _batch(spec, len(rows), enumerate(parsed[row] for row in rows), offsets)

    def labels(self, domain: str, split: Split) -> np.ndarray | None:
        return self._column(domain, split, "labels").copy() if self.domain(domain).label_count else None

    def texts(self, domain: str, split: Split) -> list[str]:
        return [record.text for _, record in self._scan(domain, split) if record.text is not None]

    def keys(self, domain: str, split: Split) -> list[str]:
        return [record.key for _, record in self._scan(domain, split)]

    def tuples(self, split: Split, paired_fraction: float = 1.0) -> np.ndarray:
        """[T, domains]: each tuple's row in each domain, or -1. Any prefix is a fair sample."""
        tuples = self._index[f"{split}-tuples"]
        return tuples[: None if split == "test" else round(len(tuples) * paired_fraction)].copy()

    def _in_memory(self, spec: Domain, split: Split) -> np.ndarray | list[Values] | None:
        """The whole split if it fits: one array, or a list where rows are sparse or differ in size."""
        with self._lock:
            if (spec.name, split) not in self._parsed:
                self._parsed[spec.name, split] = self._parse_if_it_fits(spec, split)
            return self._parsed[spec.name, split]

    def _parse_if_it_fits(self, spec: Domain, split: Split) -> np.ndarray | list[Values] | None:
        count = spec.counts[split]
        stored_bytes = int(self._column(spec.name, split, "lengths").sum())
        dense_bytes = count * math.prod(spec.shape) * np.dtype(spec.dtype).itemsize
        as_array = spec.fit != "crop" and dense_bytes <= 3 * stored_bytes
        needed = dense_bytes if as_array else stored_bytes
        if needed > self._free_memory:
            return None
        self._free_memory -= needed
        values = self._values(spec.name, split, np.arange(count))
        return _batch(spec, count, values, None) if as_array else [value for _, value in values]

    def _values(self, domain: str, split: Split, rows: np.ndarray) -> Iterator[tuple[int, Values]]:
        return ((position, record.values) for position, record in self._scan(domain, split, rows))

    def _scan(
        self, domain: str, split: Split, rows: np.ndarray | None = None
    ) -> Iterator[tuple[int, Record]]:
        """Each record with its position in `rows`, in the order of the files."""
        shards, starts, lengths = (self._column(domain, split, c) for c in ("shards", "starts", "lengths"))
        rows = np.arange(len(shards)) if rows is None else rows
        order = np.argsort(rows, kind="stable")
        places = zip(
            order.tolist(), *(c[rows[order]].tolist() for c in (shards, starts, lengths)), strict=True
        )
        for shard, wanted in itertools.groupby(places, key=lambda place: place[1]):
            name = record_format.shard_name(self._number(domain), split, shard)
            try:
                with files.open_to_read(files.join(self.path, name)) as file:
                    for position, _, start, length in wanted:
                        file.seek(start)
                        yield position, record_format.parse(file.read(length))
            except FileNotFoundError:
                raise self._damaged(f"{name} is missing") from None
            except ValueError as error:
                raise self._damaged(f"in {name}, {error}") from None

    def _number(self, name: str) -> int:
        names = [domain.name for domain in self.manifest.domains]
        if name not in names:
            raise UserError(f"The records have no domain '{name}'. Did you mean {nearest(name, names)}?")
        return names.index(name)

    def _column(self, domain: str, split: Split, column: str) -> np.ndarray:
        return self._index[record_format.index_name(self._number(domain), split, column)]

    def _file(self, name: str) -> bytes:
        try:
            return files.read_bytes(files.join(self.path, name))
        except FileNotFoundError:
            raise self._damaged(f"{name} is missing") from None

    def _damaged(self, reason: str) -> UserError:
        return UserError(
            f"The records in {self.path} are damaged: {reason}. Delete that folder and preprocess again."
        )


def is_complete(folder: str) -> bool:
    return files.is_file(files.join(folder, record_format.MANIFEST_FILE))


def _find(path: str) -> str:
    latest = files.join(path, record_format.LATEST_FILE)
    if not is_complete(path) and files.is_file(latest):
        path = files.join(path, files.read_bytes(latest).decode().strip())
    if not is_complete(path):
        raise UserError(f"{path} holds no finished records. Make them with python -m pipeline.preprocess.")
    return path


def _batch(
    spec: Domain, count: int, values: Iterator[tuple[int, Any]], offsets: np.ndarray | None
) -> np.ndarray:
    codec = codec_for(spec.kind)
    batch = np.empty((count, *spec.shape), spec.dtype)
    for position, example in values:
        if spec.fit == "crop":
            example = _crop(example, spec.shape, (0.5, 0.5) if offsets is None else offsets[position])
        batch[position] = codec.conform(example, spec)
    return batch


def _crop(image: np.ndarray, shape: tuple[int, ...], offset: Any) -> np.ndarray:
    slack = [image.shape[axis] - shape[axis] for axis in (0, 1)]
    top, left = (min(int(offset[axis] * (slack[axis] + 1)), slack[axis]) for axis in (0, 1))
    return image[top : top + shape[0], left : left + shape[1]]
