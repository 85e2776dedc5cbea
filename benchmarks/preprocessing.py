"""Speed and memory of preprocessing, on made-up data. Run as `python -m benchmarks.preprocessing`."""

import contextlib
import importlib
import io
import multiprocessing
import os
import resource
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from pipeline import record_format
from pipeline.config import DataConfig
from pipeline.prepare import prepare

PHOTOS = 1_500
SPARSE_SHAPE = (100_000, 20_000)
SPARSE_DENSITY = 0.05


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def make_photos(root: Path, count: int) -> None:
    """256 px JPEGs in two domains, with coarse shapes and fine grain as photos have."""
    random = np.random.default_rng(0)
    jpegs = []
    for _ in range(50):
        shapes = Image.fromarray(random.integers(30, 226, (12, 12, 3), np.uint8)).resize((256, 256))
        grainy = np.asarray(shapes) + random.normal(0, 8, (256, 256, 3))
        buffer = io.BytesIO()
        Image.fromarray(grainy.clip(0, 255).astype(np.uint8)).save(buffer, "JPEG", quality=90)
        jpegs.append(buffer.getvalue())
    for domain in "ab":
        (root / domain).mkdir(parents=True)
    for number in range(count):
        (root / "ab"[number % 2] / f"{number}.jpg").write_bytes(jpegs[number % len(jpegs)])


def make_sparse_table(root: Path) -> None:
    from scipy import sparse

    random = np.random.default_rng(0)
    rows, width = SPARSE_SHAPE
    stride = round(1 / SPARSE_DENSITY)
    indices = random.integers(0, stride, (rows, width // stride), np.int32)
    indices += np.arange(0, width, stride, dtype=np.int32)
    starts = np.arange(0, indices.size + 1, indices.shape[1], dtype=np.int32)
    table = sparse.csr_array((random.random(indices.size, np.float32), indices.ravel(), starts), SPARSE_SHAPE)
    root.mkdir()
    sparse.save_npz(root / "wide.npz", table, compressed=False)
    np.save(root / "narrow.npy", random.random((rows, 10), np.float32))


def plain_loop(root: Path, output: Path) -> None:
    """What one would write by hand: two threads decode, resize and write the same records."""

    def write(number: int) -> None:
        with open(output / f"{number}.tfrecord", "wb") as file:
            for path in paths[number::2]:
                with Image.open(path) as image:
                    upright = ImageOps.exif_transpose(image).convert("RGB")
                pixels = np.asarray(upright.resize((128, 128), Image.Resampling.BILINEAR))
                file.write(record_format.serialize(record_format.Record(path.stem, pixels)))

    output.mkdir()
    paths = sorted(root.rglob("*.jpg"))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, range(2)))


def preprocess(root: Path, output: Path) -> None:
    with contextlib.redirect_stdout(None):
        prepare(DataConfig(root=str(root)), str(output))


def _measure_here(job: Callable[[Path, Path], None], root: Path) -> Cost:
    for module in ("pipeline.job.launch", "tensorflow_datasets.proto"):
        importlib.import_module(module)  # Imports are start-up, and stay out of the time.
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MMI_TF_CACHE"] = scratch
        start = time.perf_counter()
        job(root, Path(scratch, "records"))
        seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Cost(seconds, peak / (1e6 if sys.platform == "darwin" else 1e3))


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """Peak memory is counted for a whole process, so each measurement gets its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measure(name: str, job: Callable[[Path, Path], None], root: Path) -> Cost:
    cost = in_new_process(_measure_here, job, root)
    print(f"{name:<44}{cost.seconds:7.2f} s{cost.megabytes:7.0f} MB", flush=True)
    return cost


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        few, many, table = (Path(folder, name) for name in ("few", "many", "table"))
        make_photos(few, PHOTOS)
        make_photos(many, 10 * PHOTOS)
        small = measure(f"{PHOTOS:,} JPEGs", preprocess, few)
        large = measure(f"{10 * PHOTOS:,} JPEGs", preprocess, many)
        plain = measure(f"{10 * PHOTOS:,} JPEGs, plain two-thread loop", plain_loop, many)
        shutil.rmtree(many)
        in_new_process(make_sparse_table, table)
        rows, width = SPARSE_SHAPE
        wide = measure(f"{rows:,} x {width:,} table, {SPARSE_DENSITY:.0%} filled", preprocess, table)
    print(f"time against the plain loop: {large.seconds / plain.seconds:.2f} (target: at most 1)")
    print(f"time at ten times the data: {large.seconds / small.seconds:.1f} (at most 11)")
    print(f"memory at ten times the data: {large.megabytes / small.megabytes:.2f} (at most 2)")
    print(f"memory for the sparse table: {wide.megabytes / 1000:.2f} GB (at most 4)")


if __name__ == "__main__":
    main()
