"""Tables and point clouds, scored in the target's standardised columns."""

import hashlib
from collections.abc import Mapping

import numpy as np
from sklearn.preprocessing import normalize

from mmi_tf.evaluation.config import EvaluateConfig
from mmi_tf.evaluation.kinds.base import Context, Kind, Scores
from mmi_tf.evaluation.metrics import geometry_score, matching
from mmi_tf.evaluation.metrics.distances import squared_distances
from mmi_tf.evaluation.metrics.modes import mode_coverage
from mmi_tf.evaluation.metrics.squared_error import mse, r2
from mmi_tf.evaluation.metrics.wasserstein import wasserstein
from pipeline.errors import UserError
from pipeline.manifest import Domain

MOST_CLOUD_POINTS = 1024
# Fewer points make the Geometry Score's largest scale so large that the complex is slow and says nothing.
FEWEST_GEOMETRY_POINTS = 500
GEOMETRY_COLUMNS = (2, 3)


class VectorKind(Kind):
    learned_rivals = ("ridge", "kernel_ridge", "procrustes")
    is_point = True

    def __init__(self, domain: Domain) -> None:
        super().__init__(domain)
        self._mean = np.array(domain.mean, np.float32)
        self._std = np.array([std or 1 for std in domain.std], np.float32)

    def scale(self, examples: np.ndarray) -> np.ndarray:
        scaled = np.subtract(examples, self._mean, dtype=np.float32)
        scaled /= self._std
        return scaled

    def unscale(self, examples: np.ndarray) -> np.ndarray:
        return examples * self._std + self._mean

    def score_pairs(self, outputs: np.ndarray, partners: np.ndarray, config: EvaluateConfig) -> Scores:
        matched = [outputs, partners]
        if config.match_on == "unit_rows":
            matched = [normalize(self.unscale(rows)) for rows in matched]
        return {"mse": mse(outputs, partners), "r2": r2(outputs, partners), **score_matches(*matched)}

    def set_scorer(self, context: Context) -> CloudScorer:
        return CloudScorer(self, context)


def score_matches(outputs: np.ndarray, partners: np.ndarray) -> Scores:
    if len(partners) < 2:
        return {}
    distances = squared_distances(outputs, partners)
    return {"foscttm": matching.foscttm(distances), "top1": matching.top1(distances)}


class CloudScorer:
    """Wasserstein distance; for 2 or 3 columns the Geometry Score; for a known mixture, its modes."""

    def __init__(self, kind: VectorKind, context: Context) -> None:
        self._kind, self._context = kind, context
        self._real = context.sample.examples[kind.domain.name]
        self._known_living_times: dict[bytes, np.ndarray] = {}

    def score(self, outputs: np.ndarray, source: Domain, learned_rival: bool) -> Scores:
        cloud, real = outputs[:MOST_CLOUD_POINTS], self._kind.scale(self._real[:MOST_CLOUD_POINTS])
        return {
            "wasserstein": wasserstein(cloud, real),
            **self._score_geometry(cloud, real),
            **self._score_modes(outputs),
        }

    def score_real(self) -> Scores:
        return self._score_modes(self._kind.scale(self._real))

    def describe(self, output_count: int) -> Mapping[str, object]:
        return {
            "cloud_real": min(len(self._real), MOST_CLOUD_POINTS),
            "cloud_outputs": min(output_count, MOST_CLOUD_POINTS),
        }

    def _score_modes(self, points: np.ndarray) -> Scores:
        centres, sigma = self._kind.domain.mixture_centres, self._kind.domain.mixture_sigma
        if not centres or not sigma:
            return {}
        modes, close = mode_coverage(self._kind.unscale(points), np.array(centres), sigma)
        return {"modes": modes, "within_3_sigma": close}

    def _score_geometry(self, cloud: np.ndarray, real: np.ndarray) -> Scores:
        if cloud.shape[1] not in GEOMETRY_COLUMNS or not self._context.config.geometry_draws:
            return {}
        count = min(len(cloud), len(real))  # The score's scale depends on the number of points.
        if count < FEWEST_GEOMETRY_POINTS:
            self._context.gaps.inapplicable.append(
                f"No Geometry Score: it needs {FEWEST_GEOMETRY_POINTS} points a domain."
            )
            return {}
        try:
            living_times = [self._living_times(points[:count]) for points in (cloud, real)]
        except UserError as error:
            self._context.gaps.missing.append(f"Geometry Score: {error}")
            return {}
        return {"geometry_score": geometry_score.geometry_score(*living_times)}

    def _living_times(self, points: np.ndarray) -> np.ndarray:
        key = hashlib.sha256(points.tobytes()).digest()
        if key not in self._known_living_times:
            config = self._context.config
            self._known_living_times[key] = geometry_score.mean_living_times(
                points, config.geometry_draws, config.seed
            )
        return self._known_living_times[key]
