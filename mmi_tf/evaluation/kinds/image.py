"""Images, scored with black at 0 and white at 1."""

from collections.abc import Mapping

import numpy as np

from mmi_tf.evaluation.config import EvaluateConfig
from mmi_tf.evaluation.extractors.choice import Judge
from mmi_tf.evaluation.extractors.extractor import Activations
from mmi_tf.evaluation.kinds.base import Context, Kind, Scores
from mmi_tf.evaluation.metrics.fid import fid
from mmi_tf.evaluation.metrics.inception_score import inception_score
from mmi_tf.evaluation.metrics.kid import kid
from mmi_tf.evaluation.metrics.squared_error import mse, psnr
from mmi_tf.evaluation.metrics.ssim import ssim
from mmi_tf.evaluation.units import unit_pixels
from pipeline.colour import are_convertible, with_channels
from pipeline.manifest import Domain
from pipeline.record_format import NO_LABEL


class ImageKind(Kind):
    learned_rivals = ("ridge",)
    has_brightness = True

    def scale(self, examples: np.ndarray) -> np.ndarray:
        return unit_pixels(examples, self.domain)

    def nearest_valid(self, predictions: np.ndarray) -> np.ndarray:
        return np.clip(predictions, 0, 1)

    def copies(self, inputs: np.ndarray, source: Kind) -> np.ndarray | None:
        if self.can_hold(source.domain):
            return self.scale(inputs)
        if isinstance(source, ImageKind) and are_convertible(source.domain.shape, self.domain.shape):
            return with_channels(source.scale(inputs), self.domain.shape[-1])
        return None

    def score_pairs(self, outputs: np.ndarray, partners: np.ndarray, config: EvaluateConfig) -> Scores:
        return {
            "ssim": ssim(outputs, partners),
            "psnr": psnr(outputs, partners),
            "mse": mse(outputs, partners),
        }

    def set_scorer(self, context: Context) -> FeatureScorer | None:
        return FeatureScorer.create(self, context)


class FeatureScorer:
    """FID, KID, the Inception score and, where the extractor knows the labels, accuracy."""

    def __init__(self, kind: Kind, context: Context, judge: Judge) -> None:
        self._kind, self._context, self._judge = kind, context, judge
        real = kind.scale(context.sample.examples[kind.domain.name])
        self._real = judge.extractor.of_real(self._upright_pictures(real), context.fingerprint)

    @classmethod
    def create(cls, kind: Kind, context: Context) -> FeatureScorer | None:
        judge = context.judges.of(kind.domain, may_classify=kind.has_brightness)
        return cls(kind, context, judge) if judge else None

    def score(self, outputs: np.ndarray, source: Domain, learned_rival: bool) -> Scores:
        extractor = self._judge.extractor
        if learned_rival and extractor.max_images:
            return {}  # It would double the time spent in Inception.
        generated = extractor(self._upright_pictures(outputs))
        return {
            "fid": fid(self._real.features, generated.features),
            "kid": kid(self._real.features, generated.features, self._context.config.seed),
            **self._score_logits(generated, source),
        }

    def score_real(self) -> Scores:
        return self._score_logits(self._real, self._kind.domain)

    def describe(self, output_count: int) -> Mapping[str, object]:
        extractor = self._judge.extractor
        return {
            "extractor": extractor.name,
            "extractor_real": len(self._real.features),
            "extractor_outputs": min(output_count, extractor.max_images or output_count),
        }

    def _score_logits(self, activations: Activations, source: Domain) -> Scores:
        scores = {"inception_score": inception_score(activations.logits)}
        labels = self._context.sample.labels(source.name)
        if labels is not None and source.label_count == self._judge.extractor.class_count:
            is_right = (activations.logits.argmax(axis=1) == labels)[labels != NO_LABEL]
            if len(is_right):
                scores["accuracy"] = float(is_right.mean())
        return scores

    def _upright_pictures(self, examples: np.ndarray) -> np.ndarray:
        return self._judge.upright(self._kind.pictures(examples[: self._judge.extractor.max_images]))
