"""A folder of pictures for each split."""

import collections
import os
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pipeline import files
from pipeline.codecs.picture_files import EXTENSIONS, PictureFile
from pipeline.manifest import Split
from pipeline.sources.base import PREVIEW_SIZE, Item, Preview, Source, shard_count


@dataclass(frozen=True)
class PictureFolder(Source):
    folders: dict[Split, str]
    panel: int = 0
    panels: int = 1

    def __str__(self) -> str:
        panel = f"panel {self.panel + 1} of {self.panels} of " if self.panels > 1 else ""
        return panel + ", ".join(
            f"{len(self._pictures(s)):,} pictures in {f}" for s, f in self.folders.items()
        )

    def splits(self) -> Sequence[Split]:
        return list(self.folders)

    def inputs(self) -> list[files.File]:
        found = ((split, file) for split in self.folders for file in self._pictures(split))
        return [
            files.File(path, f"{split}/{name}", size, stamp) for split, (path, name, size, stamp) in found
        ]

    def items(self, split: Split) -> Iterator[Item]:
        for file in filter(is_picture, files.walk(self.folders[split])):
            # macOS spells accents in two code points, and old archives hold names that aren't UTF-8.
            name = unicodedata.normalize("NFC", os.fsencode(file.name).decode(errors="backslashreplace"))
            yield Item(files.without_suffix(name), self._content(file), path=name)

    def preview(self) -> Preview:
        found = {split: sorted(files.walk_unordered(folder)) for split, folder in self.folders.items()}
        pictures = list(filter(is_picture, found["train"]))
        spaced = pictures[:: max(1, len(pictures) // PREVIEW_SIZE)][:PREVIEW_SIZE]
        return Preview(
            ("image", "label_map"),
            [self._content(file) for file in spaced],
            notes=ignored_note([f.name for each in found.values() for f in each if not is_picture(f)]),
            shards=shard_count(sum(file.size for file in pictures) // 8, len(pictures)),
            has_ids=True,
        )

    def _pictures(self, split: Split) -> list[files.File]:
        return list(filter(is_picture, files.walk_unordered(self.folders[split])))

    def _content(self, file: files.File) -> PictureFile:
        return PictureFile(file.path, self.panel, self.panels)


def is_picture(file: files.File) -> bool:
    return files.suffix(file.name) in EXTENSIONS


def ignored_note(names: Sequence[str]) -> list[str]:
    """`names` are files, or folders with a slash at the end."""
    counts = collections.Counter(
        files.suffix(name) or "without an extension" for name in names if not name.endswith("/")
    )
    kinds = [f"{count:,} {kind}" for kind, count in sorted(counts.items())]
    folders = [name for name in names if name.endswith("/")]
    return [f"ignored: {', '.join(kinds + folders)}"] if names else []
