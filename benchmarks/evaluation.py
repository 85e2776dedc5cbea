"""Where the time goes when all 30 directions among six domains of photos are scored."""

import collections
import contextlib
import pkgutil
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import mmi_tf
from benchmarks import made_up
from benchmarks.measuring import header, row, scratch, seconds
from benchmarks.untrained import RESNET, run_on_data

DOMAINS, EXAMPLES = 6, 50


@contextlib.contextmanager
def clocked(parts: dict[str, list[str]]) -> Iterator[dict[str, float]]:
    """Adds up the seconds spent in each part's functions."""
    totals: dict[str, float] = collections.defaultdict(float)

    def timed(function: Callable, part: str) -> Callable:
        def call(*arguments: Any) -> Any:
            start = time.perf_counter()
            result = function(*arguments)
            totals[part] += time.perf_counter() - start
            return result

        return call

    with contextlib.ExitStack() as stack:
        for part, names in parts.items():
            for name in names:
                stack.enter_context(mock.patch(name, timed(pkgutil.resolve_name(name), part)))
        yield totals


def main() -> None:
    with scratch() as folder:
        made_up.photos(folder / "photos", 200, DOMAINS)
        settings = [f"data.root={folder / 'photos'}", "data.test_fraction=0.4", *RESNET]
        run = run_on_data(folder / "run", [*settings, f"evaluate.inception_examples={EXAMPLES}"])
        model = mmi_tf.load(run.path)
        from mmi_tf.evaluation.scoring import evaluate

        parts = {
            "Inception": ["mmi_tf.evaluation.extractors.extractor.Extractor.__call__"],
            "TF-GAN": [f"mmi_tf.evaluation.kinds.image.{name}" for name in ("fid", "kid", "inception_score")],
            "the model": [
                f"mmi_tf.inference.TrainedModel.{name}" for name in ("translate", "translate_to_all")
            ],
        }
        with clocked(parts) as totals:
            whole = seconds(evaluate, model, run.records(), run.config.evaluate, 1.0)
    if "Inception" not in totals:
        sys.exit("Inception could not be loaded.")
    judging = totals["Inception"] + totals["TF-GAN"]
    header(f"{DOMAINS} domains, {EXAMPLES} photos each", "Seconds", "Against Inception and TF-GAN")
    for part, taken in (totals | {"all but the model": whole - totals["the model"], "all": whole}).items():
        row(part, taken, taken / judging)


if __name__ == "__main__":
    main()
