"""What to translate into what, checked against the run without loading its model."""

import dataclasses
import functools
import io

import numpy as np

from mmi_tf.inputs import require_domain, require_latent
from mmi_tf.run_folder import RunFolder
from pipeline.codecs import PictureCodec, codec_for
from pipeline.errors import UserError
from pipeline.manifest import Domain

LATENT = "latent"


def picture_codec(domain: Domain | None) -> PictureCodec | None:
    codec = codec_for(domain.kind) if domain else None
    return codec if isinstance(codec, PictureCodec) else None


@dataclasses.dataclass(frozen=True)
class Request:
    sources: tuple[Domain, ...]
    target: Domain | None
    """None for the latent."""
    has_feature_map: bool = False
    samples: int | None = None
    seed: int = 0
    records: str | None = None
    """Where a text target's sentences are."""
    skip_existing: bool = False
    precision: str = "float32"

    @property
    def reads_pictures(self) -> bool:
        """Whether the first source, which names and orders the outputs, has a file for each example."""
        return picture_codec(self.sources[0]) is not None

    @functools.cached_property
    def file_extension(self) -> str | None:
        """Where each example gets a file of its own. None where it gets a row."""
        if picture_codec(self.target) or (self.target is None and self.has_feature_map):
            channels = self.target.shape[-1] if self.target else 1
            return self.as_file(np.zeros((1, 1, channels)))[1]
        return None

    def as_file(self, output: np.ndarray) -> tuple[bytes, str]:
        if self.target and (codec := picture_codec(self.target)):
            return codec.encode(output, self.target)
        buffer = io.BytesIO()
        np.save(buffer, output)
        return buffer.getvalue(), ".npy"


def make_request(
    run: RunFolder,
    sources: str,
    target: str,
    samples: int | None = None,
    seed: int = 0,
    records: str | None = None,
    skip_existing: bool = False,
    precision: str = "float32",
) -> Request:
    run.require_weights()
    domains = {domain.name: domain for domain in run.state.domains}
    names = [sources] if sources in domains else [name.strip() for name in sources.split(",")]
    to_latent = target == LATENT and target not in domains
    for name in names if to_latent else [*names, target]:
        require_domain(name, domains)
    if len(set(names)) < len(names):
        raise UserError("--from names a domain twice.")
    if to_latent and samples:
        raise UserError("--samples varies a translation, and so does not go with --to latent.")
    needs_latent = {
        "--to latent": to_latent,
        "--samples": samples,
        "Translating from several domains": len(names) > 1,
        "Translating a domain into itself": target in names,
    }
    for action, is_asked in needs_latent.items():
        if is_asked:
            require_latent(action, run.config.model.method)
    domain = domains.get(target)
    return Request(
        sources=tuple(domains[name] for name in names),
        target=domain,
        has_feature_map=run.config.model.backbone == "resnet",
        samples=samples,
        seed=seed,
        records=run.records(records).path if domain and domain.kind == "text" else None,
        skip_existing=skip_existing,
        precision=precision,
    )
