"""Input files for `translate`, written below the working directory."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image


def write_picture(path, size=(24, 24), channels=3, seed=0, **options):
    """Returns the pixels as stored, [height, width, channels]."""
    pixels = np.random.default_rng(seed).integers(256, size=(*size, channels), dtype=np.uint8)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.squeeze(-1) if channels == 1 else pixels).save(path, **options)
    return read_picture(path)


def read_picture(path):
    with Image.open(path) as image:
        return np.atleast_3d(image)


def write_table(path, columns="xyz", ids=("007", "b", "c"), seed=0):
    values = np.random.default_rng(seed).normal(size=(len(ids), len(columns))).astype(np.float32)
    table = pd.DataFrame(values, pd.Index(ids, name="id"), list(columns))
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path)
    return table


def read_table(path):
    return pd.read_csv(path, dtype={"id": str}).set_index("id")


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())
