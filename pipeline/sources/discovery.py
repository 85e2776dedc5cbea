"""From the config to a source for each domain, reading as little as it can."""

import dataclasses
from typing import NamedTuple

from pipeline import files
from pipeline.codecs.chunk import Selection
from pipeline.config import DataConfig, DomainConfig
from pipeline.errors import UserError
from pipeline.settings import nearest
from pipeline.sources import layout
from pipeline.sources.base import Source
from pipeline.sources.digits import Digits
from pipeline.sources.folders import PictureFolder, ignored_note, is_picture
from pipeline.sources.mixtures import Mixture
from pipeline.sources.tables import Tables, is_table
from pipeline.sources.tfds import Tfds

MAX_DOMAINS = 100
_OWN_ORIGIN = {"source", "path", "derive_from"}


class Found(NamedTuple):
    domains: dict[str, DomainConfig]
    """Every domain, in order."""
    sources: dict[str, Source]
    """Those that are not derived."""
    notes: list[str]


def discover(config: DataConfig) -> Found:
    root = None if config.root is None else files.absolute(config.root)
    entries = config.domains.values()
    is_whole_list = any(
        not entry.changed_keys or entry.changed_keys & {"source", "path"} for entry in entries
    )
    in_root = [name for name, entry in config.domains.items() if not entry.changed_keys & _OWN_ORIGIN]
    paths: dict[str, layout.Paths] = {}
    notes: list[str] = []
    if in_root or not is_whole_list:
        if root is None:
            raise UserError(
                "There is no data to read. Give --data DIR, or a --config that names its domains."
            )
        paths, notes = _paths_in_root(config, root, in_root if is_whole_list else [])
    inferred = {} if is_whole_list else dict.fromkeys(paths, DomainConfig())
    domains = config.domains if set(inferred) <= set(config.domains) else inferred | config.domains
    for name in in_root:
        if name not in paths:
            hint = f" Did you mean {nearest(name, paths)}?" if paths else ""
            raise UserError(f"{root} has no domain '{name}'.{hint}")
    if not 2 <= len(domains) <= MAX_DOMAINS:
        raise UserError(_wrong_count(list(domains), root))
    sources = {}
    for name, entry in domains.items():
        if entry.derive_from is None:
            sources[name] = _source(name, entry, config, root, paths)
        elif entry.derive_from not in domains:
            raise UserError(f"{name} derives from '{entry.derive_from}', which is not a domain.")
    return Found(domains, sources, notes)


def _paths_in_root(
    config: DataConfig, root: str, listed: list[str]
) -> tuple[dict[str, layout.Paths], list[str]]:
    if not config.side_by_side and not config.domain_column:
        paths, ignored = layout.find_domains(root)
        return paths, ignored_note(ignored)
    shared = layout.resolve(None, root)
    names = config.side_by_side or listed
    if not names:
        table = _files_source("the table", DomainConfig(), config, shared)
        if not isinstance(table, Tables):
            raise UserError(f"data.domain_column needs a table, and {root} holds pictures.")
        names = table.domain_names()
    return dict.fromkeys(names, shared), []


def _source(
    name: str, entry: DomainConfig, config: DataConfig, root: str | None, paths: dict[str, layout.Paths]
) -> Source:
    if entry.source == "digits":
        return Digits()
    if entry.source == "mixture":
        return Mixture(entry.index)
    if entry.source == "tfds":
        return Tfds(entry, root)
    source = _files_source(
        name, entry, config, layout.resolve(root, entry.path) if entry.path else paths[name]
    )
    if isinstance(source, PictureFolder) and config.side_by_side and name in config.side_by_side:
        return dataclasses.replace(
            source, panel=config.side_by_side.index(name), panels=len(config.side_by_side)
        )
    return source


def _files_source(name: str, entry: DomainConfig, config: DataConfig, paths: layout.Paths) -> Source:
    if "train" not in paths:
        raise UserError(f"Domain {name} has no training data, only {', '.join(paths.values())}.")
    pictures = any(map(is_picture, files.walk_unordered(paths["train"])))
    tables = (not pictures or entry.kind in ("vector", "text")) and any(
        map(is_table, files.walk(paths["train"]))
    )
    if not pictures and not tables:
        raise UserError(
            f"Domain {name} is empty: {paths['train']} holds no pictures, tables, arrays or text."
        )
    if not tables:
        return PictureFolder(paths)
    text_column = entry.text_column or (None if entry.kind == "vector" else config.text_column)
    selection = Selection(
        columns=entry.columns,
        id_column=entry.id_column or config.id_column,
        header=entry.header,
        text=True if text_column else {"text": True, "vector": False}.get(entry.kind or ""),
        text_column=text_column,
    )
    return Tables(paths, selection, config.pairing == "id", config.group, config.domain_column, name)


def _wrong_count(names: list[str], root: str | None) -> str:
    if len(names) > MAX_DOMAINS:
        return f"Found {len(names):,} domains, such as {names[0]}, and the limit is {MAX_DOMAINS}."
    found = f"only {names[0]}" if names else "none"
    where = f" Give each its own folder or file in {root}." if root else ""
    return f"Translation needs at least two domains, and found {found}.{where}"
