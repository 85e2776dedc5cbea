"""A study file's schema."""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, StringConstraints, model_validator

from mmi_tf.studies.scores import TITLES
from pipeline.errors import UserError
from pipeline.settings import SHIPPED_CONFIGS, Section, nearest, read_settings, validate

SHIPPED_STUDIES = SHIPPED_CONFIGS / "studies"
BY_DOMAIN = ("directions", "targets")

Name = Annotated[str, StringConstraints(pattern=r"^[\w.%+-]+$")]
"""It stands in a run's name, where a slash separates and a star matches."""
Overrides = dict[str, Any]
Variants = tuple[str, ...]
"""A variant of each axis."""


class View(Section):
    """A table or a figure."""

    title: str
    scores: tuple[str, ...] = Field(min_length=1)
    where: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """By axis, the variants to show. By default all."""
    across: str | None = None
    """An axis to spread from left to right. A table may also spread `directions` or `targets`."""


class Study(Section):
    title: str
    config: str
    """The base config: a file beside the study, or what `--config` takes."""
    minutes: PositiveFloat
    """Each run's time budget. It replaces the base config's `train.steps`."""
    seeds: tuple[NonNegativeInt, ...] = Field(default=(0,), min_length=1)
    set: Overrides = Field(default_factory=dict)
    """Values by dotted key, for every run."""
    axes: dict[Name, Annotated[dict[Name, Overrides], Field(min_length=1)]] = Field(min_length=1)
    """Each axis's variants. The last axis holds those that compete, and its first is the reference."""
    skip: tuple[dict[str, tuple[str, ...]], ...] = ()
    """Combinations that make no sense, each written as a view's `where`."""
    notes: tuple[str, ...] = ()
    tables: tuple[View, ...] = Field(min_length=1)
    figures: tuple[View, ...] = ()

    def combinations(self, where: dict[str, tuple[str, ...]] | None = None) -> list[Variants]:
        def is_among(variants: Variants, chosen: dict[str, tuple[str, ...]]) -> bool:
            return all(v in chosen.get(axis, [v]) for axis, v in zip(self.axes, variants, strict=True))

        return [
            variants
            for variants in itertools.product(*self.axes.values())
            if is_among(variants, where or {}) and not any(is_among(variants, each) for each in self.skip)
        ]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(self.seeds.count(seed) > 1 for seed in self.seeds):
            raise ValueError("A seed appears twice.")
        views = (*self.tables, *self.figures)
        for chosen in (*self.skip, *(view.where for view in views)):
            for axis, variants in chosen.items():
                _require("axis", [axis], self.axes)
                _require(f"variant of {axis}", variants, self.axes[axis])
        for view in views:
            _require("score", view.scores, TITLES)
            if not self.combinations(view.where):
                raise ValueError(f"No run is left for '{view.title}'.")
        *outer, _ = self.axes
        for table in self.tables:
            if table.across not in (None, *outer, *BY_DOMAIN):
                raise ValueError(f"A table goes across one of: {', '.join([*outer, *BY_DOMAIN])}.")
        if any(figure.across not in outer for figure in self.figures):
            raise ValueError("A figure goes across an axis other than the last.")
        return self


def _require(what: str, given: Iterable[str], known: Iterable[str]) -> None:
    for name in given:
        if name not in known:
            raise ValueError(f"There is no {what} '{name}'. Did you mean {nearest(name, known)}?")


def shipped_studies() -> list[str]:
    return sorted(path.stem for path in SHIPPED_STUDIES.glob("*.yaml"))


def load_study(source: str) -> Study:
    path = Path(source) if Path(source).is_file() else SHIPPED_STUDIES / f"{source}.yaml"
    if not path.is_file():
        raise UserError(f"Study '{source}' is neither a file nor one of: {', '.join(shipped_studies())}.")
    study = validate(Study, read_settings(path, None, ()))
    beside = path.parent / study.config
    return study.model_copy(update={"config": str(beside)}) if beside.is_file() else study
