"""Speed and memory of preprocessing, on made-up data."""

import importlib
import resource
import shutil
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from benchmarks import made_up
from benchmarks.measuring import header, in_new_process, row, scratch, seconds
from pipeline import record_format
from pipeline.config import DataConfig
from pipeline.prepare import prepare

PHOTOS = 1_500
SPARSE_SHAPE = (100_000, 20_000)
SPARSE_DENSITY = 0.05


class Cost(NamedTuple):
    seconds: float
    megabytes: float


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
    prepare(DataConfig(root=str(root)), str(output))


def _measure_here(job: Callable[[Path, Path], None], root: Path) -> Cost:
    for module in ("pipeline.job.launch", "tensorflow_datasets.proto"):
        importlib.import_module(module)  # Imports are start-up, and stay out of the time.
    with scratch() as folder:
        taken = seconds(job, root, folder / "records")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Cost(taken, peak / (1e6 if sys.platform == "darwin" else 1e3))


def measure(name: str, job: Callable[[Path, Path], None], root: Path) -> Cost:
    cost = in_new_process(_measure_here, job, root)
    row(name, *cost)
    return cost


def main() -> None:
    header("Input", "Seconds", "Peak MB")
    with scratch() as folder:
        few, many, table = (folder / name for name in ("few", "many", "table"))
        made_up.photos(few, PHOTOS // 2, side=256)
        made_up.photos(many, 10 * PHOTOS // 2, side=256)
        small = measure(f"{PHOTOS:,} JPEGs", preprocess, few)
        large = measure(f"{10 * PHOTOS:,} JPEGs", preprocess, many)
        plain = measure(f"{10 * PHOTOS:,} JPEGs, plain two-thread loop", plain_loop, many)
        shutil.rmtree(many)
        in_new_process(make_sparse_table, table)
        rows, width = SPARSE_SHAPE
        measure(f"{rows:,} x {width:,} table, {SPARSE_DENSITY:.0%} filled", preprocess, table)
    print()
    header(f"{10 * PHOTOS:,} JPEGs against", "Time", "Memory")
    for name, other in {"the plain loop": plain, "a tenth as many": small}.items():
        row(name, large.seconds / other.seconds, large.megabytes / other.megabytes)


if __name__ == "__main__":
    main()
