"""Keeps a run to its time budget while the machine's speed drifts."""

import time
from typing import Any

from mmi_tf import continuation
from mmi_tf.config import Config, picked
from mmi_tf.run_folder import RunFolder
from mmi_tf.training.callbacks import StepCallback
from mmi_tf.training.devices import Devices

CORRECTIONS = 50


class Pacer(StepCallback):
    """Moves the schedules' last step, and stops there. It must come before the callbacks that read it."""

    def __init__(self, run: RunFolder, requested: Config, devices: Devices) -> None:
        super().__init__()
        self.run = run
        self.requested = requested
        self.devices = devices
        self.minutes = picked(requested.train.max_minutes)
        self.minutes_for_steps = continuation.BUDGET_FOR_STEPS * self.minutes
        self.most_steps = continuation.most_steps(run.state, requested)

    def on_train_begin(self, logs: Any = None) -> None:
        super().on_train_begin()
        self.first_step, self.began = self.step, time.monotonic()
        used = self.step / (self.minutes_for_steps * picked(self.run.state.steps_per_minute))
        self.seconds = 60 * self.minutes * (1 - used)

    def after_steps(self, logs: dict[str, float]) -> None:
        if not self.ended_a_part(CORRECTIONS):
            return
        elapsed = self.devices.gather(time.monotonic() - self.began)[0]
        affordable = self.first_step + (self.step - self.first_step) * self.seconds / elapsed
        # Stored as a speed, from which a later command finds the same number of steps.
        self.run.save(steps_per_minute=affordable / self.minutes_for_steps)
        total = max(picked(continuation.wanted_steps(self.run.state, self.requested)), self.step)
        self.model.total_steps.assign(total)
        self.model.stop_training = total == self.step
