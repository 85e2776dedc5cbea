"""The training stage: start or reopen the run, find its pairs and its length, and train."""

import shutil

import numpy as np

from mmi_tf import continuation, defaults, extension, storage
from mmi_tf.config import Config
from mmi_tf.run_folder import RunFolder, RunState
from mmi_tf.training.batches import Pairing
from mmi_tf.training.devices import Devices, fastest_precision, find_devices, has_gpu
from mmi_tf.training.trainer import Trainer
from pipeline.errors import UserError
from pipeline.records import Records


def train_stage(run: RunFolder, records: Records, requested: Config) -> None:
    devices = find_devices()
    if devices.is_chief:
        if not run.exists:
            _start(run, records, requested, devices)
        _complete_inputs(run, records, requested)
    devices.gather(0)  # the other workers wait here for the chief's files
    run.reload()
    continuation.check(run, requested, records.manifest)
    defaults.check_batch(run.config, devices.replicas)
    free = {key: value for key, value in requested.flat().items() if continuation.is_free(key)}
    config = run.config.replace({**free, "train.steps": run.config.train.steps})
    run.save(requested=requested, config=config, records=str(records.path))

    trainer = Trainer(run, records, _pairing(run, records), devices)
    done = trainer.restore()
    if continuation.wanted_steps(run.state, requested) is None:
        run.save(steps_per_minute=trainer.measure_steps_per_minute())
    steps = max(continuation.wanted_steps(run.state, requested) or 0, done)
    critic_parameters = sum(critic.count_params() for critic in trainer.model.critics)
    run.save(config=config.replace({"train.steps": steps}), critic_parameters=critic_parameters)

    where = f"{devices.replicas} replicas" if devices.replicas > 1 else "one device"
    print(
        f"{f'Resuming from step {done} of' if done else 'Training for'} {steps} steps on {where}.", flush=True
    )
    with run.stage("train", steps):
        trainer.train(steps)


def _start(run: RunFolder, records: Records, requested: Config, devices: Devices) -> None:
    base = extension.base_run(requested, records.manifest)
    machine = defaults.Machine(devices.replicas, has_gpu(), fastest_precision())
    inherited = extension.inherit(base, requested) if base else requested
    choice = defaults.resolve(inherited, records, machine)
    defaults.check_batch(choice.config, devices.replicas)
    print("\n".join(choice.reasons))
    old = {domain.name: domain for domain in base.state.domains} if base else {}
    state = RunState(
        requested=requested,
        config=choice.config,
        manifest=records.manifest,
        domains=tuple(old.get(domain.name, domain) for domain in records.manifest.domains),
        records=str(records.path),
        frozen_domains=tuple(old),
        useful_steps=choice.useful_steps,
    )
    run.save(state)


def _complete_inputs(run: RunFolder, records: Records, requested: Config) -> None:
    """Stores what training starts from, once, so that a resumed run starts from the same."""
    if run.state.frozen_domains and not run.base_weights_file.exists():
        base = extension.base_run(requested, records.manifest)
        if base is None:
            raise UserError(f"{run.base_weights_file} is missing.")
        with base.weights_file.open("rb") as source, storage.replacing(run.base_weights_file) as copy:
            shutil.copyfileobj(source, copy)
    if run.config.train.mine_pairs and not run.mined_file.exists():
        from mmi_tf.mining import mine_tuples

        storage.write_arrays(run.mined_file, {"tuples": mine_tuples(records, _known(run, records))})


def _known(run: RunFolder, records: Records) -> np.ndarray:
    return records.tuples("train", run.config.data.paired_fraction)


def _pairing(run: RunFolder, records: Records) -> Pairing:
    known = _known(run, records)
    mined = storage.read_arrays(run.mined_file)["tuples"] if run.config.train.mine_pairs else known[:0]
    return Pairing(known, mined)
