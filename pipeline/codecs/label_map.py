"""Label maps: pictures whose pixels are class numbers."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from pipeline.codecs import picture_files
from pipeline.codecs.base import PictureCodec
from pipeline.errors import UserError
from pipeline.manifest import Domain
from pipeline.sample import Colour, Sample, dense
from pipeline.statistics import Form, Statistics

MAX_CLASSES = 256
_MAX_INFERRED_CLASSES = 64
_UNLABELLED = 255


class LabelMapCodec(PictureCodec):
    resampling = Image.Resampling.NEAREST

    def open(self, data: bytes, size_hint: tuple[int, ...] | None = None) -> Sample:
        pixels, palette = picture_files.decode_indices(data)
        if pixels.shape[2] > 1 and (pixels[..., :3] != pixels[..., :1]).any():
            raise UserError("it holds colours, and a label map must be a palette or grey picture")
        classes = picture_files.cast(pixels[..., :1], np.uint8 if pixels.dtype == np.uint8 else np.uint16)
        if pixels.dtype.kind == "f" and (classes != pixels[..., :1]).any():
            raise UserError("its class numbers are not whole numbers from 0 to 65535")
        return Sample(classes, palette=palette)

    def decode(self, data: bytes, domain: Domain) -> np.ndarray:
        sample = self.open(data)
        known = dict(zip(domain.class_values, domain.palette or [None] * MAX_CLASSES, strict=False))
        for value, colour in self.measure([sample]).classes:
            if value not in known:
                raise UserError(f"it has the class {value}, which {domain.name} did not have in training")
            if colour and known[value] not in (None, colour):
                raise UserError(f"its palette gives class {value} another colour than {domain.name} does")
        return self.conform(sample.values, domain)

    def encode(self, pixels: np.ndarray, domain: Domain) -> tuple[bytes, str]:
        pixels = pixels.astype(domain.dtype)
        if domain.palette is None or domain.dtype != "uint8":
            return picture_files.encode(pixels)
        palette = np.zeros((MAX_CLASSES, 3), np.uint8)
        palette[list(domain.class_values)] = domain.palette
        image = picture_files.to_pillow(pixels)
        image.putpalette(palette.tobytes())
        buffer = io.BytesIO()
        image.save(buffer, "PNG")
        return buffer.getvalue(), ".png"

    def conform(self, values: Any, domain: Domain) -> np.ndarray:
        return values.astype(domain.dtype, copy=False)

    def measure(self, samples: Sequence[Sample]) -> Statistics:
        return Statistics(
            classes={
                (value, _colour(sample.palette, value))
                for sample in samples
                for value in np.flatnonzero(np.bincount(dense(sample.values).ravel())).tolist()
            }
        )

    def describe(self, draft: Domain, forms: dict[Form, str], statistics: Statistics) -> dict[str, Any]:
        values = sorted({value for value, _ in statistics.classes})
        remedy = f"Set data.domains.{draft.name}.kind=image if they are not label maps."
        if len(values) > MAX_CLASSES:
            raise UserError(f"The label maps of {draft.name} have more than {MAX_CLASSES} classes. {remedy}")
        colours = _colours(statistics)
        if colours is None:
            raise UserError(f"The label maps of {draft.name} give one class different colours. {remedy}")
        return {
            "shape": (*draft.shape[:2], 1),
            "dtype": np.result_type(*(dtype for _, dtype in forms)).name,
            "value_range": (float(values[0]), float(values[-1])),
            "class_values": tuple(values),
            "palette": tuple(colours[value] for value in values) if len(colours) == len(values) else None,
        }

    def recognises(self, contents: Sequence[Any]) -> bool:
        """Whether pictures look like label maps: flat regions, in one palette or of a few small numbers."""
        statistics, flatness = Statistics(), []
        for content in contents:
            try:
                sample = self.original(content)
            except UserError:
                return False
            pixels = dense(sample.values)
            if pixels.shape[2] > 1 or pixels.shape[1] == 1 or pixels.dtype.kind != "u":
                return False
            statistics.add(self.measure([sample]))
            # Zeros don't count, because a dark photo is flat wherever it is black.
            flatness.append((pixels[:, 1:] == pixels[:, :-1])[pixels[:, 1:] > 0])
        values = {value for value, _ in statistics.classes} - {0, _UNLABELLED}
        colours = _colours(statistics)
        if colours is None or not values or 2 * sum(map(np.sum, flatness)) < sum(map(len, flatness)):
            return False
        is_grey = all(colour == (value,) * 3 for value, colour in colours.items())
        return (max(values) if is_grey else len(values)) < _MAX_INFERRED_CLASSES


def _colour(palette: np.ndarray | None, value: int) -> Colour | None:
    return None if palette is None or value >= len(palette) else tuple(palette[value].tolist())


def _colours(statistics: Statistics) -> dict[int, Colour] | None:
    """Each class's colour, or None where the files disagree."""
    coloured = [(value, colour) for value, colour in statistics.classes if colour]
    return dict(coloured) if len(dict(coloured)) == len(coloured) else None
