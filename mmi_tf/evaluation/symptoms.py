"""Recognises the usual ways in which a translation fails."""

import numpy as np

from mmi_tf.evaluation.kinds.base import Kind
from mmi_tf.evaluation.metrics.squared_error import variance
from mmi_tf.evaluation.samples import ScoredSample

COLLAPSED_BELOW = 0.02
"""The outputs' variance, as a share of the real examples'."""
COPIES_BELOW = 0.02
"""The distance from input to output, as a share of that from input to real target."""
INVERTED_BELOW = -0.4
"""The mean correlation of an output's brightness with its partner's or, without one, its input's."""
MOST_EXAMPLES = 256


def find_symptoms(outputs: np.ndarray, source: Kind, target: Kind, sample: ScoredSample) -> list[str]:
    """`outputs` are in the target's scoring units."""
    inputs, real = sample.examples[source.domain.name], sample.examples[target.domain.name]
    input_rows, real_rows = sample.partners(source.domain.name, target.domain.name)[:, :MOST_EXAMPLES]
    is_paired = len(input_rows) > 1
    if not is_paired:
        input_rows = real_rows = np.arange(min(len(inputs), len(real), MOST_EXAMPLES))
    if len(input_rows) < 2:
        return []
    inputs, outputs, real = inputs[input_rows], outputs[input_rows], target.scale(real[real_rows])

    symptoms = []
    if variance(target.flatten(outputs)) < COLLAPSED_BELOW * variance(target.flatten(real)):
        symptoms.append("collapsed")
    copies = target.copies(inputs, source)
    if copies is not None and target.error(outputs, copies) < COPIES_BELOW * target.error(real, copies):
        symptoms.append("copies")
    if target.has_brightness and (is_paired or source.has_brightness):
        reference = real if is_paired else source.scale(inputs)
        if reference.shape[:3] == outputs.shape[:3] and _correlation(outputs, reference) < INVERTED_BELOW:
            symptoms.append("inverted" if is_paired else "inverts_input")
    return symptoms


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    def standardised_brightness(images: np.ndarray) -> np.ndarray:
        brightness = images.mean(axis=-1).reshape(len(images), -1)
        centred = brightness - brightness.mean(axis=1, keepdims=True)
        return centred / (centred.std(axis=1, keepdims=True) + 1e-6)

    return float(np.mean(standardised_brightness(first) * standardised_brightness(second)))
