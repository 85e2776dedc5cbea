"""The rivals that learn from pairs: ridge, kernel ridge and Procrustes.

Each works on principal components of the source. That changes none of their predictions, and it avoids
a matrix of source columns by target columns, which for photos or gene tables would not fit in memory.
"""

import dataclasses
import functools

import numpy as np
import scipy.linalg
from sklearn.preprocessing import KernelCenterer

from mmi_tf.evaluation.metrics.distances import squared_distances

FEWEST_PAIRS = 3
MOST_KERNEL_PAIRS = 2000
# Multiples of the mean eigenvalue, and of the inverse mean squared distance between inputs.
PENALTIES = np.logspace(-5, 3, 17)
KERNEL_SHARPNESS = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
MOST_TUNING_ROWS = MOST_TUNING_COLUMNS = 512


@dataclasses.dataclass
class Components:
    """Centred, orthogonal features, of the paired inputs and of the inputs to translate."""

    paired: np.ndarray
    queries: np.ndarray
    eigenvalues: np.ndarray


class Regressions:
    """Predicts partners for `queries`. One instance serves every target that shares the `paired` inputs."""

    def __init__(self, paired: np.ndarray, queries: np.ndarray) -> None:
        centre = paired.mean(axis=0)
        self._paired, self._queries = paired - centre, queries - centre

    def ridge(self, partners: np.ndarray) -> np.ndarray:
        return _best_ridge([self._linear], partners)

    def kernel_ridge(self, partners: np.ndarray) -> np.ndarray:
        return _best_ridge(self._gaussian, partners[:MOST_KERNEL_PAIRS])

    def procrustes(self, partners: np.ndarray) -> np.ndarray:
        """The best rotation, with a shift and one scale. Between unlike widths it is also a projection."""
        centre = partners.mean(axis=0)
        components = self._linear
        covariances = components.paired.T @ (partners - centre)
        # Transposed and overwritten, LAPACK needs no copy of what can be a very wide matrix.
        right, strengths, left = scipy.linalg.svd(covariances.T, full_matrices=False, overwrite_a=True)
        scale = strengths.sum() / (np.sum((components.paired @ left.T) ** 2) or 1)
        return (scale * components.queries @ left.T) @ right.T + centre

    @functools.cached_property
    def _linear(self) -> Components:
        paired, queries = self._paired, self._queries
        if len(paired) <= paired.shape[1]:
            return _kernel_components(paired @ paired.T, queries @ paired.T)
        eigenvalues, axes = _leading_eigenvectors(paired.T @ paired)
        return Components(paired @ axes, queries @ axes, eigenvalues)

    @functools.cached_property
    def _gaussian(self) -> list[Components]:
        paired = self._paired[:MOST_KERNEL_PAIRS]
        within = squared_distances(paired, paired)
        across = squared_distances(self._queries, paired)
        gammas = np.divide(KERNEL_SHARPNESS, within.mean() or 1)
        return [_kernel_components(np.exp(-gamma * within), np.exp(-gamma * across)) for gamma in gammas]


def _kernel_components(within: np.ndarray, across: np.ndarray) -> Components:
    centerer = KernelCenterer().fit(within)
    eigenvalues, vectors = _leading_eigenvectors(centerer.transform(within))
    lengths = np.sqrt(eigenvalues).astype(np.float32)
    queries = centerer.transform(across).astype(np.float32) @ (vectors / lengths)
    return Components(vectors * lengths, queries, eigenvalues)


def _leading_eigenvectors(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Leaves out the directions that are only float32 rounding."""
    eigenvalues, vectors = np.linalg.eigh(matrix.astype(np.float64))
    kept = eigenvalues > max(1e-6 * eigenvalues[-1], 1e-12)
    return eigenvalues[kept], vectors[:, kept].astype(np.float32)


def _best_ridge(candidates: list[Components], partners: np.ndarray) -> np.ndarray:
    """Ridge with the components and the penalty that have the least leave-one-out error on the pairs."""
    centre = partners.mean(axis=0)
    centred = partners - centre
    columns = np.random.default_rng(0).permutation(centred.shape[1])[:MOST_TUNING_COLUMNS]
    trials = [(*_best_penalty(components, centred[:, columns]), components) for components in candidates]
    _, penalty, components = min(trials, key=lambda trial: trial[0])
    damped = (components.queries / (components.eigenvalues + penalty)).astype(np.float32)
    return damped @ (components.paired.T @ centred) + centre


def _best_penalty(components: Components, centred: np.ndarray) -> tuple[float, float]:
    """The least leave-one-out error, in closed form, and its penalty."""
    count, eigenvalues = len(centred), components.eigenvalues
    penalties = PENALTIES * (eigenvalues.sum() or 1) / count
    rows = components.paired[:MOST_TUNING_ROWS].astype(np.float64)
    solution = components.paired.T.astype(np.float64) @ centred / eigenvalues[:, None]
    unexplained = centred[:MOST_TUNING_ROWS] - rows @ solution
    leverages = 1 / count + (1 / (eigenvalues + penalties[:, None])) @ np.square(rows).T
    # What a penalty takes from the plain fit involves no cancellation, so float32 will do for these products.
    rows, solution = components.paired[:MOST_TUNING_ROWS], solution.astype(np.float32)
    trials = []
    for penalty, leverage in zip(penalties, leverages, strict=True):
        lost = rows @ (solution * (penalty / (eigenvalues + penalty)).astype(np.float32)[:, None])
        trials.append((float(np.mean(((unexplained + lost) / (1 - leverage[:, None])) ** 2)), float(penalty)))
    return min(trials)
