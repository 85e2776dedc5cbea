"""Between grey and RGB, for NumPy's arrays and TensorFlow's alike."""

from typing import Any

import numpy as np

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
"""ITU-R BT.601, as in JPEG and Pillow."""


def are_convertible(*shapes: tuple[int, ...]) -> bool:
    """Whether pictures of these shapes differ at most in being grey or RGB."""
    channels = {shape[-1] for shape in shapes}
    return len({shape[:-1] for shape in shapes}) == 1 and (len(channels) == 1 or channels == {1, 3})


def with_channels(pictures: Any, channels: int) -> Any:
    """`pictures` are floats."""
    if pictures.shape[-1] == channels:
        return pictures
    if channels == 3:
        return pictures * np.ones(3, np.float32)
    return sum(pictures[..., index : index + 1] * weight for index, weight in enumerate(LUMA))
