"""Scores translation from all the other vector domains at once, beside the best single source."""

from typing import Any

import numpy as np

from mmi_tf.evaluation.catalog import best_of
from mmi_tf.evaluation.kinds.base import Context, Kind, Scores, finite_only
from mmi_tf.evaluation.translator import Translator


def score_fusion(model: Translator, kinds: dict[str, Kind], context: Context) -> dict[str, Any]:
    """By target. Everything is scored on the same tuples: those that cover all the vector domains."""
    names = [name for name, kind in kinds.items() if kind.is_point]
    if not model.has_latent or len(names) < 3:
        return {}
    rows = dict(zip(names, context.sample.partners(*names), strict=True))
    if len(rows[names[0]]) < 2:
        return {}
    views = {name: context.sample.examples[name][rows[name]] for name in names}

    def score(outputs: np.ndarray, target: str) -> Scores:
        if not np.isfinite(outputs).all():
            return {}
        kind = kinds[target]
        return finite_only(kind.score_pairs(kind.scale(outputs), kind.scale(views[target]), context.config))

    results = {}
    for target in names:
        sources = {name: view for name, view in views.items() if name != target}
        singles = {name: score(model.translate(view, name, target), target) for name, view in sources.items()}
        fused = score(model.fuse(sources, target), target)
        if fused and all(singles.values()):
            best = {
                metric: best_of(metric, {name: scores[metric] for name, scores in singles.items()})
                for metric in fused
            }
            results[target] = {
                "sources": list(sources),
                "pairs": len(views[target]),
                **fused,
                "best_single": {metric: singles[name][metric] for metric, name in best.items()},
                "best_single_source": best,
            }
    return results
