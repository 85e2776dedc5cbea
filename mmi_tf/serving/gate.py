"""Decides from a model's scores whether it may be published."""

import math
import statistics
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from mmi_tf.evaluation.catalog import HIGHER_IS_BETTER
from mmi_tf.serving.gate_config import GateConfig

Metrics = Mapping[str, Any]
"""As in metrics.json."""

ROUNDING = 1e-4
"""The same weights score this close, as a share, through a run folder and through its export."""


class Check(NamedTuple):
    passed: bool
    sentence: str


def judge(config: GateConfig, metrics: Metrics, served: Metrics | None = None) -> list[Check]:
    """`served` holds the served version's scores on the same examples, if there is such a version."""
    directions = metrics["directions"]
    # Such a direction has no scores, and so could not pull a mean down.
    checks = [
        Check(False, f"{name} gives values that are not finite")
        for name, direction in directions.items()
        if "not_finite" in direction["symptoms"]
    ]
    for metric, threshold in config.thresholds.items():
        checks += _against_threshold(metric, threshold, _scores(metrics, metric), config)
    for metric in config.no_worse_than_served if served else ():
        checks += _against_served(metric, _scores(metrics, metric), _scores(served or {}, metric), config)
    return checks


def _against_threshold(
    metric: str, threshold: float, scores: dict[str, float], config: GateConfig
) -> Iterator[Check]:
    if not scores:
        yield Check(False, f"{metric} was not scored in any direction")
    bound = "at least" if HIGHER_IS_BETTER[metric] else "at most"
    for label, score in _judged(scores, config).items():
        yield Check(
            _lead(metric, score, threshold) >= 0,
            f"{label} {metric} is {score:.5g} and must be {bound} {threshold:g}",
        )


def _against_served(
    metric: str, scores: dict[str, float], served: dict[str, float], config: GateConfig
) -> Iterator[Check]:
    if not served:
        yield Check(False, f"{metric} was not scored for the served version")
    elif unscored := [name for name in served if name not in scores]:
        yield Check(False, f"{metric} was not scored for {unscored[0]}")
    else:
        ours = _judged({name: scores[name] for name in served}, config)  # new domains have nothing to beat
        for label, theirs in _judged(served, config).items():
            passed = _lead(metric, ours[label], theirs) >= -config.tolerance * abs(theirs)
            yield Check(
                passed or math.isclose(ours[label], theirs, rel_tol=ROUNDING),
                f"{label} {metric} is {ours[label]:.5g} against the served version's {theirs:.5g}",
            )


def _scores(metrics: Metrics, metric: str) -> dict[str, float]:
    return {name: scores[metric] for name, scores in metrics["directions"].items() if metric in scores}


def _judged(scores: dict[str, float], config: GateConfig) -> dict[str, float]:
    return scores if config.every_direction or not scores else {"mean": statistics.fmean(scores.values())}


def _lead(metric: str, score: float, other: float) -> float:
    return score - other if HIGHER_IS_BETTER[metric] else other - score
