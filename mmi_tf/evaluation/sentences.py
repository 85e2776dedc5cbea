"""Nearest sentences before and after translation, as in the paper's Figure 9."""

from typing import NamedTuple

import numpy as np

from mmi_tf.evaluation.kinds import kind_of
from mmi_tf.evaluation.samples import ScoredSample
from mmi_tf.evaluation.translator import Translator

EXAMPLES_PER_DIRECTION = 4


class Neighbours(NamedTuple):
    sentence: str
    before: str | None
    """None between different encoders, whose embeddings can't be compared."""
    after: str


def nearest_sentences(model: Translator, sample: ScoredSample) -> dict[str, list[Neighbours]]:
    """For each direction between text domains: inputs, and the target's sentences that are nearest."""
    texts = {
        name: sample.texts(name) for name, domain in model.domains.items() if kind_of(domain).has_sentences
    }

    texts = {name: sentences for name, sentences in texts.items() if sentences}

    def nearest(embeddings: np.ndarray, target: str) -> list[str]:
        pool = kind_of(model.domains[target]).scale(sample.examples[target])
        return [texts[target][row] for row in np.argmax(embeddings @ pool.T, axis=1)]

    tables = {}
    for source in texts:
        inputs = sample.examples[source][:EXAMPLES_PER_DIRECTION]
        for target, outputs in model.translate_to_all(inputs, source).items():
            if target in texts:
                comparable = kind_of(model.domains[target]).can_hold(model.domains[source])
                before = nearest(inputs, target) if comparable else [None] * len(inputs)
                originals = texts[source][:EXAMPLES_PER_DIRECTION]
                rows = map(Neighbours, originals, before, nearest(outputs, target), strict=True)
                tables[f"{source} to {target}"] = list(rows)
    return tables
