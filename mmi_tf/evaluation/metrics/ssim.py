"""Structural similarity (Wang et al., 2004), with its 11 px Gaussian window."""

import numpy as np
import tensorflow as tf

WINDOW = 11
VALUES_PER_BATCH = 2_000_000


def ssim(outputs: np.ndarray, partners: np.ndarray) -> float:
    """The mean over float32 images `[N, H, W, C]` in which black is 0 and white is 1."""
    window = min(WINDOW, *outputs.shape[1:3])
    size = max(1, VALUES_PER_BATCH // outputs[0].size)
    batches = [
        tf.image.ssim(outputs[start : start + size], partners[start : start + size], 1.0, filter_size=window)
        for start in range(0, len(outputs), size)
    ]
    return float(np.concatenate(batches).mean())
