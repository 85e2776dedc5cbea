"""Scores a model in every direction, beside its rivals."""

import functools
import math
import statistics
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from mmi_tf.evaluation.cache import cached_scores
from mmi_tf.evaluation.catalog import FORMAT_VERSION, METRICS, RIVALS
from mmi_tf.evaluation.config import EvaluateConfig
from mmi_tf.evaluation.extractors.choice import Judges
from mmi_tf.evaluation.findings import Gaps, remarks
from mmi_tf.evaluation.fusion import score_fusion
from mmi_tf.evaluation.kinds import kind_of
from mmi_tf.evaluation.kinds.base import Context, Kind, Scores, finite_only
from mmi_tf.evaluation.rivals import Rivals
from mmi_tf.evaluation.samples import RivalData, ScoredSample
from mmi_tf.evaluation.symptoms import find_symptoms
from mmi_tf.evaluation.tables import summary
from mmi_tf.evaluation.translator import Translator
from pipeline.records import Records

__all__ = ["evaluate", "summary"]

# Below this many values an example, products are small, and BLAS threads only spin on a busy machine.
FEWEST_VALUES_FOR_THREADS = 4096


def evaluate(
    model: Translator, records: Records, config: EvaluateConfig, paired_fraction: float
) -> dict[str, Any]:
    """The content of metrics.json. Rivals may use `paired_fraction` of the pairs, as the model could."""
    widest = max(math.prod(domain.shape) for domain in model.domains.values())
    with threadpool_limits(1 if widest < FEWEST_VALUES_FOR_THREADS else None, user_api="blas"):
        return _evaluate(model, records, config, paired_fraction)


def _evaluate(
    model: Translator, records: Records, config: EvaluateConfig, paired_fraction: float
) -> dict[str, Any]:
    gaps = Gaps()
    sample = ScoredSample(records, config)
    context = Context(
        config=config,
        fingerprint=records.manifest.fingerprint,
        sample=sample,
        rival_data=RivalData(records, config, paired_fraction),
        judges=Judges(records, config, gaps),
        gaps=gaps,
    )
    kinds = {name: kind_of(records.domain(name)) for name in model.domains}
    scorer = _DirectionScorer(model, kinds, context, paired_fraction)
    directions = {}
    for source in kinds:
        if not len(sample.examples[source]):
            gaps.inapplicable.append(f"No scores from {source}: it has no {sample.split} examples.")
            continue
        for target, outputs in model.translate_to_all(sample.examples[source], source).items():
            directions[f"{source}_to_{target}"] = scorer.score(outputs, kinds[source], kinds[target])

    metrics = {
        "format_version": FORMAT_VERSION,
        "method": model.method,
        "records": records.manifest.fingerprint,
        "split": sample.split,
        "seed": config.seed,
        "geometry_draws": config.geometry_draws,
        "paired_fraction": paired_fraction,
        "match_on": config.match_on,
        "ignore_classes": list(config.ignore_classes),
        "parameters": {part: int(count) for part, count in model.parameter_counts.items()},
        "domains": {
            name: {"kind": domain.kind, "shape": list(domain.shape), "examples": len(sample.examples[name])}
            for name, domain in model.domains.items()
        },
        "extractors": _extractors(list(directions.values())),
        "directions": directions,
        "mean": _mean(list(directions.values())),
        "fusion": score_fusion(model, kinds, context),
    }
    return metrics | remarks(metrics, gaps)


