"""Label maps, scored in the user's class values and pictured through their palette."""

import functools
from collections.abc import Callable

import matplotlib
import numpy as np

from mmi_tf.evaluation.config import EvaluateConfig
from mmi_tf.evaluation.kinds.base import Context, Kind, Scores
from mmi_tf.evaluation.kinds.image import FeatureScorer
from mmi_tf.evaluation.metrics.segmentation import mean_iou, pixel_accuracy
from pipeline.manifest import Domain


class LabelMapKind(Kind):
    def scale(self, examples: np.ndarray) -> np.ndarray:
        return examples

    def pictures(self, examples: np.ndarray) -> np.ndarray:
        values = np.array(self.domain.class_values)
        classes = np.searchsorted(values, examples[..., 0]).clip(max=len(values) - 1)
        # A value that training never saw is black.
        return self._colours[classes] * (values[classes] == examples[..., 0])[..., None]

    def error(self, outputs: np.ndarray, originals: np.ndarray) -> float:
        """Half the squared distance between one-hot pixels, which is the share that differ."""
        return 1 - pixel_accuracy(outputs, originals)

    def score_pairs(self, outputs: np.ndarray, partners: np.ndarray, config: EvaluateConfig) -> Scores:
        counted = ~np.isin(partners, config.ignore_classes)
        if not counted.any():
            return {}
        outputs, partners = outputs[counted], partners[counted]
        return {"pixel_accuracy": pixel_accuracy(outputs, partners), "mean_iou": mean_iou(outputs, partners)}

    def set_scorer(self, context: Context) -> FeatureScorer | None:
        return FeatureScorer.create(self, context)

    def unpaired_rivals(
        self, source: Domain, inputs: np.ndarray, typical: Callable[[str], np.ndarray]
    ) -> dict[str, np.ndarray]:
        return {"majority": self.repeat(typical(self.domain.name), len(inputs))}

    def summarise(self, examples: np.ndarray) -> np.ndarray:
        values = np.array(self.domain.class_values, examples.dtype)
        counts = [np.count_nonzero(examples == value, axis=0, keepdims=True) for value in values]
        return values[np.argmax(counts, axis=0)]

    @functools.cached_property
    def _colours(self) -> np.ndarray:
        if self.domain.palette:
            return np.array(self.domain.palette, np.float32) / 255
        evenly_spaced = np.linspace(0, 1, len(self.domain.class_values))
        return matplotlib.colormaps["turbo"](evenly_spaced)[:, :3].astype(np.float32)
