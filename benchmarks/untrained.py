"""Run folders with random weights, which cost as much to use as trained ones."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmi_tf import storage
from mmi_tf.config import Config, load_config
from mmi_tf.run_folder import RunFolder, RunState
from pipeline import backend
from pipeline.manifest import Domain, Manifest
from pipeline.prepare import prepare

_VECTOR_LATENT = ("model.width=256", "model.depth=2", "model.latent_size=64")
DENSE = ("model.backbone=dense", *_VECTOR_LATENT)
DCGAN = ("model.backbone=dcgan", "model.filters=32", *_VECTOR_LATENT)
RESNET = ("model.backbone=resnet", "model.filters=16", "model.outer_kernel=3")
PAPERS_RESNET = ("model.backbone=resnet", "model.filters=64", "model.outer_kernel=7")


def run_on_data(folder: Path, overrides: Sequence[str], config_name: str | None = None) -> RunFolder:
    config = load_config(config_name, overrides=overrides)
    with contextlib.redirect_stdout(None):
        records = prepare(config.data)
    return _write(folder, config, records.manifest, str(records.path))


def run_without_data(folder: Path, count: int, shape: tuple[int, ...], overrides: Sequence[str]) -> RunFolder:
    config = load_config(None, overrides=overrides)
    kind: dict[str, Any] = (
        {"kind": "image", "dtype": "uint8"} if len(shape) == 3 else {"kind": "vector", "dtype": "float32"}
    )
    statistics: dict[str, Any] = {"mean": (100.0,) * shape[-1], "std": (50.0,) * shape[-1], "counts": {}}
    domains = tuple(
        Domain(name=f"d{number}", shape=shape, fit=config.data.fit, **kind, **statistics)
        for number in range(count)
    )
    manifest = Manifest(fingerprint="untrained", domains=domains, pairing="none", tuple_counts={})
    return _write(folder, config, manifest, "")


def run_without_weights(folder: Path, config: Config, manifest: Manifest, records: str = "") -> RunFolder:
    run, domains = RunFolder(folder), manifest.domains
    run.save(RunState(requested=config, config=config, manifest=manifest, domains=domains, records=records))
    return run


def _write(folder: Path, config: Config, manifest: Manifest, records: str) -> RunFolder:
    backend.start()
    from mmi_tf.models import make_translator

    run = run_without_weights(folder, config, manifest, records)
    weights = make_translator(config, manifest.domains).named_weights()
    storage.write_arrays(run.weights_file, {name: weight.numpy() for name, weight in weights.items()})
    return run
