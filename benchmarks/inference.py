"""Each way to translate a batch, against the bare networks in one tf.function."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

import mmi_tf
from benchmarks import made_up
from benchmarks.measuring import header, median_seconds, row, scratch
from benchmarks.untrained import DCGAN, DENSE, PAPERS_RESNET, run_without_data
from mmi_tf import translate
from mmi_tf.hardware import fastest_precision
from mmi_tf.run_folder import RunFolder
from pipeline import backend

# The shape of an example, the model, the examples to translate, and those in a batch.
CASES = {
    "the paper's ResNet": ((128, 128, 3), PAPERS_RESNET, 32, 8),
    "small pictures": ((28, 28, 3), DCGAN, 3072, 512),
    "vectors": ((100,), DENSE, 204_800, 4096),
}


def batch_seconds(run: RunFolder, x: np.ndarray, batch_size: int) -> dict[str, float]:
    import tensorflow as tf

    from mmi_tf.serving.saved_model import write_saved_model

    def over(batches: Sequence[object], function: Callable) -> float:
        return median_seconds(lambda: [tf.nest.map_structure(np.asarray, function(each)) for each in batches])

    model = mmi_tf.load(run.path)
    write_saved_model(model, run.saved_model)
    exported = tf.saved_model.load(str(run.saved_model))
    batches = np.split(x, len(x) // batch_size)
    scaled = [model.translator.kinds[0].scale(batch) for batch in batches]
    bare = tf.function(lambda batch: model.translator.translate(batch, 0, 1), autograph=False)
    times = {
        "bare networks": over(scaled, bare),
        "`mmi_tf.load`": median_seconds(model.translate, x, "d0", "d1"),
        "SavedModel": over(batches, lambda batch: exported.signatures["d0_to_d1"](inputs=batch)),
    }
    if fastest_precision() == "bfloat16":
        narrow = mmi_tf.load(run.path, "bfloat16")
        times["`mmi_tf.load`, bfloat16"] = median_seconds(narrow.translate, x, "d0", "d1")
    return times


def file_seconds(run: RunFolder, x: np.ndarray, folder: Path) -> float:
    """The whole command, less imports and what it takes for a single example."""

    def time_for(count: int) -> float:
        inputs, outputs = folder / f"{count}" / "d0", folder / "outputs"
        if x.ndim == 4:
            made_up.photos(inputs.parent, count, domains=1, side=x.shape[1])
        else:
            inputs, outputs = folder / f"{count}.npy", outputs.with_suffix(".npy")
            np.save(inputs, x[:count])
        words = [
            run.path,
            "--from",
            "d0",
            "--to",
            "d1",
            "--input",
            inputs,
            "--output",
            outputs,
            "--overwrite",
        ]
        return median_seconds(translate.main, list(map(str, words)))

    return (time_for(len(x)) - time_for(1)) * len(x) / (len(x) - 1)


def main() -> None:
    backend.start()
    header("Model", "Through", "ms for 1,000 examples", "Against the bare networks")
    for name, (shape, overrides, count, batch_size) in CASES.items():
        with scratch() as folder:
            run = run_without_data(folder / "run", 2, shape, overrides)
            x = np.random.default_rng(0).integers(0, 256, (count, *shape)).astype(run.state.domains[0].dtype)
            times = batch_seconds(run, x, batch_size) | {
                "`translate`, with files": file_seconds(run, x, folder)
            }
            for way, taken in times.items():
                row(name, way, 1e6 * taken / count, taken / times["bare networks"])


if __name__ == "__main__":
    main()
