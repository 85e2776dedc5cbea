"""Prints docs/configuration.md from the schema: `python -m mmi_tf.config_reference`."""

import json
from collections.abc import Iterator

from pydantic_core import to_jsonable_python

from mmi_tf.config import Config, DomainWeights
from pipeline.config import DomainConfig
from pipeline.settings import Section

INTRODUCTION = """# Configuration

A config is a YAML file with the sections below. `--set section.key=value` overrides a key, and `--dry-run`
checks and shows the result. A `model`, `loss` or `train` key whose default is `null` is picked from the data
unless its line says otherwise. A run prints what it picked and stores it in `config.yaml`.

This page is the output of `python -m mmi_tf.config_reference`."""


def reference() -> str:
    sections = {name: type(section) for name, section in Config()}
    sections |= {"data.domains.<name>": DomainConfig, "loss.domains.<name>": DomainWeights}
    ordered = sorted(sections, key=lambda name: list(Config.model_fields).index(name.split(".")[0]))
    tables = [f"## `{name}`\n\n" + "\n".join(_table(sections[name])) for name in ordered]
    return "\n\n".join([INTRODUCTION, *tables]) + "\n"


def _table(section: type[Section]) -> Iterator[str]:
    yield "| Key | Default | Meaning |\n|---|---|---|"
    defaults = to_jsonable_python(dict(section()))
    for name, schema in section.model_json_schema()["properties"].items():
        choices = [value for option in schema.get("anyOf", [schema]) for value in option.get("enum", [])]
        meaning = " ".join(schema["description"].split())
        if choices:
            meaning += " One of " + ", ".join(f"`{choice}`" for choice in choices) + "."
        yield f"| `{name}` | `{json.dumps(defaults[name])}` | {meaning} |"


if __name__ == "__main__":
    print(reference(), end="")
