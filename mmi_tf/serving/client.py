"""A client for an export in TensorFlow Serving. It checks what it sends against the export's schema."""

import os
from collections.abc import Sequence
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from mmi_tf.inputs import as_batch
from mmi_tf.serving import transports
from mmi_tf.serving.schema import DomainSchema, Signature, read_schema
from mmi_tf.serving.versions import ModelDir, is_saved_model
from pipeline import files
from pipeline.errors import UserError
from pipeline.manifest import Domain


class Client:
    """Arrays are batches in the user's units, as for `mmi_tf.load`.

    with Client("http://localhost:8501", "models/digits") as client:
        turned = client.translate(digits, "upright", "left")
    """

    def __init__(
        self,
        address: str,
        export: str | os.PathLike[str],
        model: str = "mmi",
        check_ranges: bool = True,
        batch_size: int = 32,
        timeout: float = 60.0,
    ) -> None:
        """`export` is a model folder, one version's folder, or a copy of its schema.json.

        Given a folder, the client asks for that very version, so a newer one with other columns can't answer.
        """
        path = files.absolute(os.fspath(export))
        if not files.is_file(path) and not is_saved_model(path):
            path = ModelDir(path).served() or path
        self.schema = read_schema(path)
        name = os.path.basename(path)
        self.version = int(name) if name.isdecimal() else None
        self.model, self.check_ranges, self.batch_size = model, check_ranges, batch_size
        self._signatures = set(self.schema.signatures())
        self._transport = transports.connect(address, timeout)

    def translate(
        self, x: ArrayLike, source: str, target: str, columns: Sequence[str] | None = None
    ) -> np.ndarray:
        """A DataFrame's columns, or those that `columns` names, are put in the order of the schema."""
        inputs = self._checked(x, source, columns)
        return self._predict(Signature("tensor", source, target), inputs, self.schema.domain(target).dtype)

    def translate_files(self, images: Sequence[bytes], source: str, target: str) -> list[bytes]:
        """A PNG for each PNG or JPEG."""
        if not all(isinstance(file, bytes) for file in images):
            raise UserError("translate_files takes a list of files' contents, as bytes.")
        return self._predict(Signature("bytes", source, target), np.array(images, object), "object").tolist()

    def encode(self, x: ArrayLike, domain: str, columns: Sequence[str] | None = None) -> np.ndarray:
        return self._predict(Signature("encode", source=domain), self._checked(x, domain, columns), "float32")

    def decode(self, z: ArrayLike, domain: str) -> np.ndarray:
        latent = np.asarray(z, np.float32)
        shape = self.schema.latent_shape
        if shape and (latent.ndim, latent.shape[-1:]) != (len(shape) + 1, shape[-1:]):
            raise UserError(f"A batch of latents has a shape like {[1, *shape]}, not {list(latent.shape)}.")
        return self._predict(Signature("decode", target=domain), latent, self.schema.domain(domain).dtype)

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _checked(self, x: ArrayLike, name: str, columns: Sequence[str] | None) -> np.ndarray:
        domain = self.schema.domain(name)
        batch = as_batch(_in_column_order(x, domain, columns), cast(Domain, domain))
        if self.check_ranges and len(batch):
            _check_range(batch, domain)
        return batch

    def _predict(self, signature: Signature, inputs: np.ndarray, dtype: str) -> np.ndarray:
        name = self.schema.name_of(signature)
        if signature not in self._signatures:
            hint = " Only 8-bit grey and colour images go as files; send tensors." * (
                signature.route == "bytes"
            )
            raise UserError(f"The export has no signature {name}.{hint}")
        if not len(inputs):
            raise UserError("The batch is empty.")
        keys = signature.input_key, signature.output_key
        pieces = (inputs[start : start + self.batch_size] for start in range(0, len(inputs), self.batch_size))
        calls = (
            transports.Call(self.model, self.version, name, *keys, piece, np.dtype(dtype)) for piece in pieces
        )
        return np.concatenate([self._transport.predict(call) for call in calls])


def _in_column_order(x: Any, domain: DomainSchema, columns: Sequence[str] | None) -> ArrayLike:
    is_frame = hasattr(x, "columns")
    named = x.columns if is_frame and columns is None else columns
    if named is None or domain.columns is None:
        return x
    names = [str(name) for name in named]
    if np.shape(x)[1:] != (len(names),):
        raise UserError(f"{len(names)} column names don't fit a batch of shape {list(np.shape(x))}.")
    places = {name: place for place, name in enumerate(names)}
    if missing := [name for name in domain.columns if name not in places]:
        raise UserError(f"Domain '{domain.name}' needs the column '{missing[0]}', which the input lacks.")
    if len(places) < len(names):
        raise UserError("The input has two columns of the same name.")
    order = [places[name] for name in domain.columns]
    return x.iloc[:, order] if is_frame else np.asarray(x)[:, order]


def _check_range(batch: np.ndarray, domain: DomainSchema) -> None:
    """New data may pass the training range a little. By more than its whole width, the units are wrong."""
    if domain.class_values:
        if len(unknown := np.setdiff1d(batch, domain.class_values)):
            raise UserError(f"Domain '{domain.name}' has no class {unknown[0]}.")
    elif domain.value_range:
        low, high = domain.value_range
        if batch.min() < low - (high - low) or batch.max() > high + (high - low):
            raise UserError(
                f"Domain '{domain.name}' ran from {low:g} to {high:g} in training, but the input runs from "
                f"{batch.min():g} to {batch.max():g}. Check its units, or pass check_ranges=False."
            )
