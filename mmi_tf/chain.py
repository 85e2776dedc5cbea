"""The stages of a run, in order. Each is skipped while what it was made from still holds.

TensorFlow is imported late, so that bad data or a finished run is reported without waiting for it.
"""

import contextlib
import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mmi_tf
from mmi_tf import continuation, defaults, extension, hardware, storage
from mmi_tf.cluster import Cluster
from mmi_tf.config import Config
from mmi_tf.evaluation.config import EvaluateConfig
from mmi_tf.run_folder import RunFolder
from pipeline import backend
from pipeline.prepare import prepare
from pipeline.records import Records

if TYPE_CHECKING:
    from mmi_tf.inference import TrainedModel

Loader = Callable[[Path], "TrainedModel"]


def default_run_dir(source: Any, config: Config) -> Path:
    named = source if isinstance(source, str | Path) else config.data.root or "run"
    return Path("runs") / Path(named).resolve().stem


def run_all(config: Config, folder: Path) -> None:
    run = RunFolder(folder)
    is_chief = Cluster.from_environment().is_chief
    if is_chief and not run.exists:
        run.refuse_foreign_files()
    records = prepare_for_training(config)
    if not run.exists:
        defaults.check_fit(config, records.manifest)
        extension.base_run(config, records.manifest)
    with run.locked() if is_chief else contextlib.nullcontext():
        if run.exists:
            continuation.check(run, config, records.manifest)
            continuation.update(run, config, records)
        train(run, records, config)
        if is_chief:
            load = functools.cache(mmi_tf.load)  # the export reuses the networks that scoring traced
            evaluate(run, records, config.evaluate, load)
            export(run, load)
            print(f"The run is complete. Open {run.report_file}")


def prepare_for_training(config: Config) -> Records:
    """The records, with TensorFlow's threads set to suit them."""
    if any(domain.source == "tfds" for domain in config.data.domains.values()):
        hardware.run_operations_side_by_side()  # TFDS computes with TensorFlow, so afterwards is too late
    records = prepare(config.data)
    if any(len(domain.shape) == 3 for domain in records.manifest.domains):
        hardware.run_operations_side_by_side()
    return records


def train(run: RunFolder, records: Records, config: Config) -> None:
    if run.exists and continuation.is_finished(run, config):
        limit = continuation.limiting_key(run.state, config)
        print(f"Training is finished, at {run.config.train.steps} steps. Raise {limit} to continue it.")
        return
    backend.start()
    from mmi_tf.training.stage import train_stage

    train_stage(run, records, config)


def evaluate(
    run: RunFolder, records: Records, config: EvaluateConfig, load: Loader = mmi_tf.load
) -> dict[str, Any]:
    """The run's scores under `config`, from metrics.json if that is current."""
    made_from = [run.weights_digest(), config.model_dump(mode="json")]
    if run.is_current("evaluate", made_from, run.metrics_file, run.report_file):
        metrics = json.loads(run.metrics_file.read_bytes())
        if not metrics["missing"]:  # what could not be had then may be there now
            print(f"The scores in {run.metrics_file} are up to date.")
            return metrics
    model = load(run.path)
    from mmi_tf.evaluation import report, scoring

    metrics = scoring.evaluate(model, records, config, run.config.data.paired_fraction)
    page = report.render_report(metrics, model, records, config, run.history())
    with run.stage("evaluate", made_from):
        storage.write_text(run.metrics_file, json.dumps(metrics, indent=1))
        storage.write_text(run.report_file, page)
    print(scoring.summary(metrics))
    return metrics


def export(run: RunFolder, load: Loader = mmi_tf.load) -> None:
    made_from = run.weights_digest()
    if run.is_current("export", made_from, run.saved_model):
        return
    model = load(run.path)
    from mmi_tf.serving.saved_model import write_saved_model

    with run.stage("export", made_from), storage.replacing_folder(run.saved_model) as folder:
        write_saved_model(model, folder)
