"""Made-up data. Each writer fills `root` with paired domains `d0`, `d1` ... of `count` examples.

Large libraries are imported late, to stay out of the time and memory of measured processes.
"""

import io
import itertools
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

COLUMNS = 50
DISTINCT_PICTURES = 200
_WORDS = "the a red small old dog river house sings runs under near today slowly never bright"


def photos(root: Path, count: int, domains: int = 2, side: int = 128) -> None:
    """JPEGs with coarse shapes and fine grain, as photos have."""

    def write(random: np.random.Generator, file: io.BytesIO) -> None:
        shapes = Image.fromarray(random.integers(30, 226, (12, 12, 3), np.uint8)).resize((side, side))
        grainy = np.asarray(shapes) + random.normal(0, 8, (side, side, 3))
        Image.fromarray(grainy.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=90)

    _pictures(root, count, domains, ".jpg", write)


def label_maps(root: Path, count: int, domains: int = 2, side: int = 128) -> None:
    def write(random: np.random.Generator, file: io.BytesIO) -> None:
        regions = Image.fromarray(random.integers(0, 12, (6, 6), np.uint8))
        regions.resize((side, side), Image.Resampling.NEAREST).save(file, "PNG")

    _pictures(root, count, domains, ".png", write)


def deep_pictures(root: Path, count: int) -> None:
    import tifffile

    def write(random: np.random.Generator, file: io.BytesIO) -> None:
        tifffile.imwrite(file, random.integers(0, 4096, (5, 64, 64), np.uint16))

    _pictures(root, count, 2, ".tif", write)


def _pictures(
    root: Path,
    count: int,
    domains: int,
    suffix: str,
    write: Callable[[np.random.Generator, io.BytesIO], None],
) -> None:
    random = np.random.default_rng(0)
    for domain in range(domains):
        (root / f"d{domain}").mkdir(parents=True)
        files = [io.BytesIO() for _ in range(min(count, DISTINCT_PICTURES))]
        for file in files:
            write(random, file)
        for number, file in zip(range(count), itertools.cycle(files)):
            (root / f"d{domain}" / f"{number}{suffix}").write_bytes(file.getvalue())


def tables(root: Path, count: int, domains: int = 2, suffix: str = ".csv") -> None:
    """Noisy linear views of ten clusters."""
    import pandas as pd
    from scipy import sparse

    root.mkdir(parents=True)
    random = np.random.default_rng(0)
    hidden = random.normal(0, 3, (10, 8))[random.integers(10, size=count)] + random.normal(size=(count, 8))
    for domain in range(domains):
        rows = (hidden @ random.normal(size=(8, COLUMNS)) + random.normal(size=(count, COLUMNS))).astype("f4")
        table, path = pd.DataFrame(rows).add_prefix("c"), root / f"d{domain}{suffix}"
        match suffix:
            case ".csv":
                table.to_csv(path, index=False)
            case ".parquet":
                table.to_parquet(path)
            case ".npy":
                np.save(path, rows)
            case ".npz":
                sparse.save_npz(path, sparse.csr_array(rows * (rows > 10)))
            case ".h5ad":
                import anndata

                anndata.AnnData(rows).write_h5ad(path)


def sentences(root: Path, count: int, domains: int = 2) -> None:
    root.mkdir(parents=True)
    random = np.random.default_rng(0)
    for domain in range(domains):
        lines = (" ".join(random.choice(_WORDS.split(), random.integers(4, 20))) for _ in range(count))
        (root / f"d{domain}.txt").write_text("\n".join(lines))
