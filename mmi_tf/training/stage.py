"""The training stage: start or reopen the run, find its pairs and its length, and train."""

import numpy as np
import tensorflow as tf

from mmi_tf import continuation, cross_validation, defaults, extension, storage
from mmi_tf.cluster import Cluster
from mmi_tf.config import Config, picked
from mmi_tf.hardware import fastest_precision, has_gpu
from mmi_tf.networks import imagenet_features
from mmi_tf.run_folder import RunFolder, RunState
from mmi_tf.training.batches import Pairing
from mmi_tf.training.devices import Devices, find_devices
from mmi_tf.training.pacer import Pacer
from mmi_tf.training.trainer import Trainer
from pipeline.errors import UserError
from pipeline.records import Records


def train_stage(run: RunFolder, records: Records, requested: Config) -> None:
    try:
        _train(run, records, requested, find_devices())
    except (tf.errors.UnavailableError, tf.errors.AbortedError, tf.errors.CancelledError) as error:
        if Cluster.from_environment().workers == 1:
            raise
        raise UserError("Lost contact with another worker. Start them all again to resume.") from error


def this_machine(replicas: int) -> defaults.Machine:
    return defaults.Machine(replicas, has_gpu(), fastest_precision(), imagenet_features.are_available)


def _train(run: RunFolder, records: Records, requested: Config, devices: Devices) -> None:
    if devices.is_chief:
        _start(run, records, requested, devices)
    devices.gather(0)  # the other workers wait here for the chief's files
    run.reload()
    continuation.check(run, requested, records.manifest)
    defaults.check_batch(run.config, devices.replicas)

    trainer = Trainer(run, records, _pairing(run, records), devices)
    done = trainer.restore()
    if continuation.wanted_steps(run.state, requested) is None:
        run.save(steps_per_minute=trainer.measure_steps_per_minute(picked(requested.train.max_minutes)))
    steps = max(continuation.wanted_steps(run.state, requested) or 0, done)
    critic_parameters = sum(critic.count_params() for critic in trainer.model.critics)
    run.save(config=run.config.replace({"train.steps": steps}), critic_parameters=critic_parameters)

    where = f"{devices.replicas} replicas" if devices.replicas > 1 else "one device"
    opening = f"Resuming from step {done} of" if done else "Training for"
    print(f"{opening} {steps} steps on {where}.", flush=True)
    follows_clock = requested.train.max_minutes and requested.train.follow_clock
    run.mark_stale("train")
    steps = trainer.train(steps, Pacer(run, requested, devices) if follows_clock else None)
    run.save(config=run.config.replace({"train.steps": steps}))
    run.mark_current("train", steps)


def _start(run: RunFolder, records: Records, requested: Config, devices: Devices) -> None:
    """Stores what training starts from, once, so that a resumed run starts from the same."""
    mined = None
    if requested.train.mine_pairs and not run.mined_file.exists():
        from mmi_tf.mining import mine_tuples

        mined = mine_tuples(records, records.tuples("train", requested.data.paired_fraction))
    if not run.exists:
        run.save(_first_state(records, requested, devices, mined))
    if mined is not None:
        storage.write_arrays(run.mined_file, {"tuples": mined})
    if not run.base_weights_file.exists() and (base := extension.base_run(requested, records.manifest)):
        storage.write_arrays(run.base_weights_file, storage.read_arrays(base.weights_file))


def _first_state(records: Records, requested: Config, devices: Devices, mined: np.ndarray | None) -> RunState:
    base = extension.base_run(requested, records.manifest)
    inherited = extension.inherit(base, requested) if base else requested
    defaults.check_fit(inherited, records.manifest)
    choice = defaults.resolve(inherited, records, this_machine(devices.replicas), mined)
    defaults.check_batch(choice.config, devices.replicas)
    print("\n".join(choice.reasons))
    known = records.tuples("train", requested.data.paired_fraction)
    old = {domain.name: domain for domain in base.state.domains} if base else {}
    return RunState(
        requested=requested,
        config=choice.config,
        manifest=records.manifest,
        domains=tuple(old.get(domain.name, domain) for domain in records.manifest.domains),
        records=str(records.path),
        useful_steps=choice.useful_steps,
        source_errors=cross_validation.source_errors(records, known),
    )


def _pairing(run: RunFolder, records: Records) -> Pairing:
    known = records.tuples("train", run.config.data.paired_fraction)
    mined = storage.read_arrays(run.mined_file)["tuples"] if run.config.train.mine_pairs else known[:0]
    return Pairing(known, mined)
