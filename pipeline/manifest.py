"""The versioned description of a set of records."""

from typing import Literal

import pydantic

FORMAT_VERSION = 1

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")
KindName = Literal["image", "label_map", "vector", "text"]


class Domain(pydantic.BaseModel):
    """One domain, in the user's units. Statistics come from the training split alone.

    It holds no example, id or path, because run folders and exports carry a copy.
    """

    model_config = pydantic.ConfigDict(frozen=True, use_attribute_docstrings=True)

    name: str
    kind: KindName
    shape: tuple[int, ...]
    """(height, width, channels) at the training size, with one channel for a label map; or (columns,)."""
    dtype: Literal["uint8", "uint16", "float32"]
    counts: dict[Split, int]
    fit: Literal["resize", "crop"] = "resize"
    """With `crop`, records keep each image's own size (no smaller than `shape`) and training cuts it."""
    value_range: tuple[float, float] | None = None
    """Images: the values of black and white. Vectors: the least and greatest value of any column."""
    mean: tuple[float, ...] = ()
    std: tuple[float, ...] = ()
    """For each channel or column. Zero for a constant one."""
    columns: tuple[str, ...] | None = None
    class_values: tuple[int, ...] = ()
    """Label maps: the pixel values that occur, ascending."""
    palette: tuple[tuple[int, int, int], ...] | None = None
    """Label maps: the colour of each of `class_values`, where the files had one."""
    encoder: str | None = None
    """Text: the sentence encoder."""
    text_column: str | None = None
    """Text: the column that held the sentences, where they came from a table."""
    label_count: int = 0
    """The number of classes where examples carry a label, such as the digit. For scoring only."""
    derived_from: str | None = None
    rotation: int = 0
    """Degrees counter-clockwise from `derived_from`."""
    edges: bool = False
    """Whether this is an edge sketch of `derived_from`."""
    mixture_centres: tuple[tuple[float, float], ...] | None = None
    mixture_sigma: float | None = None
    """Gaussian mixtures: the components' centres, and their standard deviation."""

    @property
    def space(self) -> tuple[object, ...]:
        """Equal where one domain's examples could pass for the other's unchanged."""
        return self.kind, self.shape, self.dtype, self.encoder


class Manifest(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True, use_attribute_docstrings=True)

    format_version: int = FORMAT_VERSION
    fingerprint: str
    """A hash of the inputs' content and the preprocessing settings."""
    domains: tuple[Domain, ...]
    pairing: Literal["none", "id", "row"]
    tuple_counts: dict[Split, int]
    """Tuples that cover at least two domains."""
