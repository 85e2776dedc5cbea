"""Checks an array that a user hands to a trained model."""

import numpy as np
from numpy.typing import ArrayLike

from pipeline.errors import UserError
from pipeline.manifest import Domain


def as_batch(values: ArrayLike, domain: Domain) -> np.ndarray:
    """`values` in the domain's type, with nothing lost on the way."""
    array = np.asarray(values)
    is_picture = len(domain.shape) == 3
    # A short last axis is more likely the channels of one picture than the width of several.
    if is_picture and array.ndim == 3 and domain.shape[-1] == 1 and array.shape[-1] > 4:
        array = array[..., None]
    if array.dtype.kind not in "biuf":
        raise UserError(f"Domain '{domain.name}' takes numbers, not values of type {array.dtype}.")
    if array.ndim != len(domain.shape) + 1 or array.shape[-1] != domain.shape[-1] or 0 in array.shape[1:]:
        wanted = f"[N, {'height, width, ' * is_picture}{domain.shape[-1]}]"
        raise UserError(f"Domain '{domain.name}' takes a batch of shape {wanted}, not {list(array.shape)}.")
    with np.errstate(invalid="ignore", over="ignore"):
        batch = array.astype(domain.dtype, copy=False)
    if domain.dtype == "float32":
        if not np.isfinite(batch).all():
            row, *place = np.argwhere(~np.isfinite(batch))[0]
            where = f"Picture {row}" if is_picture else f"Row {row}, column {place[0]}"
            raise UserError(f"{where} of the input to '{domain.name}' holds a number that is not finite.")
    elif batch is not array and not np.array_equal(batch, array):
        raise UserError(
            f"Domain '{domain.name}' takes whole numbers that fit {domain.dtype}, as in its training files, "
            f"but the input runs from {array.min():g} to {array.max():g}."
        )
    return batch
