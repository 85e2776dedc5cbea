"""A published version behind evaluation's interface, so that the gate can score it on today's test data."""

import math
import tempfile
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from mmi_tf.inference import BATCH_NUMBERS
from mmi_tf.serving.copying import copy_file
from mmi_tf.serving.schema import Schema, Signature, read_schema
from pipeline import files
from pipeline.errors import UserError
from pipeline.manifest import Domain

_MUST_MATCH = ("kind", "dtype", "shape", "columns", "encoder")


class ServedModel:
    has_latent = False  # An export can't fuse sources.

    def __init__(self, version: str, candidate: Schema, domains: Sequence[Domain]) -> None:
        """`domains` are those of the records to score on, and `candidate` was trained on those records."""
        self._schema = read_schema(version)
        if difference := _difference(self._schema, candidate):
            raise UserError(
                f"The gate can't score {version} on this run's data: {difference}. "
                "To publish without comparing, add --set gate.no_worse_than_served=[]."
            )
        self._loaded = _load(version)
        names = {domain.name for domain in self._schema.domains}
        self.method = self._schema.method
        self.domains = {domain.name: domain for domain in domains if domain.name in names}
        learned = [weight for weight in self._loaded.weights if weight.trainable]
        self.parameter_counts = {"translators": sum(math.prod(weight.shape) for weight in learned)}

    def translate(self, x: np.ndarray, source: str, target: str) -> np.ndarray:
        signature = Signature("tensor", source, target)
        function = self._loaded.signatures[self._schema.name_of(signature)]
        rows = max(BATCH_NUMBERS // max(math.prod(self.domains[name].shape) for name in (source, target)), 1)
        pieces = (function(tf.constant(x[start : start + rows])) for start in range(0, len(x), rows))
        return np.concatenate([piece[signature.output_key].numpy() for piece in pieces])

    def translate_to_all(self, x: np.ndarray, source: str) -> dict[str, np.ndarray]:
        return {target: self.translate(x, source, target) for target in self.domains if target != source}

    def fuse(self, sources: dict[str, np.ndarray], target: str) -> np.ndarray:
        raise UserError("An export translates from one source at a time.")


def _load(version: str) -> Any:
    with tempfile.TemporaryDirectory() as download:
        is_remote = files.is_remote(version)
        for file in files.walk(version) if is_remote else ():
            copy_file(file.path, files.join(download, file.name))
        try:
            return tf.saved_model.load(download if is_remote else version)
        except OSError, ValueError, tf.errors.OpError:
            raise UserError(f"The gate can't load {version}: it is damaged.") from None


def _difference(served: Schema, candidate: Schema) -> str | None:
    ours = {domain.name: domain for domain in candidate.domains}
    for domain in served.domains:
        if domain.name not in ours:
            return f"the run has no domain '{domain.name}'"
        for field in _MUST_MATCH:
            before, now = getattr(domain, field), getattr(ours[domain.name], field)
            if field == "shape" and served.keeps_size:
                before, now = before[-1], now[-1]
            if before != now:
                return f"domain '{domain.name}' differs in its {field}"
    return None
