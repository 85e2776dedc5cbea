"""Several runs side by side, from their metrics alone."""

from collections.abc import Callable, Mapping
from typing import Any

from mmi_tf.evaluation.charts import score_bars
from mmi_tf.evaluation.pages import data_uri, render
from mmi_tf.evaluation.tables import Table, beside_rivals, by_direction

Metrics = Mapping[str, Any]

CONDITIONS: dict[str, Callable[[Metrics], object]] = {
    "records": lambda metrics: metrics["records"],
    "splits": lambda metrics: metrics["split"],
    "shares of pairs": lambda metrics: metrics["paired_fraction"],
    "distances for matching": lambda metrics: metrics["match_on"],
    "ignored classes": lambda metrics: metrics["ignore_classes"],
    "extractors": lambda metrics: {name: each["name"] for name, each in metrics["extractors"].items()},
    "sample sizes": lambda metrics: {
        name: [each["samples"].get(count) for count in ("inputs", "extractor_outputs")]
        for name, each in metrics["directions"].items()
    },
}


def comparison_summary(runs: Mapping[str, Metrics]) -> str:
    """`runs` holds each run's metrics by its name."""
    lines = ["Mean over directions", _means(runs).as_text()]
    for name, metrics in runs.items():
        lines.append(
            f"{name}: {metrics['method']}, {metrics['parameters']['translators']:,} translator parameters"
        )
        lines += [f"  Finding: {sentence}" for sentence in metrics["findings"]]
    return "\n".join(lines + [f"Note: {sentence}" for sentence in _differences(runs)])


def render_comparison(runs: Mapping[str, Metrics]) -> str:
    directions: dict[str, Table] = {}
    for name, metrics in runs.items():
        for label, scores in by_direction(metrics).rows.items():
            directions.setdefault(label, Table({})).rows[name] = scores
    means = _means(runs)
    return render(
        "compare.html",
        runs=runs,
        differences=_differences(runs),
        means=means,
        directions=directions,
        bars=data_uri(score_bars(runs, means.metrics)) if means.metrics else None,
    )


def _means(runs: Mapping[str, Metrics]) -> Table:
    """With the rivals, if the runs were scored alike and so have the same ones."""
    table = Table({name: metrics["mean"] for name, metrics in runs.items()})
    if not _differences(runs):
        name, first = next(iter(runs.items()))
        table.rows |= beside_rivals(first["mean"], name).rows
    return table


def _differences(runs: Mapping[str, Metrics]) -> list[str]:
    first, *others = runs.values()
    return [
        f"The runs have different {condition}, so their scores are not like for like."
        for condition, read in CONDITIONS.items()
        if any(read(other) != read(first) for other in others)
    ]
