"""Compares scored runs: a table, plots and, for two image runs, a blind preference page."""

import argparse
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmi_tf.evaluation.stored import read_metrics
from pipeline.errors import UserError, exit_on_user_error


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="mmi-tf compare", description=__doc__)
    parser.add_argument("runs", nargs="+", metavar="RUN", help="two or more run folders")
    parser.add_argument(
        "--output",
        metavar="DIR",
        type=Path,
        help="a new or empty folder for the pages; by default ./comparison, numbered if that exists",
    )
    parser.add_argument(
        "--trials",
        metavar="N",
        type=int,
        default=10,
        help="choices for each direction on the preference page; 0 leaves the page out (default: 10)",
    )
    parser.add_argument("--records", metavar="DIR", help="the records for that page, if they have moved")
    arguments = parser.parse_args(argv)
    if len(set(arguments.runs)) < 2:
        parser.error("give at least two different runs")
    if arguments.trials < 0:
        parser.error("--trials can't be negative")
    with exit_on_user_error():
        _compare(arguments.runs, arguments.output or _unused_folder(), arguments.trials, arguments.records)


def _compare(folders: Sequence[str], output: Path, trials: int, records: str | None) -> None:
    runs = {folder: read_metrics(folder) for folder in folders}
    if output.exists() and any(output.iterdir()):
        raise UserError(f"{output} is not empty. Choose another --output.")

    from mmi_tf.evaluation import comparison

    print(comparison.comparison_summary(runs))
    output.mkdir(parents=True, exist_ok=True)
    _write(output / "compare.html", comparison.render_comparison(runs))
    if trials and len(runs) == 2 and all(_has_images(metrics) for metrics in runs.values()):
        try:
            _write(output / "preference.html", _preference_page(runs, trials, records))
        except UserError as error:
            print(f"No preference page: {error}")


def _preference_page(runs: dict[str, dict[str, Any]], trials: int, records_path: str | None) -> str:
    if len({metrics["records"] for metrics in runs.values()}) > 1:
        raise UserError("the runs were scored on different records.")

    import mmi_tf
    from pipeline import backend

    backend.start()
    from mmi_tf.evaluation.preference import render_preference
    from mmi_tf.run_folder import RunFolder

    first, second = (RunFolder(folder) for folder in runs)
    if not (first.config.evaluate.show_examples and second.config.evaluate.show_examples):
        raise UserError("evaluate.show_examples is false.")
    records = first.records(records_path)
    models = {folder: mmi_tf.load(folder) for folder in runs}
    return render_preference(models, records, first.config.evaluate, trials)


def _has_images(metrics: dict[str, Any]) -> bool:
    return any(len(domain["shape"]) == 3 for domain in metrics["domains"].values())


def _unused_folder() -> Path:
    numbered = (f"comparison-{number}" for number in itertools.count(2))
    return next(Path(name) for name in itertools.chain(["comparison"], numbered) if not Path(name).exists())


def _write(path: Path, page: str) -> None:
    path.write_text(page, encoding="utf-8")
    print(f"Wrote {path}")


if __name__ == "__main__":
    main()
