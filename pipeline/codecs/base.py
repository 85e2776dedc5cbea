"""What every codec does, and what codecs of pictures and of rows each share."""

import abc
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from PIL import Image

from pipeline import files
from pipeline.codecs import picture_files, row_files
from pipeline.codecs.chunk import Chunk
from pipeline.errors import UserError
from pipeline.manifest import Domain
from pipeline.sample import Sample, SparseRow, Values, dense
from pipeline.statistics import Form, Moments, Statistics


class Codec(abc.ABC):
    extensions: frozenset[str]

    def list_inputs(self, path: str) -> list[files.File]:
        """The file at `path`, or the files of this kind below it."""
        found = files.walk(files.absolute(path))
        if not files.is_file(path):
            found = [file for file in found if files.suffix(file.name) in self.extensions]
        if not found:
            raise UserError(f"{path} is missing or holds no file of: {' '.join(sorted(self.extensions))}.")
        return found

    @abc.abstractmethod
    def load(self, contents: Sequence[Any], domains: Sequence[Domain]) -> list[list[Sample] | UserError]:
        """For each thing that a source gave, its sample in each of `domains`, or why it is unreadable.

        The first domain is the source's own, and the others are derived from it.
        """

    @abc.abstractmethod
    def measure(self, samples: Sequence[Sample]) -> Statistics:
        """The statistics of some training samples."""

    @abc.abstractmethod
    def describe(self, draft: Domain, forms: dict[Form, str], statistics: Statistics) -> dict[str, Any]:
        """The fields of a Domain that only all its data can tell. `forms` names an example of each."""

    @abc.abstractmethod
    def conform(self, values: Any, domain: Domain) -> np.ndarray:
        """One example as a dense array with the domain's channels and depth."""


class PictureCodec(Codec):
    extensions = picture_files.EXTENSIONS
    resampling: Image.Resampling

    def decode(self, data: bytes, domain: Domain) -> np.ndarray:
        """A file as [H, W, C] at its own size. A UserError gives the reason, without the file's name."""
        return self.conform(self.open(data).values, domain)

    @abc.abstractmethod
    def encode(self, pixels: np.ndarray, domain: Domain) -> tuple[bytes, str]:
        """The file for [H, W, C] `pixels`, and its extension with the dot."""

    @abc.abstractmethod
    def open(self, data: bytes, size_hint: tuple[int, ...] | None = None) -> Sample:
        """A file with its own channels and depth, at its own size or, where that is faster, `size_hint`."""

    def resize(self, pixels: np.ndarray, size: Sequence[int]) -> np.ndarray:
        """[H, W, C] `pixels` at (height, width), as preprocessing resizes them."""
        height, width = size[:2]
        if pixels.shape[:2] == (height, width):
            return pixels
        if pixels.dtype == np.uint8 and pixels.shape[2] in (1, 3):
            resized = picture_files.to_pillow(pixels).resize((width, height), self.resampling)
            return np.asarray(resized).reshape(height, width, -1)
        planes = (Image.fromarray(plane.astype(np.float32)) for plane in np.moveaxis(pixels, 2, 0))
        stack = np.dstack([np.asarray(plane.resize((width, height), self.resampling)) for plane in planes])
        return picture_files.cast(stack, pixels.dtype)

    def original(
        self, content: picture_files.PictureFile | np.ndarray, size_hint: tuple[int, ...] | None = None
    ) -> Sample:
        """What a source gave, as `open` gives it."""
        if isinstance(content, np.ndarray):
            return Sample(content)
        sample = self.open(content.read(), size_hint if content.panels == 1 else None)
        return sample._replace(values=content.cut_panel(dense(sample.values)))

    def load(self, contents: Sequence[Any], domains: Sequence[Domain]) -> list[list[Sample] | UserError]:
        loaded: list[list[Sample] | UserError] = []
        size = domains[0].shape[:2]
        is_plain = all(
            (domain.fit, domain.rotation, domain.shape[:2]) == ("resize", 0, size) for domain in domains
        )
        for content in contents:
            try:
                sample = self.original(content, size if is_plain else None)
                loaded.append([self._derive(sample, domain) for domain in domains])
            except UserError as error:
                loaded.append(UserError(str(error)))  # A traceback would keep the pixels alive.
        return loaded

    def _derive(self, sample: Sample, domain: Domain) -> Sample:
        pixels = self._rotate(dense(sample.values), domain.rotation)
        size = domain.shape[:2]
        if domain.fit == "crop":
            scale = max(1, size[0] / pixels.shape[0], size[1] / pixels.shape[1])
            size = tuple(math.ceil(side * scale) for side in pixels.shape[:2])
        pixels = self.resize(pixels, size)
        return Sample(_sketch(pixels)) if domain.edges else Sample(pixels, palette=sample.palette)

    def _rotate(self, pixels: np.ndarray, degrees: int) -> np.ndarray:
        if degrees % 90 == 0:
            return np.rot90(pixels, degrees // 90) if degrees else pixels
        from scipy import ndimage

        order = 0 if self.resampling == Image.Resampling.NEAREST else 1
        return ndimage.rotate(pixels, degrees, reshape=False, order=order, mode="nearest")


class RowCodec(Codec):
    extensions = row_files.EXTENSIONS

    @abc.abstractmethod
    def read(self, path: str, domain: Domain) -> Iterator[Chunk]:
        """A file's rows, a chunk at a time, checked against `domain` and in its column order."""

    @abc.abstractmethod
    def vectors(self, chunk: Chunk, domain: Domain) -> np.ndarray:
        """A chunk as the model takes it: float32 [N, columns]."""

    def measure(self, samples: Sequence[Sample]) -> Statistics:
        statistics = Statistics()
        sparse_rows = [sample.values for sample in samples if isinstance(sample.values, SparseRow)]
        dense_rows = [sample.values for sample in samples if isinstance(sample.values, np.ndarray)]
        form = form_of(samples[0].values)
        if sparse_rows:
            statistics.add(Statistics({form: Moments.of_sparse_rows(sparse_rows)}))
        if dense_rows:
            statistics.add(Statistics({form: Moments.of_rows(np.stack(dense_rows))}))
        return statistics

    def describe(self, draft: Domain, forms: dict[Form, str], statistics: Statistics) -> dict[str, Any]:
        if len(forms) > 1:
            widths = " and ".join(str(width) for width, _ in sorted(forms))
            raise UserError(f"The rows of {draft.name} differ in width: {widths} columns.")
        [((width, _), moments)] = statistics.moments.items()
        return {"shape": (width,), "value_range": (moments.low, moments.high), **spread(moments)}

    def conform(self, values: Any, domain: Domain) -> np.ndarray:
        return dense(values)


def form_of(values: Values) -> Form:
    if isinstance(values, SparseRow):
        return values.width, "float32"
    return values.shape[-1], values.dtype.type.__name__


def spread(moments: Moments) -> dict[str, Any]:
    return {"mean": tuple(moments.mean.tolist()), "std": tuple(moments.std.tolist())}


def _sketch(pixels: np.ndarray) -> np.ndarray:
    from skimage.feature import canny

    grey = pixels.mean(axis=2)
    grey = (grey - grey.min()) / (np.ptp(grey) or 1)
    return np.where(canny(grey, sigma=1.5, mode="nearest"), 0, 255).astype(np.uint8)[..., None]
