"""Finds each domain's files below the data root."""

import posixpath
import re
from collections.abc import Callable

from pipeline import files
from pipeline.codecs import row_files
from pipeline.errors import UserError
from pipeline.manifest import Split

Paths = dict[Split, str]

_SPLIT_WORDS: dict[str, Split] = {
    "train": "train",
    "validation": "validation",
    "valid": "validation",
    "val": "validation",
    "test": "test",
}
_CYCLEGAN_FOLDER = re.compile(f"((?i:{'|'.join(_SPLIT_WORDS)}))_?([A-Z])")
_NOT_DATA = re.compile(r"(readme|licen[cs]e|copyright|requirements)\b", re.IGNORECASE)


def find_domains(root: str) -> tuple[dict[str, Paths], list[str]]:
    """The paths of each domain in `root`, and the names that belong to none."""
    entries = files.children(root)
    if not entries:
        raise UserError(f"{root} is not a folder with a file or folder for each domain.")
    domains: dict[str, Paths] = {}
    ignored = []
    split_folders = {
        name: _SPLIT_WORDS[name.lower()] for name in entries if entries[name] and _is_split(name)
    }
    lettered = {
        name: match for name in entries if entries[name] and (match := _CYCLEGAN_FOLDER.fullmatch(name))
    }

    def add(name: str, split: Split, path: str) -> None:
        other = domains.setdefault(name, {}).setdefault(split, path)
        if other != path:
            raise UserError(f"Both {other} and {path} would be the {split} data of {name}. Move one away.")

    if "train" in split_folders.values():
        folders = {files.join(root, name): split for name, split in split_folders.items()}
        ignored = [name + "/" * entries[name] for name in entries if name not in split_folders]
    elif any(match[1].lower() == "train" for match in lettered.values()):
        folders = {}
        ignored = [name + "/" * entries[name] for name in entries if name not in lettered]
        for name, match in lettered.items():
            add(match[2], _SPLIT_WORDS[match[1].lower()], files.join(root, name))
    else:
        folders = {root: "train"}
    for folder, split in folders.items():
        for name, is_folder in files.children(folder).items():
            path = files.join(folder, name)
            if is_folder:
                for inner_split, inner in (split_paths(path) if folder == root else {split: path}).items():
                    add(name, inner_split, inner)
            elif files.suffix(name) in row_files.EXTENSIONS and not _NOT_DATA.match(name):
                add(files.without_suffix(name), split, path)
            else:
                ignored.append(name)
    if "train" in domains and all(map(_is_split, domains)):
        raise UserError(
            f"{root} holds the splits of one table, not a table for each domain. "
            "Set data.domain_column to the column that names the domains."
        )
    return dict(sorted(domains.items(), key=lambda pair: files.natural_order(pair[0] + ".x"))), ignored


def split_paths(path: str) -> Paths:
    """`train` and `test` in the folder `path`, as folders or tables. Else all of `path` is for training."""
    entries = files.children(path)
    named = [name for name in entries if entries[name] or files.suffix(name) in row_files.EXTENSIONS]
    found = {
        _SPLIT_WORDS[stem.lower()]: files.join(path, name)
        for name in named
        if _is_split(stem := files.without_suffix(name))
    }
    # Beside other folders, a lone "train" may well be a class of pictures.
    return found if "train" in found and (len(found) > 1 or len(named) == 1) else {"train": path}


def resolve(root: str | None, path: str) -> Paths:
    """The paths that a domain's `path` setting stands for."""
    full = files.absolute(path if files.is_remote(path) else files.join(root or "", path))
    if "{split}" in path:
        return _existing(lambda word: full.replace("{split}", word), full)
    if root and not _exists(full):
        return _existing(lambda word: files.join(root, word, path), full)
    _existing(lambda _: full, full)
    return split_paths(full)


def _existing(path_for: Callable[[str], str], wanted: str) -> Paths:
    found = {split: path_for(word) for word, split in _SPLIT_WORDS.items() if _exists(path_for(word))}
    if "train" not in found:
        raise UserError(f"{wanted.replace('{split}', 'train')} does not exist.")
    return found


def _exists(path: str) -> bool:
    folder, name = posixpath.split(path)
    return files.is_file(path) or bool(files.children(path)) or name in files.children(folder)


def _is_split(name: str) -> bool:
    return name.lower() in _SPLIT_WORDS
