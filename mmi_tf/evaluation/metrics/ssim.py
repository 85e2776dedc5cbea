"""Structural similarity (Wang et al., 2004), with its 11 px Gaussian window.

It equals `tf.image.ssim`, which is several times slower because it does not blur one axis at a time.
"""

import functools
import itertools

import numpy as np
import scipy.linalg
import scipy.signal

WINDOW, SIGMA = 11, 1.5
C1, C2 = 0.01**2, 0.03**2
# Tiles keep the blurring matrices small, and batches keep the work in the processor's cache.
TILE, VALUES_PER_BATCH = 64, 50_000


def ssim(outputs: np.ndarray, partners: np.ndarray) -> float:
    """The mean over float32 images `[N, H, W, C]` in which black is 0 and white is 1."""
    count, height, width, channels = outputs.shape
    window = min(WINDOW, height, width)
    down, across, reach = height - window + 1, width - window + 1, TILE + window - 1
    size = max(1, VALUES_PER_BATCH // outputs[0, :reach, :reach].size)
    total = 0.0
    for start, top, left in itertools.product(
        range(0, count, size), range(0, down, TILE), range(0, across, TILE)
    ):
        part = np.s_[start : start + size, top : top + reach, left : left + reach]
        x, y = (np.moveaxis(images[part], 3, 1).copy() for images in (outputs, partners))
        total += float(_similarities(x, y, window).sum())
    return total / (count * down * across * channels)


def _similarities(x: np.ndarray, y: np.ndarray, window: int) -> np.ndarray:
    down, across = (_blur(side, window) for side in x.shape[-2:])
    mean_x, mean_y, mean_product, mean_squares = (
        down.T @ planes @ across for planes in (x, y, x * y, x * x + y * y)
    )
    product, squares = 2 * mean_x * mean_y, mean_x**2 + mean_y**2
    return (product + C1) / (squares + C1) * (2 * mean_product - product + C2) / (mean_squares - squares + C2)


@functools.cache
def _blur(side: int, window: int) -> np.ndarray:
    """A column for each place where the window fits."""
    taps = scipy.signal.windows.gaussian(window, SIGMA)
    return scipy.linalg.convolution_matrix(taps / taps.sum(), side, "valid").T.astype(np.float32, order="C")
