"""Three small tables that are functions of one another, and the command that trains on them."""

import subprocess
import sys

import numpy as np

from mmi_tf import storage

QUICK = (
    "data.pairing=row",
    "data.paired_fraction=0.5",
    "model.width=16",
    "train.batch_size=16",
    "evaluate.geometry_draws=0",
)


def write_tables(folder, rows=400, names="abc"):
    folder.mkdir(parents=True, exist_ok=True)
    hidden = np.random.default_rng(0).normal(size=(rows, 3))
    for width, name in enumerate(names, start=4):
        mixing = np.random.default_rng(width).normal(size=(3, width))
        np.save(folder / f"{name}.npy", 50 + 10 * hidden @ mixing)
    return folder


def start_training(data, run, *overrides, prelude="", **options):
    """`python -m mmi_tf.train` in its own process, after the Python in `prelude`."""
    script = f"{prelude}\nfrom mmi_tf.train import main\nmain()"
    words = ["--data", str(data), "--run-dir", str(run), "--set", *QUICK, *overrides]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", script, *words], **pipes, **options)


def finish(process):
    """Its status, standard output and standard error."""
    try:
        output = process.communicate(timeout=300)
    finally:
        process.kill()
    return process.returncode, *output


def last_checkpoint(run):
    return storage.read_arrays(max((run / "checkpoints").glob("step-*.npz")))


def assert_same_arrays(first, second, atol=0.0):
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_allclose(first[name], second[name], rtol=0, atol=atol, err_msg=name)
