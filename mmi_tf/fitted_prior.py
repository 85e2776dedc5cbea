"""The distribution that a trained vector latent really has.

The ALI term pushes latents towards N(0, I), but it is outweighed or left out, so draws from N(0, I) decode
to scribbles. A Gaussian mixture fitted to the training latents gives plausible tuples.
"""

import warnings
from typing import NamedTuple

import numpy as np

MAX_LATENTS = 4000
MAX_COMPONENTS = 20
LATENTS_PER_AXIS = 3


class Prior(NamedTuple):
    shares: np.ndarray
    means: np.ndarray
    roots: np.ndarray
    """Cholesky factors of the covariances."""

    @classmethod
    def standard(cls, size: int) -> Prior:
        return cls(np.ones(1), np.zeros((1, size)), np.eye(size)[None])

    @classmethod
    def fit(cls, latents: np.ndarray) -> Prior:
        from sklearn.mixture import GaussianMixture

        count, size = latents.shape
        components = int(np.clip(count // (LATENTS_PER_AXIS * max(size, 32)), 1, MAX_COMPONENTS))
        floor = 1e-4 * latents.var(0).mean() + 1e-9
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # a rough fit will do
            mixture = GaussianMixture(components, reg_covar=floor, max_iter=10, random_state=0)
            mixture.fit(latents.astype(float))
        return cls(mixture.weights_, mixture.means_, np.linalg.cholesky(mixture.covariances_))

    def draw(self, count: int, random: np.random.Generator) -> np.ndarray:
        components = random.choice(len(self.shares), count, p=self.shares)
        latents = random.normal(size=(count, self.means.shape[1]))
        for component, (mean, root) in enumerate(zip(self.means, self.roots, strict=True)):
            latents[components == component] = mean + latents[components == component] @ root.T
        return latents
