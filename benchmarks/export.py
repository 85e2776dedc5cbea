"""Times the export of a 12-domain model, and weighs it against its weights."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from mmi_tf import storage
from mmi_tf.config import load_config
from mmi_tf.run_folder import RunFolder, RunState
from pipeline import backend
from pipeline.manifest import Domain, Manifest

MOST_SECONDS = 60
MEGABYTE = 1e6

_VECTOR_LATENT = ["model.width=256", "model.depth=2", "model.latent_size=64"]
_RESNET = ["model.backbone=resnet", "model.filters=16"]
CASES: dict[str, tuple[tuple[int, ...], list[str]]] = {
    "vectors": ((100,), ["model.backbone=dense", *_VECTOR_LATENT]),
    "small-images": ((28, 28, 1), ["model.backbone=dcgan", "model.filters=32", *_VECTOR_LATENT]),
    "resized-images": ((128, 128, 3), _RESNET),
    "cropped-images": ((128, 128, 3), [*_RESNET, "data.fit=crop"]),
}


def write_untrained_run(folder: Path, count: int, shape: tuple[int, ...], overrides: list[str]) -> int:
    """Returns the size of its weights in bytes."""
    backend.start()
    from mmi_tf.models import make_translator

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
    run = RunFolder(folder)
    run.save(RunState(requested=config, config=config, manifest=manifest, domains=domains, records=""))
    weights = {
        name: weight.numpy() for name, weight in make_translator(config, domains).named_weights().items()
    }
    storage.write_arrays(run.weights_file, weights)
    return sum(weight.nbytes for weight in weights.values())


def measure(case: str, count: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        run, models = Path(folder, "run"), Path(folder, "models")
        weights = write_untrained_run(run, count, *CASES[case]) / MEGABYTE
        start = time.perf_counter()
        command = [sys.executable, "-m", "mmi_tf.export", str(run), "--to", str(models)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
        size = sum(path.stat().st_size for path in models.rglob("*") if path.is_file()) / MEGABYTE
    allowed = 1.2 * weights + 10
    verdict = "yes" if seconds < MOST_SECONDS and size <= allowed else "NO"
    return f"| {case} | {seconds:.1f} | {weights:.1f} | {size:.1f} | {allowed:.1f} | {verdict} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.export", description=__doc__)
    parser.add_argument("--domains", type=int, default=12)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    arguments = parser.parse_args()
    print("| model | whole command, s | weights, MB | export, MB | allowed, MB | within targets |")
    print("|---" * 6 + "|")
    for case in arguments.cases:
        print(measure(case, arguments.domains), flush=True)


if __name__ == "__main__":
    main()
