"""What the job needs from a source of examples."""

import abc
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pipeline.files import File
from pipeline.manifest import KindName, Split
from pipeline.record_format import NO_LABEL

PREVIEW_SIZE = 16


class Item(NamedTuple):
    key: str
    """The id, the relative path without its extension, or the row number."""
    content: Any
    """What the kind's codec loads: a picture or its file, a row, or a sentence."""
    label: int = NO_LABEL
    group: str | None = None
    """The value in the group column, where there is one."""
    path: str | None = None
    """A picture's relative path, with its extension."""


class Preview(NamedTuple):
    """A first look at a source, from which the kind and size of its domain are chosen."""

    kinds: tuple[KindName, ...]
    """The kinds that it can be read as, the usual one first."""
    pictures: Sequence[Any] = ()
    fields: dict[str, Any] = {}  # noqa: RUF012
    """What the source knows of its Domain, such as the columns."""
    notes: Sequence[str] = ()
    shards: int = 2
    """How many workers it is worth."""
    has_ids: bool = False


class Source(abc.ABC):
    """Small and picklable, because it travels to the workers. Its `str` says what it reads."""

    @abc.abstractmethod
    def splits(self) -> Sequence[Split]:
        """The splits that it comes in."""

    @abc.abstractmethod
    def items(self, split: Split) -> Iterator[Item]:
        """A split's examples, always in the same order."""

    @abc.abstractmethod
    def preview(self) -> Preview: ...

    def inputs(self) -> list[File]:
        """The files that decide what it gives, named the same wherever the data is copied to."""
        return []

    def fetched(self, folder: str) -> Source:
        """The source once whatever it must download is in `folder`."""
        return self


def shard_count(size: int, examples: int = 0) -> int:
    """Enough shards that one's input, of `size` bytes in all, fits a worker's memory many times over."""
    return min(4096, 2 * (1 + max(size >> 25, examples // 2000)))
