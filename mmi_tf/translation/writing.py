"""Output files, which are whole or absent whenever the process dies."""

import contextlib
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from mmi_tf import storage
from mmi_tf.serving.copying import copy_file
from mmi_tf.translation.outcome import Outcome
from mmi_tf.translation.request import Request
from mmi_tf.translation.tasks import Task
from pipeline import files
from pipeline.codecs import row_files
from pipeline.codecs.chunk import Chunk
from pipeline.codecs.formats.writer import RowWriter

WRITING_THREADS = 8


def write_file(path: str, data: bytes) -> None:
    if files.is_remote(path):
        files.write_bytes(path, data)  # a bucket shows an object only once it is complete
        return
    with storage.replacing(Path(path)) as file:
        file.write(data)


def write_examples(request: Request, paths: Sequence[str], outputs: Iterable[np.ndarray]) -> None:
    """Several at once, since most of a small file's time goes to waiting for the disk or the bucket."""
    with ThreadPoolExecutor(WRITING_THREADS) as pool:
        list(pool.map(lambda path, output: write_file(path, request.as_file(output)[0]), paths, outputs))


def write_tables(task: Task, request: Request, outcomes: Iterable[Outcome]) -> None:
    """A table for each sample from the outcomes that have rows. If none has, no file appears."""
    with contextlib.ExitStack() as stack:
        writers: list[RowWriter] = []
        for outcome in outcomes:
            if outcome.rows is not None:
                chunks = [Chunk(rows=rows, ids=outcome.ids, id_name=outcome.id_name) for rows in outcome.rows]
            elif outcome.sentences is not None:
                chunks = [
                    Chunk(sentences=each, ids=outcome.ids, id_name=outcome.id_name)
                    for each in outcome.sentences
                ]
            else:
                continue
            if not writers:
                columns = request.target.columns if request.target else _latent_columns(chunks[0])
                for path in task.paths(request):
                    local = stack.enter_context(_staged(path))
                    writers.append(
                        stack.enter_context(row_files.open_writer(local, files.suffix(path), columns))
                    )
            for writer, chunk in zip(writers, chunks, strict=True):
                writer.write(chunk)


def _latent_columns(chunk: Chunk) -> tuple[str, ...]:
    return tuple(f"z{column}" for column in range(chunk.rows.shape[1]))


@contextlib.contextmanager
def _staged(path: str) -> Iterator[str]:
    """A local file to write, which becomes `path` if the block succeeds."""
    if not files.is_remote(path):
        with storage.replacing(Path(path)) as file:
            yield file.name
        return
    with tempfile.TemporaryDirectory() as folder:
        local = os.path.join(folder, "table")
        yield local
        copy_file(local, path)
