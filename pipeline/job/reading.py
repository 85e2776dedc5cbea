"""Step 1: lists a source's examples, and parks them in scratch files by shard.

Only hashes and file offsets go through Beam's shuffle, which the local runner holds in memory.
"""

import collections
import hashlib
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from apache_beam import coders

from pipeline import files
from pipeline.codecs.picture_files import PictureFile
from pipeline.config import DataConfig
from pipeline.errors import UserError
from pipeline.manifest import Split
from pipeline.plan import Plan
from pipeline.sample import SparseRow
from pipeline.sources.base import Item

SCRATCH_FOLDER = "scratch"
NO_GROUP = 0
_BYTES_PER_SCRATCH_FILE = 32 << 20
_BYTES_PER_ITEM = 1024
_CODER = coders.PickleCoder()


class Block(NamedTuple):
    """Some of one shard's items, in a scratch file."""

    family: int
    given_split: Split
    shard: int
    path: str
    start: int
    length: int
    hashes: np.ndarray
    """Of each item's id or row number. Equal for partners, and the order of the records."""
    groups: np.ndarray

    def load(self) -> list[Item]:
        with files.open_to_read(self.path) as file:
            file.seek(self.start)
            return _CODER.decode(file.read(self.length))


def stable_hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "big")


def read_split(task: tuple[int, Split], plan: Plan, folder: str) -> Iterator[Block]:
    number, split = task
    family = plan.families[number]
    row = 0
    for part, items in enumerate(_parts(family.source.items(split))):
        by_shard = collections.defaultdict(list)
        for item in items:
            hashed = stable_hash(str(row) if plan.config.pairing == "row" else item.key)
            # Shards are ranges of the hash, so their number has no effect on the order of the rows.
            by_shard[hashed * family.shards >> 64].append((item, hashed, _group(item, plan.config)))
            row += 1
        path = files.join(folder, SCRATCH_FOLDER, f"{number}-{split}-{part:06d}")
        blocks, start = [], 0
        with files.open_to_write(path) as file:
            for shard, entries in by_shard.items():
                members, *columns = zip(*entries, strict=True)
                data = _CODER.encode(list(members))
                file.write(data)
                hashes, groups = np.array(columns, np.uint64)
                blocks.append(Block(number, split, shard, path, start, len(data), hashes, groups))
                start += len(data)
        yield from blocks
    if not row and split == "train":
        raise UserError(
            f"Domain {plan.domains[family.domains[0]].name} is empty: nothing in {family.source}."
        )


def _parts(items: Iterable[Item]) -> Iterator[list[Item]]:
    part, size = [], 0
    for item in items:
        part.append(item)
        size += _BYTES_PER_ITEM + _size(item.content)
        if size >= _BYTES_PER_SCRATCH_FILE:
            yield part
            part, size = [], 0
    if part:
        yield part


def _size(content: np.ndarray | SparseRow | PictureFile | str) -> int:
    if isinstance(content, SparseRow):
        return content.indices.nbytes + content.values.nbytes
    if isinstance(content, PictureFile):
        return len(content.path_or_data)
    return len(content) if isinstance(content, str) else content.nbytes


def _group(item: Item, config: DataConfig) -> int:
    if config.group is None:
        return NO_GROUP
    if item.group is not None:
        return stable_hash(item.group)
    try:
        match = re.search(config.group, item.path or item.key)
    except re.error as error:
        raise UserError(f"data.group is neither a column nor a regular expression: {error}.") from None
    if match is None or (not match.re.groups and match[0] == config.group):
        return NO_GROUP  # A plain word is a column's name, and as a pattern would make one group of all.
    return stable_hash(match[match.lastindex or 0])
