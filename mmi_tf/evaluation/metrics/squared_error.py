"""The scores that rest on the squared error between outputs and their partners."""

import numpy as np

# An exact output has an infinite PSNR, which JSON can't hold.
HIGHEST_PSNR = 100.0


def mse(outputs: np.ndarray, partners: np.ndarray) -> float:
    return float(_error_by_example(outputs, partners).mean())


def psnr(outputs: np.ndarray, partners: np.ndarray) -> float:
    """The mean over images in which black is 0 and white is 1, in decibels."""
    errors = np.maximum(_error_by_example(outputs, partners), 10 ** (-HIGHEST_PSNR / 10))
    return float(-10 * np.log10(errors).mean())


def r2(outputs: np.ndarray, partners: np.ndarray) -> float:
    """The explained share of the variance, pooled over columns. NaN if the partners are all alike."""
    total = variance(partners)
    return 1 - mse(outputs, partners) / total if total else np.nan


def variance(examples: np.ndarray) -> float:
    """The error of the best constant output."""
    return mse(examples, examples.mean(axis=0, dtype=np.float64).astype(examples.dtype))


def _error_by_example(outputs: np.ndarray, partners: np.ndarray) -> np.ndarray:
    difference = (outputs - partners).reshape(len(outputs), -1)
    return np.einsum("ij,ij->i", difference, difference, dtype=np.float64) / difference.shape[1]
