"""Checks what a user asks of a trained model. None of it needs the model to be loaded."""

from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike

from pipeline.errors import UserError
from pipeline.manifest import Domain
from pipeline.settings import nearest


def require_domain(name: str, domains: Collection[str]) -> None:
    if name not in domains:
        raise UserError(
            f"The model has no domain '{name}'. Did you mean '{nearest(name, domains)}'? "
            f"It has: {', '.join(domains)}."
        )


def require_latent(action: str, method: str) -> None:
    if method != "mmi_ali":
        raise UserError(f"{action} needs a shared latent, which {method} does not have.")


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
