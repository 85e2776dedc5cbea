"""Takes a run through the gate and into a model folder."""

import contextlib
import functools
from typing import TYPE_CHECKING, Any

import mmi_tf
from mmi_tf import chain
from mmi_tf.config import Config, load_config
from mmi_tf.run_folder import RunFolder
from mmi_tf.serving import gate
from mmi_tf.serving.versions import ModelDir
from pipeline.errors import UserError
from pipeline.records import Records

if TYPE_CHECKING:
    from mmi_tf.inference import TrainedModel


def publish(run: RunFolder, model_dir: ModelDir, config: Config, records_path: str | None = None) -> str:
    """Builds the SavedModel from the run's weights: its own saved_model/ is a program of unknown origin."""
    run.require_weights()
    if run.config_file.exists() and load_config(run.config_file).gate not in (run.config.gate, config.gate):
        raise UserError(
            f"The gate in {run.config_file} is not yet the run's. Give its keys with --set, or first run: "
            f"mmi-tf train --config {run.config_file} --run-dir {run.path}"
        )
    records = run.records(records_path) if config.gate.is_set else None
    served = model_dir.served()
    # With the lock, the weights that are scored are the weights that are published.
    with run.locked() if records else contextlib.nullcontext():
        model = mmi_tf.load(run.path)
        if records:
            _pass_gate(run, model, records, config, served)
    from mmi_tf.serving.saved_model import write_saved_model

    def still_the_same_rival() -> None:
        if config.gate.no_worse_than_served and model_dir.served() != served:
            raise UserError(f"{model_dir.path} got a new version while the gate was scoring. Export again.")

    return model_dir.publish(functools.partial(write_saved_model, model), still_the_same_rival)


def _pass_gate(
    run: RunFolder, model: TrainedModel, records: Records, config: Config, served: str | None
) -> None:
    metrics = chain.evaluate(run, records, config.evaluate, lambda _: model)
    served_metrics = None
    if config.gate.no_worse_than_served:
        print(
            f"Scoring {served} on the same examples."
            if served
            else "No version is served yet to compare with."
        )
        served_metrics = _score_version(served, model, records, config) if served else None
    if served_metrics and served_metrics["extractors"] != metrics["extractors"]:
        from mmi_tf.evaluation import scoring

        # The stored scores are from another release or machine.
        metrics = scoring.evaluate(model, records, config.evaluate, config.data.paired_fraction)
    checks = gate.judge(config.gate, metrics, served_metrics)
    for check in checks:
        print(f"{'Passed' if check.passed else 'FAILED'} on the {metrics['split']} split: {check.sentence}.")
    if failed := [check.sentence for check in checks if not check.passed]:
        more = f", and {len(failed) - 1} more" * (len(failed) > 1)
        raise UserError(f"The model failed the gate and was not published: {failed[0]}{more}.")


def _score_version(version: str, model: TrainedModel, records: Records, config: Config) -> dict[str, Any]:
    from mmi_tf.evaluation import scoring
    from mmi_tf.serving.saved_model import schema_of
    from mmi_tf.serving.served_model import ServedModel

    served = ServedModel(version, schema_of(model), records.manifest.domains)
    return scoring.evaluate(served, records, config.evaluate, config.data.paired_fraction)
