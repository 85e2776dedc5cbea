"""Finds the views of an example in the other sources."""

import itertools
from collections.abc import Iterator
from typing import Any

from mmi_tf.translation.reading import Part
from pipeline.errors import UserError


def keys_of(part: Part, start: int, by_id: bool) -> list[str]:
    """`start` counts the examples before `part`."""
    return list(part.ids or ()) if by_id else [str(start + row) for row in range(len(part.values))]


class Partners:
    """Reads ahead only as far as it must, so sources in the same order take constant memory."""

    def __init__(self, path: str, parts: Iterator[Part], by_id: bool) -> None:
        self.path = path
        self._unread = self._examples(parts, by_id)
        self._waiting: dict[str, Any] = {}

    def take(self, key: str) -> Any:
        """None if there is no such example."""
        while key not in self._waiting and (example := next(self._unread, None)):
            if example[0] in self._waiting:
                raise UserError(f"{self.path} has the id '{example[0]}' twice.")
            self._waiting[example[0]] = example[1]
        return self._waiting.pop(key, None)

    def untaken(self) -> Iterator[str]:
        return itertools.chain(self._waiting, (key for key, _ in self._unread))

    @staticmethod
    def _examples(parts: Iterator[Part], by_id: bool) -> Iterator[tuple[str, Any]]:
        start = 0
        for part in parts:
            yield from zip(keys_of(part, start, by_id), part.values, strict=True)
            start += len(part.values)
