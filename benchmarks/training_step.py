"""Times the training step as the number of domains grows, against `train.pairs=all` in float32.

Each case runs in a process of its own, so that its start-up time and peak memory are its own.
"""

import argparse
import concurrent.futures
import contextlib
import multiprocessing
import resource
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from mmi_tf import defaults
from mmi_tf.config import load_config
from mmi_tf.run_folder import RunFolder, RunState
from pipeline import backend
from pipeline.prepare import prepare

PAPERS_RESNET = (
    "model.filters=64",
    "train.batch_size=1",
    "train.crop_and_flip=false",
    "train.augment=false",
    "loss.identity=0",
)
VARIANTS = {
    "all pairs, float32": ("train.pairs=all", "train.precision=float32"),
    "sampled, float32": ("train.precision=float32",),
    "sampled, auto": (),
}
SECONDS, FEWEST_CALLS = 3, 3


def settings(networks: str, domains: int, folder: Path) -> list[str]:
    if networks == "dense":
        return [f"data.domains.d{index}={{source: mixture, index: {index}}}" for index in range(domains)]
    for index in range(domains):
        (folder / f"d{index}").mkdir()
        for number, pixels in enumerate(np.random.default_rng(index).integers(0, 256, (8, 128, 128, 3))):
            Image.fromarray(pixels.astype(np.uint8)).save(folder / f"d{index}" / f"{number}.png")
    return [f"data.root={folder}", *PAPERS_RESNET]


def measure(networks: str, domains: int, overrides: tuple[str, ...]) -> tuple[float, float, float]:
    """The median milliseconds a step, the seconds to build the model and make a first call, and peak GB."""
    backend.start()
    from mmi_tf.training.batches import Pairing
    from mmi_tf.training.devices import fastest_precision, find_devices, has_gpu
    from mmi_tf.training.trainer import Trainer

    with tempfile.TemporaryDirectory() as data, tempfile.TemporaryDirectory() as output:
        config = load_config(None, overrides=[*settings(networks, domains, Path(data)), *overrides])
        with contextlib.redirect_stdout(None):
            records = prepare(config.data, output)
        config = defaults.resolve(config, records, defaults.Machine(1, has_gpu(), fastest_precision())).config
        manifest, run = records.manifest, RunFolder(output)
        run.save(
            RunState(requested=config, config=config, manifest=manifest, domains=manifest.domains, records="")
        )
        started = time.perf_counter()
        none = records.tuples("train")
        times = Trainer(run, records, Pairing(none, none), find_devices()).time_calls(SECONDS, FEWEST_CALLS)
    seconds, steps = np.diff(times[1:], axis=0).T
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return 1000 * statistics.median(seconds / steps), times[0][0] - started, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", choices=["resnet", "dense"], default="resnet")
    parser.add_argument("--domains", type=int, nargs="+", default=[3, 6])
    parser.add_argument("--variants", choices=VARIANTS, nargs="+", default=list(VARIANTS))
    arguments = parser.parse_args()
    print("domains  variant              ms a step  speed-up  first call s  peak GB")
    spawn = multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool:
        for domains in arguments.domains:
            baseline = None
            for name in arguments.variants:
                step, first, peak = pool.submit(measure, arguments.networks, domains, VARIANTS[name]).result()
                baseline = baseline or step
                print(
                    f"{domains:7}  {name:19} {step:10.2f} {baseline / step:9.2f} {first:13.1f} {peak:8.1f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
