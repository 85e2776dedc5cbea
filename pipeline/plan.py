"""Chooses each domain's kind and size from a few examples, before the job reads them all."""

import os
import statistics
from collections.abc import Sequence
from typing import Any, NamedTuple

from pipeline.codecs import PictureCodec, codec_for
from pipeline.codecs.image import ImageCodec
from pipeline.codecs.label_map import LabelMapCodec
from pipeline.config import DataConfig, DomainConfig
from pipeline.errors import UserError
from pipeline.manifest import Domain, Split
from pipeline.sample import dense
from pipeline.sources.base import Preview, Source
from pipeline.sources.discovery import Found

LONGEST_DEFAULT_SIDE = 128
_SIZE_MULTIPLE = 8

Size = tuple[int, int]


class Family(NamedTuple):
    """A source, and the domains that are made from it."""

    source: Source
    splits: Sequence[Split]
    domains: Sequence[int]
    """Positions in `Plan.domains`: the source's own domain, then the derived ones."""
    shards: int


class Plan(NamedTuple):
    config: DataConfig
    fingerprint: str
    domains: Sequence[Domain]
    """Drafts: the job fills in counts, channels, depth and statistics."""
    families: Sequence[Family]
    notes: Sequence[str]
    has_row_numbers: bool = False
    """Whether some source has no ids, and numbers its rows instead."""


def make_plan(config: DataConfig, found: Found, fingerprint: str) -> Plan:
    previews = {name: source.preview() for name, source in found.sources.items()}
    notes = [*found.notes, *(f"{name}: {note}" for name in previews for note in previews[name].notes)]
    fields, own_sizes = {}, {}
    for name, preview in previews.items():
        fields[name], size = _inspect(name, found.domains[name], preview, config)
        if size:
            own_sizes[name] = size
    for name, entry in found.domains.items():
        if entry.derive_from:
            if entry.derive_from not in own_sizes:
                raise UserError(
                    f"{name} can't derive from {entry.derive_from}, which is not made of pictures."
                )
            height, width = own_sizes[entry.derive_from]
            own_sizes[name] = (width, height) if entry.rotate % 180 == 90 else (height, width)
            fields[name] = fields[entry.derive_from] | {
                "derived_from": entry.derive_from,
                "rotation": entry.rotate,
                **({"edges": True, "kind": "image", "value_range": None} if entry.edges else {}),
            }
    for name, size in training_sizes(own_sizes, config.image_size).items():
        fields[name] |= {"shape": (*size, 0), "fit": config.fit}
        if size != own_sizes[name]:
            verb = "cropped" if config.fit == "crop" else "resized"
            notes.append(
                f"{name}: typically {_words(own_sizes[name])}, {verb} to {_words(size)} (data.image_size)"
            )
    names = list(found.domains)
    blank: dict[str, Any] = {"shape": (0,), "dtype": "float32", "counts": {}}
    domains = [Domain(name=name, **blank | fields[name]) for name in names]
    families = [
        Family(
            source,
            source.splits(),
            [names.index(name), *(i for i, domain in enumerate(domains) if domain.derived_from == name)],
            previews[name].shards,
        )
        for name, source in found.sources.items()
    ]
    return Plan(
        config, fingerprint, domains, families, notes, not all(each.has_ids for each in previews.values())
    )


def training_sizes(own_sizes: dict[str, Size], wanted: Size | None) -> dict[str, Size]:
    """Small pictures keep their size. Once one domain must shrink, all share a size."""
    if wanted is None and any(max(size) > LONGEST_DEFAULT_SIDE for size in own_sizes.values()):
        large = _typical([size for size in own_sizes.values() if max(size) > LONGEST_DEFAULT_SIDE])
        steps = LONGEST_DEFAULT_SIDE / max(large) / _SIZE_MULTIPLE
        height, width = (max(1, round(side * steps)) * _SIZE_MULTIPLE for side in large)
        wanted = height, width
    elif wanted is None and own_sizes:
        typical = _typical(list(own_sizes.values()))
        if all(abs(size[axis] / typical[axis] - 1) <= 0.1 for size in own_sizes.values() for axis in (0, 1)):
            wanted = typical
    return {name: wanted or size for name, size in own_sizes.items()}


def _inspect(
    name: str, entry: DomainConfig, preview: Preview, config: DataConfig
) -> tuple[dict[str, Any], Size | None]:
    """A source's Domain fields, and the typical size of its pictures."""
    if entry.kind and entry.kind not in preview.kinds:
        raise UserError(
            f"Domain {name} can't be of kind {entry.kind}: its data is {' or '.join(preview.kinds)}."
        )
    sizes, readable, reason = [], [], ""
    for content in preview.pictures:
        try:
            height, width, _ = dense(ImageCodec().original(content).values).shape
            sizes.append((height, width))
            readable.append(content)
        except UserError as error:
            reason = f"{content.path_or_data!s:.200}: {error}"
    if preview.pictures and not readable:
        raise UserError(
            f"None of the {len(preview.pictures)} pictures tried in {name} can be read. {reason}."
        )
    is_label_map = not entry.kind and "label_map" in preview.kinds and LabelMapCodec().recognises(readable)
    kind = "label_map" if is_label_map else entry.kind or preview.kinds[0]
    fields = {"kind": kind, "value_range": entry.value_range, **preview.fields}
    if kind == "text":
        encoder = entry.encoder or config.encoder
        fields["encoder"] = os.path.abspath(encoder) if os.path.isdir(encoder) else encoder
    return fields, _typical(sizes) if isinstance(codec_for(kind), PictureCodec) else None


def _typical(sizes: Sequence[Size]) -> Size:
    return statistics.median_low(h for h, _ in sizes), statistics.median_low(w for _, w in sizes)


def _words(size: Size) -> str:
    return f"{size[0]}x{size[1]}"
