"""The mean reciprocal rank of section 3.4."""

import numpy as np


def mrr(similarities: np.ndarray, is_target: np.ndarray, own_columns: np.ndarray) -> float:
    """Ranks a pool of sentences (columns) for each output (row), and finds the first of the target domain.

    `own_columns` is where each row's input stands in the pool. It is left out: it would otherwise come
    first for every output that keeps its content, and for every real sentence.
    """
    similarities = similarities.copy()
    similarities[np.arange(len(similarities)), own_columns] = -np.inf
    nearest_target = similarities[:, is_target].max(axis=1, keepdims=True)
    ranks = 1 + np.count_nonzero(similarities[:, ~is_target] > nearest_target, axis=1)
    return float(np.mean(1 / ranks))
