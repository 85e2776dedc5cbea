"""A study's scores over seeds, laid out in rows and columns."""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from mmi_tf.evaluation.tables import beside_rivals, direction_label
from mmi_tf.studies.jobs import Job
from mmi_tf.studies.outcome import Outcome, read_outcome
from mmi_tf.studies.scores import SSIM_RATIO
from mmi_tf.studies.study import BY_DOMAIN, Study, Variants, View

MODEL = "model"
"""A run's own row, among those of its rivals."""


class Cell(NamedTuple):
    values: list[float]
    absent: list[str]
    """For each seed without a value, whether its run is missing or diverged."""


class Column(NamedTuple):
    place: str
    """A variant, a direction or a target. Empty where the view spreads nothing."""
    score: str


Grid = dict[Variants, dict[Column, Cell]]
"""Rows by their variant on each axis that is not spread. A rival's name stands in the last axis's place."""


class Results:
    def __init__(self, study: Study, jobs: Sequence[Job]) -> None:
        self.study = study
        self.runs = [(job, read_outcome(job)) for job in jobs]
        self._by_variants: dict[Variants, list[Outcome]] = {}
        for job, outcome in self.runs:
            self._by_variants.setdefault(job.variants, []).append(outcome)
        self.scored = [outcome.metrics for _, outcome in self.runs if outcome.state == "finished"]
        self.reference = next(iter(list(study.axes.values())[-1]))

    def grid(self, view: View) -> Grid:
        groups: dict[Variants, list[str]] = {}
        for *group, variant in self.study.combinations(view.where):
            groups.setdefault(tuple(group), []).append(variant)
        models: Grid = {}
        rivals: Grid = {}
        for key, variants in groups.items():
            chosen = dict(zip(self.study.axes, key, strict=False))
            places = [chosen.pop(view.across)] if view.across in chosen else self._places(view.across)
            for column in (Column(place, score) for place in places for score in view.scores):
                for variant in variants:
                    cells = self._cells((*key, variant), column, view.across)
                    models.setdefault((*chosen.values(), variant), {})[column] = cells.pop(MODEL)
                    # Pooled, so that a range shows if the variants were not scored beside the same rival.
                    for rival, cell in cells.items():
                        row = rivals.setdefault((*chosen.values(), rival), {})
                        row.setdefault(column, Cell([], [])).values.extend(cell.values)
        order = [row[:-1] for row in models]
        return dict(sorted((models | rivals).items(), key=lambda entry: order.index(entry[0][:-1])))

    def _places(self, across: str | None) -> list[str]:
        if across not in BY_DOMAIN:
            return [""]
        directions = [direction for metrics in self.scored for direction in metrics["directions"].values()]
        return list(dict.fromkeys(_place(direction, across) for direction in directions)) or [""]

    def _cells(self, variants: Variants, column: Column, across: str | None) -> dict[str, Cell]:
        """The model's, and one for each rival that has the score."""
        outcomes = self._by_variants[variants]
        references = self._by_variants.get((*variants[:-1], self.reference))
        cells = {MODEL: Cell([], [outcome.state for outcome in outcomes if outcome.state != "finished"])}
        for index, outcome in enumerate(outcomes):
            if column.score != SSIM_RATIO:
                values = _read(outcome, column, across)
            else:
                ssim = column._replace(score="ssim")
                base = _read(references[index], ssim, across).get(MODEL, 1) if references else 1
                ssims = _read(outcome, ssim, across) if base < 1 else {}
                values = {name: (1 - value) / (1 - base) for name, value in ssims.items()}
            for name, value in values.items():
                cells.setdefault(name, Cell([], [])).values.append(value)
        own = cells[MODEL]
        if own.values:  # a mean must not pass for one over every seed
            own.absent.extend(["missing"] * (len(outcomes) - len(own.values) - len(own.absent)))
        return cells


def _place(direction: Mapping[str, Any], across: str | None) -> str:
    return f"into {direction['target']}" if across == "targets" else direction_label(direction)


def _read(outcome: Outcome, column: Column, across: str | None) -> dict[str, float]:
    """One run's value, and its rivals': the mean over the column's directions, for those that have all."""
    if outcome.state != "finished":
        return {}
    if column.score in outcome.costs:
        return {MODEL: outcome.costs[column.score]}
    parts = [outcome.metrics["mean"]]
    if across in BY_DOMAIN:
        directions = outcome.metrics["directions"].values()
        parts = [direction for direction in directions if _place(direction, across) == column.place]
    tables = [beside_rivals(part, MODEL).rows for part in parts]
    return {
        name: statistics.fmean(rows[name][column.score] for rows in tables)
        for name in (tables[0] if tables else ())
        if all(column.score in rows.get(name, {}) for rows in tables)
    }
