"""What the scores mean, and how far they can be trusted, in plain sentences."""

import collections
import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

from mmi_tf.evaluation.catalog import METRICS, RIVALS, best_of
from mmi_tf.evaluation.tables import direction_label

SYMPTOMS = {
    "not_finite": "The outputs hold NaN or infinity and were not scored",
    "collapsed": "The model has collapsed: it gives nearly the same output for every input",
    "copies": "The model copies its input almost unchanged",
    "inverted": "The outputs are inverted: light where the true partner is dark",
    "inverts_input": "The outputs are inverted: light where the input is dark",
}
# The first of these that a direction has is the one on which it is compared with its rivals.
# MRR is not among them, because a constant output can be perfect on it.
HEADLINE_METRICS = ("ssim", "pixel_accuracy", "foscttm", "accuracy", "kid", "wasserstein")
FEW_EXAMPLES = 30
FEW_FOR_FID = 2000
MOST_NAMED_DIRECTIONS = 6

Direction = dict[str, Any]


@dataclasses.dataclass
class Gaps:
    """Why some scores are absent."""

    missing: list[str] = dataclasses.field(default_factory=list)
    """For want of a download or a package; scoring again may bring them."""
    inapplicable: list[str] = dataclasses.field(default_factory=list)
    """These records can't give them."""


def remarks(metrics: dict[str, Any], gaps: Gaps) -> dict[str, list[str]]:
    return {
        "findings": _findings(metrics),
        "notes": [*_by_direction(metrics, _caveats), *dict.fromkeys(gaps.inapplicable)],
        "missing": list(dict.fromkeys(gaps.missing)),
    }


def _findings(metrics: dict[str, Any]) -> list[str]:
    """What is wrong with the model, or with the claim that its scores make."""
    sentences = _by_direction(metrics, _faults)
    if metrics["split"] == "train":
        sentences.insert(0, "No examples were held out: these scores are on the training rows.")
    return sentences


def _faults(direction: Direction) -> Iterator[str]:
    yield from (SYMPTOMS[symptom] for symptom in direction["symptoms"])
    real = direction["real"]
    if direction.get("accuracy", 1) < real.get("accuracy", 0) / 2:
        yield "Most outputs show another class than their input"
    if direction.get("modes", float("inf")) < real.get("modes", 0):
        yield "The outputs miss some modes of the target"
    if direction.get("content_retention", 1) < 0.5:
        yield "Most outputs have lost their input's content, so their MRR says little"
    for name, rival in direction["rivals"].items():
        keeps_content = rival.get("content_retention", 0) >= direction.get("content_retention", 1)
        if keeps_content and rival.get("mrr", 0) > direction.get("mrr", 1):
            yield f"On MRR, {RIVALS[name]} does better than the model, and keeps the content as well"
    if metric := next((name for name in HEADLINE_METRICS if name in direction), None):
        rivals = {name: scores[metric] for name, scores in direction["rivals"].items() if metric in scores}
        winner = best_of(metric, {"model": direction[metric], **rivals})
        if winner != "model":
            yield f"On {METRICS[metric].title}, {RIVALS[winner]} does better than the model"


def _caveats(direction: Direction) -> Iterator[str]:
    samples = direction["samples"]
    if min(samples["inputs"], samples["real"], samples["pairs"] or FEW_EXAMPLES) < FEW_EXAMPLES:
        yield f"Scores on fewer than {FEW_EXAMPLES} examples are mostly chance"
    if "fid" in direction and min(samples["extractor_real"], samples["extractor_outputs"]) < FEW_FOR_FID:
        yield f"FID on fewer than {FEW_FOR_FID:,} images runs high, and compares only at equal sample sizes"
    if samples.get("rival_pairs", 0) < samples.get("allowed_pairs", 0):
        yield f"The rivals learned from the first {samples['rival_pairs']:,} pairs (evaluate.max_rival_pairs)"
    if samples.get("kernel_ridge_pairs", float("inf")) < samples.get("rival_pairs", 0):
        yield f"Kernel ridge learned from the first {samples['kernel_ridge_pairs']:,} pairs"


def _by_direction(metrics: dict[str, Any], statements: Callable[[Direction], Iterator[str]]) -> list[str]:
    """Makes each statement once, with the directions for which it holds."""
    total = len(metrics["directions"])
    holders = collections.defaultdict(list)
    for direction in metrics["directions"].values():
        for statement in statements(direction):
            holders[statement].append(direction_label(direction))

    def where(names: list[str]) -> str:
        if len(names) == total > 1:
            return "every direction"
        return (
            ", ".join(names) if len(names) <= MOST_NAMED_DIRECTIONS else f"{len(names)} of {total} directions"
        )

    return [f"{statement} ({where(names)})." for statement, names in holders.items()]
