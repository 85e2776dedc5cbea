"""The `data:` section of the config."""

from typing import Any, Literal, Self

import pydantic
from pydantic import Field, NonNegativeInt, PositiveInt

from pipeline.manifest import KindName
from pipeline.settings import Section

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"

_KEYS_OF_SOURCE = {
    "files": {"path", "id_column", "columns", "header", "text_column"},
    "tfds": {"dataset", "split", "test_split", "feature", "label"},
    "mixture": {"index"},
    "digits": set(),
}
_KEYS_OF_DERIVED = {"derive_from", "rotate", "edges"}
_KEYS_OF_ANY_SOURCE = {"source", "kind", "value_range", "encoder"}


class DomainConfig(Section):
    """Where one domain comes from, and how it is read."""

    source: Literal["files", "digits", "tfds", "mixture"] = "files"
    """Your files, 5,000 MNIST digits that need no download, a TFDS dataset, or a 2-D Gaussian mixture."""
    path: str | None = None
    """A folder or file below `data.root`; `{split}` stands for train and test. Default: the domain's name."""
    kind: KindName | None = None
    """Default: inferred from the data."""
    value_range: tuple[float, float] | None = None
    """Images: the values of black and white. Default: 0 and 255, or a deep image's training range."""
    id_column: str | None = None
    """Tables: the name or number (from 1) of the column of ids. Default: `data.id_column`."""
    columns: tuple[str, ...] | None = Field(default=None, min_length=1)
    """Tables: the feature columns. Default: all but ids, indexes, the group and the domain column."""
    header: bool | None = None
    """Tables: whether the first row names the columns. Default: inferred."""
    text_column: str | None = None
    """Tables: the column of sentences. Default: `data.text_column`."""
    encoder: str | None = None
    """Text: the sentence encoder. Default: `data.encoder`."""
    dataset: str | None = None
    """TFDS: the dataset, such as `cycle_gan/horse2zebra`."""
    split: str = "train"
    """TFDS: the split to train on."""
    test_split: str | None = None
    """TFDS: the split to test on. Default: `split` with "test" for "train", where the dataset has it."""
    feature: str | None = None
    """TFDS: the feature to read. Default: the dataset's input."""
    label: str | None = None
    """TFDS: keep only the examples of this class, by name or number."""
    index: NonNegativeInt = 0
    """Mixtures: which layout of five Gaussians."""
    derive_from: str | None = None
    """The image domain that this one is made from, with `rotate` or `edges`."""
    rotate: int = 0
    """Derived domains: degrees counter-clockwise."""
    edges: bool = False
    """Derived domains: a sketch of the edges, black on white."""

    @property
    def changed_keys(self) -> set[str]:
        return set(self.model_dump(exclude_defaults=True))

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        allowed = _KEYS_OF_DERIVED if self.derive_from else _KEYS_OF_SOURCE[self.source] | _KEYS_OF_ANY_SOURCE
        for key in sorted(self.changed_keys - allowed):
            if key in _KEYS_OF_DERIVED:
                raise ValueError(f"{key} needs derive_from.")
            what = "a derived domain" if self.derive_from else f"source {self.source}"
            raise ValueError(f"{key} does not apply to {what}.")
        if self.source == "tfds" and not self.dataset:
            raise ValueError("source tfds needs a dataset, such as mnist.")
        if self.value_range and self.value_range[0] >= self.value_range[1]:
            raise ValueError("value_range must be [black, white], with black below white.")
        return self


class DataConfig(Section):
    """What to read, and how to pair and split it."""

    root: str | None = None
    """The data folder, local or `gs://`; `--data` sets it. For TFDS, the folder of manual downloads."""
    records: str | None = None
    """Records made earlier by `pipeline.preprocess`, to use in place of the data."""
    domains: dict[str, DomainConfig] = Field(default_factory=dict)
    """The domains, in order. Where entries only adjust or derive domains, the rest are found in `root`."""
    pairing: Literal["none", "id", "row"] = "none"
    """What makes examples partners: nothing, the same id or relative path, or the same row number."""
    paired_fraction: float = Field(default=1.0, ge=0, le=1)
    """The share of training and validation tuples whose pairing may be used."""
    disjoint: bool = False
    """Give each training and validation example to one domain only. Test tuples stay whole."""
    test_fraction: float = Field(default=0.1, ge=0, lt=1)
    """The share held out for testing where the data has no test split."""
    validation_fraction: float | None = Field(default=None, ge=0, lt=1)
    """The share held out for validation. Default: 0.05, or none when `test_fraction` is 0."""
    group: str | None = None
    """A column, or a regular expression on paths and ids, whose groups (slide, donor) are never split."""
    limit: PositiveInt | None = None
    """Read at most this many examples, a fair sample, from each split of each domain's source."""
    image_size: tuple[PositiveInt, PositiveInt] | None = None
    """[height, width] for training. Default: the images' own size, scaled down to at most 128."""
    fit: Literal["resize", "crop"] = "resize"
    """Whether training resizes whole images to `image_size`, or cuts crops at their own scale."""
    max_unreadable_fraction: float = Field(default=0.1, ge=0, le=1)
    """Unreadable images are skipped up to this share of their domain. Past it, preprocessing fails."""
    side_by_side: tuple[str, ...] | None = Field(default=None, min_length=2)
    """The domains that each picture holds from left to right, as in pix2pix. Sets `pairing` to `id`."""
    domain_column: str | None = None
    """The column that names each row's domain, where `root` is one table or holds train and test tables."""
    id_column: str | None = None
    """The name or number (from 1) of the tables' column of ids. Default: inferred."""
    text_column: str | None = None
    """The tables' column of sentences."""
    encoder: str = DEFAULT_ENCODER
    """The sentence encoder: a Hugging Face name or a folder, with an ONNX model or a BERT in safetensors."""

    @property
    def validation_share(self) -> float:
        if self.validation_fraction is None:
            return 0.05 if self.test_fraction else 0.0
        return self.validation_fraction

    @pydantic.model_validator(mode="before")
    @classmethod
    def _pair_panels(cls, settings: Any) -> Any:
        if isinstance(settings, dict) and settings.get("side_by_side"):
            return {"pairing": "id", **settings}
        return settings

    @pydantic.field_validator("domains", mode="before")
    @classmethod
    def _allow_bare_names(cls, domains: Any) -> Any:
        if isinstance(domains, list):
            return {str(name): {} for name in domains}
        if isinstance(domains, dict):
            return {name: {} if domain is None else domain for name, domain in domains.items()}
        return domains

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        if self.test_fraction + self.validation_share >= 1:
            raise ValueError("test_fraction and validation_fraction leave nothing to train on.")
        if self.side_by_side and self.domain_column:
            raise ValueError("side_by_side is for pictures and domain_column for a table; set only one.")
        for name, domain in self.domains.items():
            base = self.domains.get(domain.derive_from or "")
            if base and base.derive_from:
                raise ValueError(f"{name} derives from {domain.derive_from}, which is itself derived.")
        return self
