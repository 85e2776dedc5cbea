"""The `evaluate:` section of the config."""

from pathlib import Path
from typing import Literal

import pydantic

from pipeline.settings import Section, nearest

NAMED_EXTRACTORS = ("auto", "classifier", "inception", "none")


class EvaluateConfig(Section):
    split: Literal["test", "validation"] = "test"
    """The examples to score. Tune on `validation`. If the split is empty, training rows are scored."""
    max_examples: int | None = pydantic.Field(default=None, ge=2)
    """The most examples scored in each domain. By default 2,000, fewer for very wide tables, and
    `inception_examples` where there are images of 48 px or more."""
    inception_examples: int = pydantic.Field(default=200, ge=2)
    """The most images of each domain and direction that go through Inception, which is slow on a CPU."""
    max_rival_pairs: int | None = pydantic.Field(default=None, ge=3)
    """The most pairs that a rival learns from. By default 10,000, or fewer for large examples."""
    geometry_draws: int = pydantic.Field(default=32, ge=0)
    """The sets of landmarks that the Geometry Score averages over. More are steadier; 0 leaves it out."""
    seed: int = pydantic.Field(default=0, ge=0)
    """Seeds KID's blocks and the Geometry Score's landmarks."""
    extractor: str = "auto"
    """The network behind FID, KID and the Inception score: `auto`, `classifier` (trained on the domain's
    labels), `inception`, `none`, or the path of a folder that holds TF-GAN's Inception SavedModel."""
    match_on: Literal["standardised_columns", "unit_rows"] = "standardised_columns"
    """Where FOSCTTM and top-1 measure distances between vectors. Single-cell work uses unit rows."""
    ignore_classes: tuple[int, ...] = ()
    """Label map values, such as "unlabelled", that pixel accuracy and mean IoU leave out."""
    show_examples: bool = True
    """With `false`, the report holds none of your pictures, points or sentences."""

    @pydantic.field_validator("extractor")
    @classmethod
    def _is_a_name_or_a_path(cls, extractor: str) -> str:
        # A path need not exist: the config of a run must still load on another machine.
        if extractor not in NAMED_EXTRACTORS and Path(extractor).name == extractor:
            raise ValueError(
                f"there is no extractor '{extractor}'. Did you mean {nearest(extractor, NAMED_EXTRACTORS)}? "
                f"For a folder, write ./{extractor}."
            )
        return extractor