class _DirectionScorer:
    def __init__(
        self, model: Translator, kinds: dict[str, Kind], context: Context, paired_fraction: float
    ) -> None:
        self._settings = [context.config.model_dump(mode="json"), paired_fraction]
        self._model, self._context, self._sample = model, context, context.sample
        self._rivals = Rivals(context, kinds)
        self._set_scorers = {}
        for name, kind in kinds.items():
            if len(self._sample.examples[name]) < 2:
                context.gaps.inapplicable.append(
                    f"No scores that compare sets, for {name}: it has fewer than 2 examples."
                )
            elif scorer := kind.set_scorer(context):
                self._set_scorers[name] = scorer
        self._real = {name: scorer.score_real() for name, scorer in self._set_scorers.items()}

    def score(self, outputs: np.ndarray, source: Kind, target: Kind) -> dict[str, Any]:
        """`outputs` are the model's, in the user's units."""
        names = source.domain.name, target.domain.name
        scores, symptoms = self._score_model(outputs, source, target)
        set_scorer, real = self._set_scorers.get(names[1]), self._real.get(names[1], {})
        samples = {
            "inputs": len(outputs),
            "real": len(self._sample.examples[names[1]]),
            "pairs": self._sample.partners(*names).shape[1],
            **self._rivals.describe(source, target),
            **(set_scorer.describe(len(outputs)) if set_scorer else {}),
        }
        score_rivals = functools.partial(self._score_rivals, source, target)
        # Rivals are the same for every run on these records. The names of the model's scores tell which
        # extras are installed, and the real examples' scores tell one extractor from another.
        settings = [self._settings, names, samples, list(scores), real]
        rivals = (
            cached_scores(self._context.fingerprint, settings, score_rivals) if scores else score_rivals()
        )
        return {
            "source": names[0],
            "target": names[1],
            **scores,
            "rivals": rivals,
            "real": real,
            "symptoms": symptoms,
            "samples": samples,
        }

    def _score_rivals(self, source: Kind, target: Kind) -> dict[str, Scores]:
        rivals = {}
        for name, guesses in self._rivals.outputs(source, target):
            rivals[name] = self._score_outputs(guesses, source, target, name in target.learned_rivals)
            del guesses  # Before the next rival's are made: those of a wide table are large.
        if "copy" in rivals and target.can_hold(source.domain):
            rivals["copy"]["cycle_mse"] = 0.0  # By definition; shown so that a low cycle error fools nobody.
        return {name: scores for name, scores in rivals.items() if scores}

    def _score_model(self, outputs: np.ndarray, source: Kind, target: Kind) -> tuple[Scores, list[str]]:
        if not np.isfinite(outputs).all():
            return {}, ["not_finite"]
        cycle_error = source.error(
            source.scale(self._model.translate(outputs, target.domain.name, source.domain.name)),
            source.scale(self._sample.examples[source.domain.name]),
        )
        scaled = target.scale(outputs)
        scores = self._score_outputs(scaled, source, target) | finite_only({"cycle_mse": cycle_error})
        return scores, find_symptoms(scaled, source, target, self._sample)

    def _score_outputs(
        self, outputs: np.ndarray, source: Kind, target: Kind, learned_rival: bool = False
    ) -> Scores:
        """The one path by which the model and every rival are scored."""
        name = target.domain.name
        scores: Scores = {}
        input_rows, partner_rows = self._sample.partners(source.domain.name, name)
        if len(input_rows):
            partners = target.scale(self._sample.examples[name][partner_rows])
            scores |= target.score_pairs(outputs[input_rows], partners, self._context.config)
        if name in self._set_scorers and len(outputs) > 1:
            scores |= self._set_scorers[name].score(outputs, source.domain, learned_rival)
        return finite_only(scores)


def _extractors(directions: list[dict[str, Any]]) -> dict[str, Any]:
    """By target: the extractor's name and, for a classifier, its own accuracy on the scored real images."""
    return {
        direction["target"]: {"name": direction["samples"]["extractor"], **direction["real"]}
        for direction in directions
        if "extractor" in direction["samples"]
    }


def _mean(directions: list[dict[str, Any]]) -> dict[str, Any]:
    """A rival has a mean only where it covers the same directions as the model's mean."""
    mean: dict[str, Any] = {}
    rivals: dict[str, Scores] = {name: {} for name in RIVALS}
    real: Scores = {}
    for metric in METRICS:
        scored = [direction for direction in directions if metric in direction]
        rows = [(mean, scored), (real, [direction["real"] for direction in scored])]
        rows += [(rivals[name], [each["rivals"].get(name, {}) for each in scored]) for name in RIVALS]
        for means, all_scores in rows:
            if all_scores and all(metric in scores for scores in all_scores):
                means[metric] = statistics.fmean(scores[metric] for scores in all_scores)
    return {**mean, "rivals": {name: scores for name, scores in rivals.items() if scores}, "real": real}
