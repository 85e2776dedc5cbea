import numpy as np
import pytest
from PIL import Image

from pipeline.config import DataConfig
from pipeline.prepare import prepare


@pytest.fixture
def root(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


@pytest.fixture
def run(root, tmp_path):
    """Preprocesses `root` with the given `data:` keys."""
    return lambda **keys: prepare(DataConfig(**{"root": str(root), **keys}), str(tmp_path / "records"))


@pytest.fixture
def put(root):
    """Writes text, bytes, an array or a picture below `root`."""

    def put(name, content):
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        elif path.suffix == ".npy":
            np.save(path, content)
        else:
            (content if isinstance(content, Image.Image) else Image.fromarray(content)).save(path)
        return str(path)

    return put


@pytest.fixture
def noise():
    random = np.random.default_rng(0)
    return lambda *shape, top=256, dtype=np.uint8: random.integers(0, top, shape).astype(dtype)
