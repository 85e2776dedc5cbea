"""From the user's units to those in which images are scored."""

import numpy as np

from pipeline.manifest import Domain


def unit_pixels(images: np.ndarray, domain: Domain) -> np.ndarray:
    """Black becomes 0 and white 1."""
    black, white = domain.value_range or (0, np.iinfo(domain.dtype).max)
    return (images.astype(np.float32) - np.float32(black)) / np.float32(white - black or 1)
