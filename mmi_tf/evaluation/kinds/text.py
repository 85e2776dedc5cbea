"""Sentence embeddings, scored at unit length, where distances rank as cosines do."""

from collections.abc import Callable, Mapping

import numpy as np

from mmi_tf.evaluation.config import EvaluateConfig
from mmi_tf.evaluation.kinds.base import Context, Kind, Scores
from mmi_tf.evaluation.kinds.vector import VectorKind, score_matches
from mmi_tf.evaluation.metrics import matching
from mmi_tf.evaluation.metrics.distances import squared_distances
from mmi_tf.evaluation.metrics.mrr import mrr
from pipeline.manifest import Domain

LONG_SHIFT = 4
"""MRR rewards overstating the target, so this shows how much of it is to be had without learning."""


class TextKind(Kind):
    learned_rivals = VectorKind.learned_rivals
    has_sentences = True
    is_point = True

    def scale(self, examples: np.ndarray) -> np.ndarray:
        lengths = np.linalg.norm(examples, axis=1, keepdims=True)
        return (examples / np.where(lengths > 0, lengths, 1)).astype(np.float32)

    def nearest_valid(self, predictions: np.ndarray) -> np.ndarray:
        return self.scale(predictions)

    def score_pairs(self, outputs: np.ndarray, partners: np.ndarray, config: EvaluateConfig) -> Scores:
        return score_matches(outputs, partners)

    def set_scorer(self, context: Context) -> RetrievalScorer:
        return RetrievalScorer(self, context)

    def unpaired_rivals(
        self, source: Domain, inputs: np.ndarray, typical: Callable[[str], np.ndarray]
    ) -> dict[str, np.ndarray]:
        rivals = super().unpaired_rivals(source, inputs, typical)
        if self.can_hold(source):
            shift = typical(self.domain.name) - typical(source.name)
            rivals["mean_shift"] = self.scale(inputs + shift)
            rivals["long_shift"] = self.scale(inputs + LONG_SHIFT * shift)
        return rivals


class RetrievalScorer:
    """Content retention, and MRR among the scored sentences of all domains with the target's encoder."""

    def __init__(self, kind: TextKind, context: Context) -> None:
        self._target = kind.domain
        examples = context.sample.examples
        names = [domain.name for domain in context.sample.domains if kind.can_hold(domain)]
        self._pool = np.concatenate([kind.scale(examples[name]) for name in names])
        self._owners = np.repeat(names, [len(examples[name]) for name in names])

    def score(self, outputs: np.ndarray, source: Domain, learned_rival: bool) -> Scores:
        inputs = self._pool[self._owners == source.name]
        if not len(inputs):
            return {}  # Embeddings of different encoders can't be compared.
        retention = matching.top1(squared_distances(outputs, inputs))
        return {"mrr": self._mrr(outputs, source), "content_retention": retention}

    def score_real(self) -> Scores:
        is_target = self._owners == self._target.name
        return {} if is_target.all() else {"mrr": self._mrr(self._pool[is_target], self._target)}

    def describe(self, output_count: int) -> Mapping[str, object]:
        return {"sentence_pool": len(self._pool)}

    def _mrr(self, outputs: np.ndarray, source: Domain) -> float:
        own_columns = np.flatnonzero(self._owners == source.name)
        return mrr(outputs @ self._pool.T, self._owners == self._target.name, own_columns)
