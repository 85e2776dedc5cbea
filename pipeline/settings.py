"""Typed settings from a YAML file and `--set` overrides, with errors that name the key."""

import argparse
import difflib
import re
import typing
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pydantic
import yaml

from pipeline.errors import UserError

SHIPPED_CONFIGS = Path(__file__).parent.parent / "configs"


class Section(pydantic.BaseModel):
    """A part of the config. Unknown keys are refused, so a misspelling never runs the default."""

    model_config = pydantic.ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )

    @pydantic.field_validator("*", mode="wrap")
    @classmethod
    def _keep_truth_values_apart(cls, given: Any, parse: Any) -> Any:
        """YAML reads `yes` and `on` as true, which pydantic would take for the number 1."""
        value = parse(given)
        if isinstance(given, bool) and not isinstance(value, bool):
            raise ValueError(f"this is not a true-or-false key, so it can't be {given}.")
        return value


def add_config_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="NAME_OR_FILE", help=f"a YAML file, or one of: {_shipped()}")
    parser.add_argument("--data", metavar="DIR", help="the data; with --config, the root of its data paths")
    add_set_argument(parser, "override a config key, such as data.pairing=id")


def add_set_argument(parser: argparse.ArgumentParser, meaning: str) -> None:
    parser.add_argument(
        "--set",
        metavar="KEY=VALUE",
        action="extend",
        nargs="+",
        default=[],
        dest="overrides",
        help=f"{meaning}; may be repeated",
    )


def read_settings(
    config: str | Path | None, data: str | Path | None, overrides: Iterable[str]
) -> dict[str, Any]:
    """The unchecked settings that `--config`, `--data` and `--set` add up to."""
    return overridden({} if config is None else _read_file(config), data, overrides)


def overridden(settings: dict[str, Any], data: str | Path | None, overrides: Iterable[str]) -> dict[str, Any]:
    if data is not None:
        assign(settings, "data.root", str(data))
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals or not key:
            raise UserError(f"--set takes key=value, not '{override}'.")
        assign(settings, key.strip(), _parse_yaml(text, f"The value of {key}"))
    return settings


def assign(settings: dict[str, Any], dotted_key: str, value: Any) -> None:
    *parents, leaf = dotted_key.split(".")
    for parent in parents:
        if settings.get(parent) is None:
            settings[parent] = {}
        settings = settings[parent]
        if not isinstance(settings, dict):
            raise UserError(f"Can't set {dotted_key}: {parent} is a value, not a section.")
    settings[leaf] = value


def validate[Schema: Section](schema: type[Schema], settings: Any, prefix: Sequence[str] = ()) -> Schema:
    """Checks `settings`, which stand at `prefix` in the config, against `schema`."""
    try:
        return schema.model_validate(settings)
    except pydantic.ValidationError as error:
        raise UserError(_explain(error.errors()[0], schema, prefix)) from None


def nearest(word: str, choices: Iterable[str]) -> str:
    return difflib.get_close_matches(word, list(choices), n=1, cutoff=0)[0]


def _shipped() -> str:
    return ", ".join(sorted(path.stem for path in SHIPPED_CONFIGS.glob("*.yaml")))


def _read_file(config: str | Path) -> dict[str, Any]:
    path = Path(config) if Path(config).is_file() else SHIPPED_CONFIGS / f"{config}.yaml"
    if not path.is_file():
        raise UserError(f"Config '{config}' is neither a file nor one of: {_shipped()}.")
    settings = _parse_yaml(path.read_bytes(), str(path)) or {}
    if not isinstance(settings, dict):
        raise UserError(f"{path} must hold sections such as 'data:' and 'train:'.")
    return settings


class _UniqueKeyLoader(yaml.SafeLoader):
    """PyYAML keeps the last of two equal keys, which would silently drop a section."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for key in keys:
            if keys.count(key) > 1:
                raise yaml.YAMLError(f"the key '{key}' appears twice")
        return super().construct_mapping(node, deep)


def _parse_yaml(text: str | bytes, what: str) -> Any:
    try:
        return yaml.load(text, _UniqueKeyLoader)
    except (yaml.YAMLError, ValueError) as error:
        raise UserError(f"{what} is not valid YAML: {' '.join(str(error).split())}") from None


def _explain(error: Any, schema: type[Section], prefix: Sequence[str]) -> str:
    path = [str(part) for part in error["loc"]]
    key = ".".join([*prefix, *path])
    if error["type"] == "extra_forbidden":
        valid = [".".join([*prefix, *keys]) for keys in _valid_keys(schema, path)]
        same_name = [name for name in valid if name.rpartition(".")[2] == path[-1]]
        return f"Unknown key {key}. Did you mean {nearest(key, same_name or valid)}?"
    if error["type"] == "value_error":
        return f"{key}: {error['ctx']['error']}".removeprefix(": ")
    if error["type"] == "missing":
        return f"{key} is required."
    message = f"{key} can't be {error['input']!r}: {error['msg'][0].lower()}{error['msg'][1:]}."
    if error["type"] == "literal_error" and (choices := re.findall("'([^']*)'", error["ctx"]["expected"])):
        message += f" Did you mean {nearest(str(error['input']), choices)}?"
    return message


def _valid_keys(annotation: Any, typed: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Every key below `annotation`; `typed` supplies the user's own names, such as a domain's."""
    if isinstance(annotation, type) and issubclass(annotation, Section):
        for name, field in annotation.model_fields.items():
            yield (name,)
            yield from ((name, *keys) for keys in _valid_keys(field.annotation, typed[1:]))
    elif typing.get_origin(annotation) is dict:
        if typed:
            values = typing.get_args(annotation)[1]
            yield from ((typed[0], *keys) for keys in _valid_keys(values, typed[1:]))
    else:
        for member in typing.get_args(annotation):
            yield from _valid_keys(member, typed)
