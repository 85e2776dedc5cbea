"""The `gate:` section of the config."""

from collections.abc import Collection
from typing import Any

import pydantic

from mmi_tf.evaluation.catalog import METRICS
from pipeline.settings import Section, nearest


class GateConfig(Section):
    thresholds: dict[str, float] = pydantic.Field(default_factory=dict)
    """The worst score that `export` publishes, by metric: a floor for `ssim`, a ceiling for `fid`."""
    no_worse_than_served: tuple[str, ...] = ()
    """Metrics on which the model must match the newest published version, both scored on the same data."""
    tolerance: pydantic.NonNegativeFloat = 0.0
    """How far behind that version still passes, as a share of its score."""
    every_direction: bool = False
    """Judge each direction on its own, instead of the mean over directions."""

    @property
    def is_set(self) -> bool:
        return bool(self.thresholds or self.no_worse_than_served)

    @pydantic.field_validator("no_worse_than_served", mode="before")
    @classmethod
    def _one_name_is_a_list(cls, names: Any) -> Any:
        if isinstance(names, bool):
            raise ValueError("name the metrics to compare, such as [ssim, fid].")
        return [name.strip() for name in names.split(",")] if isinstance(names, str) else names

    @pydantic.field_validator("thresholds", "no_worse_than_served")
    @classmethod
    def _names_are_metrics(cls, names: Collection[str]) -> Collection[str]:
        for name in names:
            if name not in METRICS:
                raise ValueError(
                    f"there is no metric '{name}'. Did you mean {nearest(name.lower(), METRICS)}?"
                )
        return names
