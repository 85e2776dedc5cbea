"""Scores laid out as tables, for the terminal and for the pages."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from mmi_tf.evaluation.catalog import METRICS, best_of

MOST_SUMMARY_DIRECTIONS = 12
REAL = "real examples"


@dataclasses.dataclass
class Table:
    rows: dict[str, Mapping[str, Any]]
    """Scores by the row's label. Keys that name no metric are ignored."""

    @property
    def metrics(self) -> list[str]:
        return [metric for metric in METRICS if any(metric in scores for scores in self.rows.values())]

    def cell(self, label: str, metric: str) -> str:
        value = self.rows[label].get(metric)
        if value is None:
            return "-"
        size = abs(value)
        if 0 < size < 0.001:
            return f"{value:.1e}"
        return f"{value:.{4 if size < 0.1 else 3 if size < 10 else 1}f}"

    def is_best(self, label: str, metric: str) -> bool:
        """Real examples are a yardstick, not a contestant."""
        values = {name: row[metric] for name, row in self.rows.items() if metric in row and name != REAL}
        return len(values) > 1 and values.get(label) == values[best_of(metric, values)]

    def as_text(self) -> str:
        lines = [["", *(METRICS[metric].title for metric in self.metrics)]]
        lines += [[label, *(self.cell(label, metric) for metric in self.metrics)] for label in self.rows]
        first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
        return "\n".join(
            "  ".join([label.ljust(first), *map(str.rjust, cells, widths, strict=True)])
            for label, *cells in lines
        )


def direction_label(direction: Mapping[str, Any]) -> str:
    return f"{direction['source']} to {direction['target']}"


def beside_rivals(scores: Mapping[str, Any], label: str = "model") -> Table:
    """For one direction, or for the mean."""
    rivals = {f"rival: {name.replace('_', ' ')}": rival for name, rival in scores["rivals"].items()}
    return Table({label: scores, **rivals, **({REAL: scores["real"]} if scores["real"] else {})})


def by_direction(metrics: Mapping[str, Any]) -> Table:
    return Table({direction_label(direction): direction for direction in metrics["directions"].values()})


def fusion_table(metrics: Mapping[str, Any]) -> Table:
    rows = {}
    for target, scores in metrics["fusion"].items():
        rows[f"all others to {target}"] = scores
        rows[f"best single source to {target}"] = scores["best_single"]
    return Table(rows)


def summary(metrics: Mapping[str, Any]) -> str:
    """The scores and findings as plain text."""
    directions = by_direction(metrics).rows
    rows = dict(directions) if len(directions) <= MOST_SUMMARY_DIRECTIONS else {}
    rows |= beside_rivals(metrics["mean"], f"mean of {len(directions)} directions").rows
    lines = [f"Scores of {metrics['method']} on the {metrics['split']} split", Table(rows).as_text()]
    if metrics["fusion"]:
        lines.append(fusion_table(metrics).as_text())
    if extractors := dict.fromkeys(extractor["name"] for extractor in metrics["extractors"].values()):
        lines.append(f"FID, KID and IS use {' and '.join(extractors)}.")
    lines += [f"Finding: {sentence}" for sentence in metrics["findings"]]
    lines += [f"Note: {sentence}" for sentence in metrics["notes"]]
    lines += [f"Missing: {sentence}" for sentence in metrics["missing"]]
    return "\n".join(lines)
