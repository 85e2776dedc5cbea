"""What an export says about itself, in assets.extra/schema.json. Reading it needs no TensorFlow."""

import itertools
import json
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Literal, NamedTuple

import pydantic

from pipeline import files
from pipeline.errors import UserError, refuse_newer_format
from pipeline.manifest import Domain, KindName
from pipeline.settings import nearest

FORMAT_VERSION = 1
SCHEMA_FILE = "assets.extra/schema.json"

Route = Literal["tensor", "bytes", "encode", "decode"]
_SIGNATURE_NAMES = {
    "tensor": "{source}_to_{target}",
    "bytes": "{source}_to_{target}_bytes",
    "encode": "encode_{source}",
    "decode": "decode_{target}",
}


class Signature(NamedTuple):
    """`source` and `target` are domains' names; the latent's end of `encode` and `decode` is empty."""

    route: Route
    source: str = ""
    target: str = ""

    @property
    def input_key(self) -> str:
        return "image_bytes" if self.route == "bytes" else "inputs"

    @property
    def output_key(self) -> str:
        # The REST API answers in Base64 only for names that end in _bytes.
        return "image_bytes" if self.route == "bytes" else "outputs"


class DomainSchema(pydantic.BaseModel):
    """Lists its fields one by one, so that nothing added to `Domain` reaches an export unasked."""

    model_config = pydantic.ConfigDict(frozen=True, use_attribute_docstrings=True)

    name: str
    signature_name: str
    kind: KindName
    dtype: str
    shape: tuple[int, ...]
    """(height, width, channels) at the training size, or (columns,)."""
    value_range: tuple[float, float] | None
    columns: tuple[str, ...] | None
    class_values: tuple[int, ...]
    palette: tuple[tuple[int, int, int], ...] | None
    encoder: str | None

    @property
    def fits_png(self) -> bool:
        return len(self.shape) == 3 and self.dtype == "uint8" and self.shape[-1] in (1, 3)


class Schema(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True, use_attribute_docstrings=True)

    format_version: int = FORMAT_VERSION
    method: str
    latent_shape: tuple[int, ...] | None
    """Of one example at the training size. Null for a method with no shared latent."""
    keeps_size: bool
    """Whether pictures come back at the size that they were sent, rather than at the training size."""
    domains: tuple[DomainSchema, ...]

    def domain(self, name: str) -> DomainSchema:
        domains = {domain.name: domain for domain in self.domains}
        if name not in domains:
            raise UserError(f"The export has no domain '{name}'. Did you mean '{nearest(name, domains)}'?")
        return domains[name]

    def signatures(self) -> Iterator[Signature]:
        """The first is also `serving_default`."""
        for source, target in itertools.permutations(self.domains, 2):
            yield Signature("tensor", source.name, target.name)
            if source.kind == "image" and source.fits_png and target.fits_png:
                yield Signature("bytes", source.name, target.name)
        if self.latent_shape:
            for domain in self.domains:
                yield Signature("encode", source=domain.name)
                yield Signature("decode", target=domain.name)

    def name_of(self, signature: Signature) -> str:
        source, target = (name and self.domain(name).signature_name for name in signature[1:])
        return _SIGNATURE_NAMES[signature.route].format(source=source, target=target)


def describe(
    domains: Sequence[Domain], method: str, latent_shape: tuple[int, ...] | None, keeps_size: bool
) -> Schema:
    def named(names: Sequence[str]) -> Schema:
        described = tuple(
            DomainSchema.model_validate(
                dict(domain, signature_name=name, encoder=_without_path(domain.encoder))
            )
            for domain, name in zip(domains, names, strict=True)
        )
        return Schema(method=method, latent_shape=latent_shape, keeps_size=keeps_size, domains=described)

    names = [_safe(domain.name) or f"domain{index}" for index, domain in enumerate(domains)]
    schema = named(names)
    signature_names = [schema.name_of(signature) for signature in schema.signatures()]
    if len(set(signature_names)) == len(signature_names):
        return schema
    # "a b" beside "a_b", or "b_bytes" beside "b". Numbered and without underscores, no two can clash.
    return named([f"{name.replace('_', '-')}-{index}" for index, name in enumerate(names)])


def read_schema(export: str | os.PathLike[str]) -> Schema:
    """`export` is a version's folder, or its schema file."""
    path = files.absolute(os.fspath(export))
    path = path if files.suffix(path) == ".json" else files.join(path, SCHEMA_FILE)
    if not files.is_file(path):
        raise UserError(f"{export} is not an export of mmi-tf: there is no {path}.")
    try:
        stored = json.loads(files.read_bytes(path))
        refuse_newer_format(f"The export in {export}", stored["format_version"], FORMAT_VERSION)
        return Schema.model_validate(stored)
    except ValueError, KeyError, TypeError:
        raise UserError(f"{path} is damaged.") from None


def _safe(name: str) -> str:
    """Signature names become the names of graph nodes, which allow few characters."""
    unaccented = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub(r"[^A-Za-z0-9_-]+", "_", unaccented).strip("_-")


def _without_path(encoder: str | None) -> str | None:
    """A Hugging Face name stays. Of a folder, only its own name does."""
    if encoder is None or re.fullmatch(r"\w[\w.-]*/[\w.-]+", encoder):
        return encoder
    return PurePath(encoder).name
