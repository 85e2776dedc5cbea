"""The numbered versions in a model folder, local or `gs://`, as TensorFlow Serving finds them."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import filelock

from mmi_tf import storage
from mmi_tf.serving.copying import copy_file
from pipeline import files
from pipeline.errors import UserError

GRAPH_FILE = "saved_model.pb"


def is_saved_model(folder: str) -> bool:
    return files.is_file(files.join(folder, GRAPH_FILE))


class ModelDir:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = files.absolute(os.fspath(path))

    def served(self) -> str | None:
        """The newest whole version, which is what the server runs by default."""
        return next(
            filter(is_saved_model, (files.join(self.path, name) for name in self._newest_first())), None
        )

    def publish(self, write: Callable[[Path], None], approve: Callable[[], None] = lambda: None) -> str:
        """Adds the version that `write` puts in a folder, unless `approve` raises just before."""
        if files.is_remote(self.path):
            with tempfile.TemporaryDirectory() as folder:
                write(Path(folder))
                approve()
                return self._upload(folder)
        os.makedirs(self.path, exist_ok=True)
        with filelock.FileLock(files.join(self.path, ".lock")):
            approve()
            version = self._next()
            # The server ignores the unfinished folder, whose name is not a number.
            with storage.replacing_folder(Path(version)) as staging:
                write(staging)
                for file in files.walk(str(staging)):
                    with open(file.path, "rb+") as written:
                        os.fsync(written.fileno())
            return version

    def _newest_first(self) -> list[str]:
        if files.is_file(self.path):
            raise UserError(f"{self.path} is a file, not a folder for model versions.")
        if is_saved_model(self.path):
            raise UserError(f"{self.path} is itself a SavedModel. Name the folder that holds the versions.")
        return sorted(filter(str.isdecimal, files.children(self.path)), key=int, reverse=True)

    def _next(self) -> str:
        return files.join(self.path, str(max(map(int, self._newest_first()), default=0) + 1))

    def _upload(self, folder: str) -> str:
        """A bucket can't rename a folder. The graph goes last, because nothing loads without it."""
        version = self._next()
        for file in sorted(files.walk(folder), key=lambda file: file.name == GRAPH_FILE):
            copy_file(file.path, files.join(version, file.name))
        return version
