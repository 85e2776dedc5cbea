"""Mines, scores, reports and translates each kind of domain, at a small size and at ten times the usual."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import mmi_tf
from benchmarks import made_up
from benchmarks.measuring import command, header, row, scratch, seconds
from benchmarks.untrained import DENSE, RESNET, run_on_data


def photos_and_label_maps(root: Path, count: int) -> None:
    made_up.label_maps(root, count, side=64)
    shutil.rmtree(root / "d0")
    made_up.photos(root, count, domains=1, side=64)


KINDS: dict[str, tuple[Callable[[Path, int], None], Sequence[str], tuple[int, int]]] = {
    "photos and label maps": (photos_and_label_maps, RESNET, (50, 3_000)),
    "tables": (made_up.tables, DENSE, (200, 20_000)),
    "sentences": (made_up.sentences, DENSE, (50, 3_000)),
}


def measure(folder: Path, model_settings: Sequence[str]) -> dict[str, tuple[float, float | str]]:
    """Seconds in Python and by command. Reports and mining have no command of their own."""
    run = run_on_data(folder / "run", [f"data.root={folder / 'data'}", "data.pairing=row", *model_settings])
    from mmi_tf.evaluation import report, scoring
    from mmi_tf.mining import mine_tuples

    model, records, config = mmi_tf.load(run.path), run.records(), run.config.evaluate
    metrics: dict = {}
    [inputs] = (folder / "data").glob("d0*")
    files = ["--input", inputs, "--output", folder / f"outputs{inputs.suffix}"]
    with scratch():  # or the command would find the real images' features cached
        scored = seconds(lambda: metrics.update(scoring.evaluate(model, records, config, 1.0)))
    return {
        "mine": (seconds(mine_tuples, records, records.tuples("train", 0)), ""),
        "evaluate": (scored, seconds(command, "mmi_tf.evaluate", run.path)),
        "report": (seconds(report.render_report, metrics, model, records, config, []), ""),
        "translate": (
            seconds(model.translate, records.read("d0", "train"), "d0", "d1"),
            seconds(command, "mmi_tf.translate", run.path, "--from", "d0", "--to", "d1", *files),
        ),
    }


def main() -> None:
    header("Two domains of", "Examples in each", "Stage", "In Python, s", "Command, s")
    for name, (write, model_settings, counts) in KINDS.items():
        for count in counts:
            with scratch() as folder:
                write(folder / "data", count)
                for stage, times in measure(folder, model_settings).items():
                    row(name, f"{count:,}", stage, *times)


if __name__ == "__main__":
    main()
