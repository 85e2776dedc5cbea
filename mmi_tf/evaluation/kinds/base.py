"""What every kind of domain tells the evaluation."""

import abc
import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, Protocol

import numpy as np

from mmi_tf.evaluation.config import EvaluateConfig
from mmi_tf.evaluation.extractors.choice import Judges
from mmi_tf.evaluation.findings import Gaps
from mmi_tf.evaluation.metrics.squared_error import mse
from mmi_tf.evaluation.samples import RivalData, ScoredSample
from pipeline.manifest import Domain

Scores = dict[str, float]


def finite_only(scores: Scores) -> Scores:
    """Leaves out scores that are undefined on this sample."""
    return {name: value for name, value in scores.items() if math.isfinite(value)}


@dataclasses.dataclass
class Context:
    """What the scorers of one evaluation share."""

    config: EvaluateConfig
    fingerprint: str
    sample: ScoredSample
    rival_data: RivalData
    judges: Judges
    gaps: Gaps


class SetScorer(Protocol):
    """Scores a set of outputs into one domain, without their partners."""

    def score(self, outputs: np.ndarray, source: Domain, learned_rival: bool) -> Scores: ...

    def score_real(self) -> Scores:
        """What the domain's own examples get."""

    def describe(self, output_count: int) -> Mapping[str, object]:
        """The sample sizes and the extractor behind `score`."""


class Kind(abc.ABC):
    """Methods take and return arrays in scoring units, unless they say otherwise."""

    learned_rivals: ClassVar[Sequence[str]] = ()
    """Methods of `Regressions`."""
    has_brightness: ClassVar[bool] = False
    has_sentences: ClassVar[bool] = False
    is_point: ClassVar[bool] = False
    """Whether examples are vectors, which are drawn as scatter plots; otherwise they are pictures."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain

    @abc.abstractmethod
    def scale(self, examples: np.ndarray) -> np.ndarray:
        """From the user's units to scoring units."""

    @abc.abstractmethod
    def score_pairs(self, outputs: np.ndarray, partners: np.ndarray, config: EvaluateConfig) -> Scores: ...

    @abc.abstractmethod
    def set_scorer(self, context: Context) -> SetScorer | None: ...

    def pictures(self, examples: np.ndarray) -> np.ndarray:
        """Examples as numbers whose distances mean something: `[N, H, W, C]` in [0, 1] unless `is_point`."""
        return examples

    def flatten(self, examples: np.ndarray) -> np.ndarray:
        pictures = self.pictures(examples)
        return pictures.reshape(len(pictures), math.prod(pictures.shape[1:]))

    def nearest_valid(self, predictions: np.ndarray) -> np.ndarray:
        """Brings a rival's arithmetic back among the values that the domain can have."""
        return predictions

    def error(self, outputs: np.ndarray, originals: np.ndarray) -> float:
        return mse(outputs, originals)

    def can_hold(self, source: Domain) -> bool:
        """Whether an example of `source` could pass for one of this domain unchanged."""
        return source.space == self.domain.space

    def copies(self, inputs: np.ndarray, source: Kind) -> np.ndarray | None:
        """`inputs`, which are in the user's units, passed off as this domain's. None if they can't be."""
        return self.scale(inputs) if self.can_hold(source.domain) else None

    def unpaired_rivals(
        self, source: Domain, inputs: np.ndarray, typical: Callable[[str], np.ndarray]
    ) -> dict[str, np.ndarray]:
        """Outputs that need no pairs. `typical` gives a domain's `summarise` of its training rows."""
        return {"mean": self.repeat(self.nearest_valid(typical(self.domain.name)), len(inputs))}

    def summarise(self, examples: np.ndarray) -> np.ndarray:
        """The best constant output, as a batch of one."""
        return examples.mean(axis=0, keepdims=True, dtype=np.float64).astype(np.float32)

    @staticmethod
    def repeat(example: np.ndarray, count: int) -> np.ndarray:
        return np.broadcast_to(example, (count, *example.shape[1:]))
