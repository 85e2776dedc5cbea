"""Images of any number of channels, of 8 or 16 bits or floating point."""

import functools
import itertools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from pipeline.codecs import picture_files
from pipeline.codecs.base import PictureCodec, form_of, spread
from pipeline.colour import LUMA
from pipeline.errors import UserError
from pipeline.manifest import Domain
from pipeline.sample import Sample, dense
from pipeline.statistics import MAX_BYTE_LINES, Form, Moments, Statistics


class ImageCodec(PictureCodec):
    resampling = picture_files.SMOOTH

    def open(self, data: bytes, size_hint: tuple[int, ...] | None = None) -> Sample:
        return Sample(picture_files.decode_colours(data, size_hint))

    def encode(self, pixels: np.ndarray, domain: Domain) -> tuple[bytes, str]:
        return picture_files.encode(picture_files.cast(pixels, domain.dtype))

    def conform(self, values: Any, domain: Domain) -> np.ndarray:
        channels, dtype = form_of(values)
        wanted = domain.shape[2]
        if channels != wanted and {channels, wanted} != {1, 3}:
            raise UserError(f"it has {channels} channels, and {domain.name} has {wanted}")
        if dtype != domain.dtype:
            black, scale = _depth_change(dtype, domain.dtype, domain.value_range or (0, 255))
            values = values * np.float32(scale) + np.float32(black)
        if channels != wanted:
            values = values.repeat(3, axis=2) if channels == 1 else (values @ LUMA)[..., None]
        return picture_files.cast(values, domain.dtype)

    def measure(self, samples: Sequence[Sample]) -> Statistics:
        statistics = Statistics()
        images = (dense(sample.values) for sample in samples)
        for (form, _), alike in itertools.groupby(images, key=lambda image: (form_of(image), image.shape[1])):
            stack = np.concatenate(list(alike))
            if stack.dtype == np.uint8 and len(stack) <= MAX_BYTE_LINES:
                moments = Moments.of_bytes(stack)
            else:
                moments = Moments.of_rows(stack.reshape(-1, form[0]))
            statistics.add(Statistics({form: moments}))
        return statistics

    def describe(self, draft: Domain, forms: dict[Form, str], statistics: Statistics) -> dict[str, Any]:
        fewest, most = min(forms), max(forms)
        if len({channels for channels, _ in forms}) > 1 and {channels for channels, _ in forms} != {1, 3}:
            raise UserError(
                f"The images of {draft.name} differ in channels: {forms[fewest]} has {fewest[0]} "
                f"and {forms[most]} has {most[0]}."
            )
        dtype = np.result_type(*(dtype for _, dtype in forms)).name
        deepest = [moments for (_, depth), moments in statistics.moments.items() if depth == dtype]
        if draft.value_range:
            value_range = draft.value_range
        elif dtype == "uint8" or not deepest:
            value_range = (0.0, 65535.0 if dtype == "uint16" else 255.0)
        else:
            low, high = min(part.low for part in deepest), max(part.high for part in deepest)
            value_range = (low, high) if high > low else (min(low, 0.0), max(high, 1.0))
        parts = (
            moments.mapped(*_depth_change(depth, dtype, value_range), columns=most[0])
            for (_, depth), moments in sorted(statistics.moments.items())
        )
        return {
            "shape": (*draft.shape[:2], most[0]),
            "dtype": dtype,
            "value_range": value_range,
            **spread(functools.reduce(operator.add, parts)),
        }


def _depth_change(found: str, wanted: str, value_range: tuple[float, float]) -> tuple[float, float]:
    """The offset and factor that keep black and white. Deep values are measurements, and stay."""
    if found == "uint8" and wanted != "uint8":
        return value_range[0], (value_range[1] - value_range[0]) / 255
    if found == "uint16" and wanted == "uint8":
        return 0, 1 / 257
    if found == "float32" and wanted == "uint8":
        raise UserError("it holds floating-point values, and the domain has 8-bit images")
    return 0, 1
