"""Step 3: decodes one shard's examples in hashed-key order, and writes their records."""

import contextlib
import dataclasses
import math
import zlib
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

import google_crc32c
import numpy as np
from apache_beam.metrics import Metrics

from pipeline import files, record_format
from pipeline.codecs import codec_for
from pipeline.codecs.base import form_of
from pipeline.errors import UserError
from pipeline.job.splitting import LEFT_OUT, TRAIN, Assigned
from pipeline.manifest import SPLITS, Split
from pipeline.plan import Plan
from pipeline.sample import Sample, SparseRow, Values
from pipeline.sources.base import Item
from pipeline.statistics import Form, Statistics

ENTRY = np.dtype(
    [("split", "i1"), ("hash", "u8"), ("content", "u8"), ("size", "u8"), ("length", "i8"), ("label", "i8")]
)
_PIXELS_PER_BATCH = 1 << 19
_MAX_BATCH = 256


class Reject(NamedTuple):
    given_split: Split
    path: str
    reason: str


@dataclasses.dataclass
class Written:
    """What one shard of one domain holds."""

    domain: int
    shard: int
    entries: np.ndarray
    """An ENTRY for each record."""
    forms: dict[Form, str]
    statistics: Statistics
    rejects: list[Reject]


class _ShardWriter:
    def __init__(self, domain: int, shard: int, plan: Plan, folder: str, stack: contextlib.ExitStack) -> None:
        self.written = Written(domain, shard, np.empty(0, ENTRY), {}, Statistics(), [])
        self._codec = codec_for(plan.domains[domain].kind)
        self._folder = folder
        self._stack = stack
        self._files: dict[int, IO[bytes]] = {}
        self._entries: list[tuple[int, ...]] = []
        self._unmeasured: list[Sample] = []

    def add(self, item: Item, hashed: int, split: int, sample: Sample) -> None:
        if split not in self._files:
            name = record_format.shard_name(self.written.domain, SPLITS[split], self.written.shard)
            self._files[split] = self._stack.enter_context(
                files.open_to_write(files.join(self._folder, name))
            )
        frame = record_format.serialize(
            record_format.Record(item.key, sample.values, item.label, sample.text)
        )
        self._files[split].write(frame)
        self._entries.append(
            (split, hashed, _content_digest(sample), _size(sample.values), len(frame), item.label)
        )
        self.written.forms.setdefault(form_of(sample.values), item.path or item.key)
        if split == TRAIN:
            self._unmeasured.append(sample)

    def measure(self) -> None:
        if self._unmeasured:
            self.written.statistics.add(self._codec.measure(self._unmeasured))
        self._unmeasured = []

    def result(self) -> Written:
        return dataclasses.replace(self.written, entries=np.array(self._entries, ENTRY))


def write_shard(keyed: tuple[str, Iterable[Assigned]], plan: Plan, folder: str) -> Iterator[Written]:
    blocks = sorted(keyed[1], key=lambda assigned: assigned.block.path)
    family, shard = plan.families[blocks[0].block.family], blocks[0].block.shard
    domains = [plan.domains[number] for number in family.domains]
    examples = [
        (hashed, item, splits, block.given_split)
        for block, all_splits in blocks
        for hashed, item, splits in zip(block.hashes.tolist(), block.load(), all_splits.tolist(), strict=True)
        if max(splits) != LEFT_OUT
    ]
    examples.sort(key=lambda example: example[0])
    # Pictures that keep their own size may be huge, so they go one at a time.
    batch_size = 1 if domains[0].fit == "crop" else _batch_size(domains[0].shape)
    with contextlib.ExitStack() as stack:
        writers = [_ShardWriter(number, shard, plan, folder, stack) for number in family.domains]
        for start in range(0, len(examples), batch_size):
            batch = examples[start : start + batch_size]
            loaded = codec_for(domains[0].kind).load([item.content for _, item, _, _ in batch], domains)
            for (hashed, item, splits, given_split), samples in zip(batch, loaded, strict=True):
                if isinstance(samples, UserError):
                    writers[0].written.rejects.append(
                        Reject(given_split, item.path or item.key, str(samples))
                    )
                    continue
                for writer, split, sample in zip(writers, splits, samples, strict=True):
                    if split != LEFT_OUT:
                        writer.add(item, hashed, split, sample)
            for writer in writers:
                writer.measure()
    for domain, writer in zip(domains, writers, strict=True):
        written = writer.result()
        Metrics.counter("written", domain.name).inc(len(written.entries))
        Metrics.counter("unreadable", domain.name).inc(len(written.rejects))
        yield written


def _batch_size(shape: tuple[int, ...]) -> int:
    return max(1, min(_MAX_BATCH, _PIXELS_PER_BATCH // max(1, math.prod(shape[:2]))))


def _size(values: Values) -> int:
    """A picture's height and width in one number, and 0 for a row."""
    return (
        values.shape[0] << 32 | values.shape[1] if isinstance(values, np.ndarray) and values.ndim == 3 else 0
    )


def _content_digest(sample: Sample) -> int:
    """64 bits from two checksums, which are many times faster than a cryptographic hash."""
    values = sample.values
    if sample.text is not None:
        data = sample.text.encode()
    else:
        data = (
            values.indices.tobytes() + values.values.tobytes()
            if isinstance(values, SparseRow)
            else values.tobytes()
        )
    return google_crc32c.value(data) << 32 | zlib.crc32(data)
