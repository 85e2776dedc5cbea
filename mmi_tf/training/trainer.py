"""The training stage, top to bottom."""

import contextlib
import math
import signal
import time
import warnings
from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf

from mmi_tf import storage
from mmi_tf.config import picked
from mmi_tf.models import make_model, make_translator
from mmi_tf.models.adversarial import AdversarialModel
from mmi_tf.models.translator import Translator
from mmi_tf.run_folder import RunFolder
from mmi_tf.training.batches import BatchReader, Pairing
from mmi_tf.training.callbacks import DivergenceGuard, Logger, ProgressBar, Saver
from mmi_tf.training.checkpoints import Checkpoints
from mmi_tf.training.devices import Devices
from mmi_tf.training.pacer import Pacer
from mmi_tf.training.snapshot import Snapshot
from pipeline.errors import UserError
from pipeline.records import Records

STEPS_PER_CALL = 50
ENDLESS = 10**9
SMALL_BATCH_NUMBERS = 50_000
SPEED_TRIAL_SECONDS, LONGEST_SPEED_TRIAL = 4, 20


def steps_per_call(run: RunFolder) -> int:
    """Small compiled steps cost less than a trip through Python, so one call makes several."""
    train = run.config.train
    numbers = picked(train.batch_size) * sum(math.prod(domain.shape) for domain in run.state.domains)
    small = run.config.model.backbone == "dense" and train.compile and numbers < SMALL_BATCH_NUMBERS
    return math.gcd(STEPS_PER_CALL, train.checkpoint_every or 0) if small else 1


@contextlib.contextmanager
def without_op_fusion() -> Iterator[None]:
    """Grappler's remapper fuses away tensors that a gradient needs, then gives up with an error message."""
    before = tf.config.optimizer.get_experimental_options().get("remapping")
    tf.config.optimizer.set_experimental_options({"remapping": False})
    try:
        yield
    finally:
        tf.config.optimizer.set_experimental_options({"remapping": before})


class Trainer:
    def __init__(self, run: RunFolder, records: Records, pairing: Pairing, devices: Devices) -> None:
        self.run = run
        self.devices = devices
        self.model = self._build_model()
        self.snapshot = Snapshot(run, records, self.model)
        self.reader = BatchReader(records, pairing, run.config, self.model.translator.backbone.size_multiple)

    def restore(self) -> int:
        """Restores the newest checkpoint and returns its step."""
        Checkpoints(self.run.checkpoints).restore(self.model.state())
        step = int(self.model.step.numpy())
        if not step and self.run.weights_file.exists():
            raise UserError(
                f"{self.run.path} has weights but no checkpoint, so it can't go on. Use a new --run-dir."
            )
        if len(set(self.devices.gather(step))) > 1:
            raise UserError(
                f"The workers see different checkpoints in {self.run.path}. Put it on a shared disk."
            )
        return step

    def measure_steps_per_minute(self, budget_minutes: float) -> float:
        """Times real steps, for about a second for each minute of the budget, then puts the model back."""
        state = self.model.state()
        before = {name: variable.numpy() for name, variable in state.items()}
        times = self.time_calls(min(max(budget_minutes, SPEED_TRIAL_SECONDS), LONGEST_SPEED_TRIAL), fewest=2)
        storage.assign(state, before, self.run.path)
        self.model.failure.assign([-1, -1])
        seconds, steps = np.subtract(times[-1], times[1])
        return float(self.devices.gather(60 * steps / seconds)[0])

    def time_calls(self, seconds: float, fewest: int) -> list[tuple[float, int]]:
        """Trains, and gives the clock and the step after each call. The first two trace and allocate, and
        don't count towards `seconds` or `fewest`.
        """
        self.model.total_steps.assign(ENDLESS)
        self.model.make_train_function()
        batches = iter(self.dataset(0, ENDLESS))
        times: list[tuple[float, int]] = []
        with without_op_fusion(), self._reporting_errors():
            while len(times) < 2 + fewest or self.devices.gather(times[-1][0] - times[1][0])[0] < seconds:
                self.model.train_function(batches)
                step = int(self.model.step.numpy())
                times.append((time.perf_counter(), step))
        return times

    def train(self, total_steps: int, pacer: Pacer | None) -> int:
        """Gives the last step, which only a pacer moves from `total_steps`."""
        start = int(self.model.step.numpy())
        self.model.total_steps.assign(total_steps)
        stopped_by = None
        if start < total_steps:
            stopped_by = self._fit(start, total_steps, pacer)
        elif self.devices.is_chief:  # stopped between its last checkpoint and its weights
            self.snapshot.save()
        if stopped_by:
            signal.raise_signal(stopped_by)
            raise SystemExit(128 + stopped_by)  # the signal was being ignored
        return int(self.model.step.numpy())

    def _fit(self, start: int, planned: int, pacer: Pacer | None) -> int | None:
        """Gives the signal that stopped it, if any."""
        logger, bar = Logger(self.run, self.snapshot), ProgressBar()
        saver = Saver(self.run, self.devices, logger, self.snapshot)
        callbacks = [DivergenceGuard(), *([logger, bar] if self.devices.is_chief else []), saver]
        stop = planned
        if pacer:
            callbacks.insert(0, pacer)
            stop = pacer.most_steps or ENDLESS
        try:
            with without_op_fusion(), self._reporting_errors(), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Your input ran out of data")  # the reader says why
                self.model.fit(
                    self.dataset(start, stop, planned),
                    steps_per_epoch=stop - start,
                    callbacks=callbacks,
                    shuffle=False,
                    verbose=0,
                )
        finally:
            bar.close()
            saver.restore_handlers()
        if saver.signal:
            print(f"Stopped and saved at step {saver.step}. The same command resumes.", flush=True)
        return saver.signal

    @contextlib.contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except tf.errors.ResourceExhaustedError as error:
            raise UserError(
                f"Training ran out of memory or disk space ({error.message.splitlines()[-1][:200]}). "
                "The last checkpoint is intact."
            ) from None
        except tf.errors.OpError, StopIteration:
            if self.reader.failure is None:
                raise
        if self.reader.failure is not None:
            raise self.reader.failure

    def _build_model(self) -> AdversarialModel:
        config = self.run.config
        keras.utils.set_random_seed(config.train.seed)
        distributed = self.devices.replicas > 1
        with self.devices.strategy.scope() if distributed else contextlib.nullcontext():
            translator = make_translator(config, self.run.state.domains, config.train.precision)
            if config.model.extends:
                self._take_over(translator)
            if config.model.common_start:
                translator.initialize()
            model = make_model(config, translator)
            model.prepare(picked(config.train.compile), steps_per_call(self.run))
        return model

    def _take_over(self, translator: Translator) -> None:
        """Gives the extended run's networks their weights, and freezes them."""
        arrays = storage.read_arrays(self.run.base_weights_file)
        weights = {name: weight for name, weight in translator.named_weights().items() if name in arrays}
        storage.assign(weights, arrays, self.run.base_weights_file)
        for weight in weights.values():
            weight.trainable = False

    def dataset(self, start: int, stop: int, planned: int | None = None) -> tf.data.Dataset:
        if self.devices.replicas == 1:
            return self.reader.dataset(start, stop, tf.distribute.InputContext(), planned)
        return self.devices.strategy.distribute_datasets_from_function(
            lambda context: self.reader.dataset(start, stop, context, planned)
        )
