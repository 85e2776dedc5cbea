"""Scores of label maps, pooled over all pixels as in the Cityscapes benchmark."""

import numpy as np
import pandas as pd


def pixel_accuracy(outputs: np.ndarray, partners: np.ndarray) -> float:
    return float(np.mean(outputs == partners))


def mean_iou(outputs: np.ndarray, partners: np.ndarray) -> float:
    """The mean over the classes that occur in `partners`."""
    overlaps = []
    for value in pd.unique(partners.ravel()):
        drawn, true = outputs == value, partners == value
        overlaps.append(np.count_nonzero(drawn & true) / np.count_nonzero(drawn | true))
    return float(np.mean(overlaps))
