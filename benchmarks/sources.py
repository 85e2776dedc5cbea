"""Preprocesses each kind of source, on a small input and on ten times the usual size."""

import functools
from collections.abc import Callable
from pathlib import Path

from benchmarks import made_up
from benchmarks.measuring import command, header, row, scratch, seconds
from mmi_tf.config import load_config
from pipeline.prepare import prepare

PICTURES, ROWS, SENTENCES = (50, 5_000), (200, 20_000), (50, 3_000)
FILES: dict[str, tuple[Callable[[Path, int], None], tuple[int, int]]] = {
    "JPEG": (made_up.photos, PICTURES),
    "label maps": (made_up.label_maps, PICTURES),
    "16-bit TIFF": (made_up.deep_pictures, PICTURES),
    **{
        suffix: (functools.partial(made_up.tables, suffix=suffix), ROWS)
        for suffix in (".csv", ".parquet", ".npy", ".npz", ".h5ad")
    },
    "sentences": (made_up.sentences, SENTENCES),
}


def measure(name: str, size: object, settings: list[str]) -> None:
    with scratch():
        whole = seconds(command, "pipeline.preprocess", "--set", *settings)
    with scratch():
        row(name, size, seconds(prepare, load_config(None, overrides=settings).data), whole)


def main() -> None:
    import pipeline.job.launch  # noqa: F401 (imports belong to the command's time alone)

    header("Source, two domains", "Examples in each", "In Python, s", "Command, s")
    for name, (write, counts) in FILES.items():
        for count in counts:
            with scratch() as folder:
                write(folder / "data", count)
                measure(name, f"{count:,}", [f"data.root={folder / 'data'}", "data.pairing=row"])
    measure("mixtures", "", [f"data.domains.d{n}={{source: mixture, index: {n}}}" for n in range(2)])
    derived = "data.domains.d1={derive_from: d0, rotate: 45, edges: true}"
    measure("digits, and their turned edges", "", ["data.domains.d0={source: digits}", derived])


if __name__ == "__main__":
    main()
