"""Clocks, scratch space and Markdown tables."""

import concurrent.futures
import contextlib
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock


def seconds(job: Callable[..., object], *arguments: object) -> float:
    with contextlib.redirect_stdout(None):
        start = time.perf_counter()
        job(*arguments)
        return time.perf_counter() - start


def median_seconds(job: Callable[..., object], *arguments: object, repeats: int = 3) -> float:
    """After one call that warms up."""
    return statistics.median([seconds(job, *arguments) for _ in range(1 + repeats)][1:])


def in_new_process[Result](job: Callable[..., Result], *arguments: object) -> Result:
    """So that its start-up time and peak memory are its own."""
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def command(module: str, *arguments: object) -> None:
    subprocess.run(
        [sys.executable, "-m", module, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL
    )


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder that also holds the cache, so that nothing from an earlier run helps."""
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, MMI_TF_CACHE=os.path.join(folder, "cache")),
    ):
        yield Path(folder)


def header(*titles: str) -> None:
    row(*titles)
    print("|---" * len(titles) + "|")


def row(*cells: object) -> None:
    texts = [
        f"{cell:.{3 if cell < 1 else 2 if cell < 10 else 1}f}" if isinstance(cell, float) else str(cell)
        for cell in cells
    ]
    print(f"| {' | '.join(texts)} |", flush=True)
