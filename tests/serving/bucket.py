"""A bucket in memory, as a Beam file system with a scheme of its own, so nothing can reach a real one."""

import io
from typing import ClassVar

from apache_beam.io.filesystem import FileMetadata, FileSystem, MatchResult


class _Upload(io.BytesIO):
    def __init__(self, path):
        super().__init__()
        self.path = path

    def close(self):
        if not self.closed:
            MemoryBucket.objects[self.path] = self.getvalue()
        super().close()


class MemoryBucket(FileSystem):
    objects: ClassVar[dict[str, bytes]] = {}
    """By path, in the order of their upload."""

    @classmethod
    def scheme(cls):
        return "memorybucket"

    def create(self, path, *options, **keywords):
        return _Upload(path)

    def open(self, path, *options, **keywords):
        if path not in self.objects:
            raise FileNotFoundError(path)
        return io.BytesIO(self.objects[path])

    def exists(self, path):
        return path in self.objects

    def match(self, patterns, limits=None):
        [pattern] = patterns
        found = [path for path in self.objects if path.startswith(pattern.rstrip("*"))]
        return [MatchResult(pattern, [FileMetadata(path, len(self.objects[path])) for path in found])]

    def delete(self, paths):
        for path in paths:
            del self.objects[path]


MemoryBucket.__abstractmethods__ = frozenset()  # the rest of Beam's interface is never called
