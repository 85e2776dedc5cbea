"""The files of a set of records: TFRecord shards of `tf.train.Example`, and an index into them."""

import functools
import struct
from typing import Any, NamedTuple

import google_crc32c
import numpy as np

from pipeline.manifest import Split
from pipeline.sample import SparseRow, Values

MANIFEST_FILE = "manifest.json"
INDEX_FILE = "index.npz"
SUMMARY_FILE = "summary.txt"
REJECTS_FILE = "rejects.tsv"
LATEST_FILE = "latest.txt"

NO_LABEL = -1
_HEADER_BYTES = 12
_FOOTER_BYTES = 4


class Record(NamedTuple):
    key: str
    values: Values
    label: int = NO_LABEL
    text: str | None = None


def shard_name(domain: int, split: Split, shard: int) -> str:
    """Domains go by number, because their names may be anything that a table cell holds."""
    return f"domain{domain}-{split}-{shard:05d}.tfrecord"


def index_name(domain: int, split: Split, column: str) -> str:
    return f"domain{domain}-{split}-{column}"


def serialize(record: Record) -> bytes:
    """A record in TFRecord's frame: length, its checksum, the Example, its checksum."""
    example = _example_class()()
    features = example.features.feature
    values = record.values
    if isinstance(values, SparseRow):
        features["indices"].bytes_list.value.append(values.indices.astype("<i4", copy=False).tobytes())
        features["shape"].int64_list.value.append(values.width)
        values = values.values
    else:
        features["shape"].int64_list.value.extend(values.shape)
    features["values"].bytes_list.value.append(values.tobytes())
    features["dtype"].bytes_list.value.append(values.dtype.str.encode())
    features["key"].bytes_list.value.append(record.key.encode())
    if record.label != NO_LABEL:
        features["label"].int64_list.value.append(record.label)
    if record.text is not None:
        features["text"].bytes_list.value.append(record.text.encode())
    data = example.SerializeToString(deterministic=True)
    length = struct.pack("<Q", len(data))
    return b"".join([length, _masked_crc(length), data, _masked_crc(data)])


def parse(frame: bytes) -> Record:
    """Raises ValueError for a frame that is cut short or fails a checksum."""
    data = frame[_HEADER_BYTES:-_FOOTER_BYTES]
    length = struct.pack("<Q", len(data))
    if frame[:_HEADER_BYTES] != length + _masked_crc(length) or frame[-_FOOTER_BYTES:] != _masked_crc(data):
        raise ValueError("a record is cut short or fails its checksum")
    features = _example_class().FromString(data).features.feature
    shape = tuple(features["shape"].int64_list.value)
    flat = np.frombuffer(features["values"].bytes_list.value[0], features["dtype"].bytes_list.value[0])
    values: Values
    if "indices" in features:
        values = SparseRow(np.frombuffer(features["indices"].bytes_list.value[0], "<i4"), flat, shape[0])
    else:
        values = flat.reshape(shape)
    return Record(
        features["key"].bytes_list.value[0].decode(),
        values,
        features["label"].int64_list.value[0] if "label" in features else NO_LABEL,
        features["text"].bytes_list.value[0].decode() if "text" in features else None,
    )


def _masked_crc(data: bytes) -> bytes:
    crc = google_crc32c.value(data)
    return struct.pack("<I", (((crc >> 15) | (crc << 17)) + 0xA282EAD8) & 0xFFFFFFFF)


@functools.cache
def _example_class() -> Any:
    """TFDS's copy of `tf.train.Example`, which needs no TensorFlow."""
    from tensorflow_datasets.proto import tf_example_generated_pb2

    return tf_example_generated_pb2.Example
