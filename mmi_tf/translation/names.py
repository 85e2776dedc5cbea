"""Names for output files, no two alike even on a disk that ignores case."""

import collections
import re
import unicodedata
from collections.abc import Sequence

from pipeline import files

_LONGEST_NAME_BYTES = 200


class UniqueNames:
    def __init__(self) -> None:
        self._uses: collections.Counter[str] = collections.Counter()

    def take(self, wanted: str) -> str:
        name = wanted
        while self._uses[_folded(name)]:
            self._uses[_folded(wanted)] += 1
            name = f"{wanted}-{self._uses[_folded(wanted)]}"
        self._uses[_folded(name)] += 1
        return name


def stems(names: Sequence[str]) -> list[str]:
    """Each relative path without its extension, or with it where two differ in nothing else."""
    bare = [files.without_suffix(name) for name in names]
    uses = collections.Counter(map(_folded, bare))
    unique = UniqueNames()
    return [
        unique.take(stem if uses[_folded(stem)] == 1 else name)
        for stem, name in zip(bare, names, strict=True)
    ]


def file_name(row_id: str) -> str:
    """An id is text from a table, so it must not pick a folder or hide the file."""
    safe = re.sub(r'^\.|[\\/:*?"<>|\x00-\x1f]', "_", row_id)
    return safe.encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore") or "_"


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
