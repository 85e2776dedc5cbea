"""Which extractor judges the images of each domain."""

import functools
from typing import NamedTuple

import numpy as np
import scipy.ndimage

from mmi_tf.evaluation.config import NAMED_EXTRACTORS, EvaluateConfig
from mmi_tf.evaluation.extractors import inception
from mmi_tf.evaluation.extractors.classifier import train_classifier
from mmi_tf.evaluation.extractors.extractor import Extractor
from mmi_tf.evaluation.findings import Gaps
from mmi_tf.evaluation.samples import LARGE_IMAGE_SIDE, is_large_image
from mmi_tf.hardware import inference_precision
from pipeline.manifest import Domain
from pipeline.record_format import NO_LABEL
from pipeline.records import Records


class Judge(NamedTuple):
    extractor: Extractor
    rotation: int
    """Degrees counter-clockwise by which the domain's images differ from what the extractor knows."""

    def upright(self, images: np.ndarray) -> np.ndarray:
        if self.rotation % 90 == 0:
            return np.rot90(images, -self.rotation // 90, axes=(1, 2))
        return scipy.ndimage.rotate(images, -self.rotation, axes=(1, 2), reshape=False, order=1)


class Judges:
    """Loads or trains each extractor once, when first needed, and explains in `gaps` if there is none."""

    def __init__(self, records: Records, config: EvaluateConfig, gaps: Gaps) -> None:
        self._records = records
        self._config = config
        self._gaps = gaps
        self._classifier_of = functools.cache(lambda name: train_classifier(records, records.domain(name)))

    def of(self, domain: Domain, may_classify: bool) -> Judge | None:
        choice = self._config.extractor
        base, rotation = self._origin(domain)
        if choice == "none":
            return None
        if choice in ("auto", "classifier") and may_classify and self._has_classes(base):
            return Judge(self._classifier_of(base.name), rotation)
        if choice == "classifier":
            reason = "it has no labels to train a classifier on"
        elif choice == "auto" and not is_large_image(domain):
            reason = (
                f"it has no labels and its images are under {LARGE_IMAGE_SIDE} px. "
                "Set evaluate.extractor=inception to get them anyway"
            )
        else:
            return Judge(self._inception, rotation) if self._inception else None
        self._gaps.inapplicable.append(f"No FID, KID or IS into {domain.name}: {reason}.")
        return None

    def _origin(self, domain: Domain) -> tuple[Domain, int]:
        """The domain that `domain` is a rotation of, and by how much. A sketch looks like nothing else."""
        if domain.derived_from and not domain.edges:
            return self._records.domain(domain.derived_from), domain.rotation
        return domain, 0

    def _has_classes(self, domain: Domain) -> bool:
        labels = self._records.labels(domain.name, "train")
        return labels is not None and len(np.unique(labels[labels != NO_LABEL])) > 1

    @functools.cached_property
    def _inception(self) -> Extractor | None:
        choice, max_images = self._config.extractor, self._config.inception_examples
        try:
            if choice in NAMED_EXTRACTORS:
                bfloat16 = choice == "auto" and inference_precision() == "bfloat16"
                return inception.pretrained_inception(max_images, bfloat16)
            return inception.saved_inception(choice, max_images)
        except Exception as error:  # The hub, its HTTP client and TensorFlow share no narrower base class.
            reason = str(error).strip().partition("\n")[0]
            self._gaps.missing.append(f"FID, KID and IS: Inception could not be loaded ({reason}).")
            return None
