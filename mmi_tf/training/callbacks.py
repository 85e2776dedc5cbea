"""What happens between training steps."""

import json
import signal
import threading
import time
from fractions import Fraction
from typing import Any

import keras
import numpy as np
import rich.progress
import tensorflow as tf

from mmi_tf import storage
from mmi_tf.run_folder import RunFolder
from mmi_tf.training.checkpoints import Checkpoints
from mmi_tf.training.devices import Devices
from mmi_tf.training.divergence import Diverged
from mmi_tf.training.snapshot import Snapshot

CHECKPOINT_SECONDS = 120
LOSS_POINTS = 200
PICTURE_POINTS = 8


class StepCallback(keras.callbacks.Callback):
    """Counts in the run's own steps, of which one call may make several."""

    def on_train_begin(self, logs: Any = None) -> None:
        self.step = self.previous_step = int(self.model.step.numpy())
        self.total = int(self.model.total_steps.numpy())
        self.share = self.previous_share = Fraction(self.step, self.total)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.previous_step, self.step = self.step, int(self.model.step.numpy())
        self.total = int(self.model.total_steps.numpy())  # a pacer may have moved it
        self.previous_share, self.share = self.share, max(self.share, Fraction(self.step, self.total))
        self.after_steps({name: float(np.squeeze(value)) for name, value in logs.items()})

    def after_steps(self, logs: dict[str, float]) -> None:
        raise NotImplementedError

    def reached(self, interval: int) -> bool:
        """Whether the last call passed a multiple of `interval`, or ended the run."""
        return self.step // interval > self.previous_step // interval or self.step == self.total

    def ended_a_part(self, parts: int) -> bool:
        """True once for each of the run's equal parts, however its last step moves."""
        return int(self.share * parts) > int(self.previous_share * parts) or self.step == self.total


class DivergenceGuard(StepCallback):
    def after_steps(self, logs: dict[str, float]) -> None:
        step, term = self.model.failure.numpy()
        if step >= 0:
            raise Diverged(
                f"Training diverged: the {self.model.term_names[term]} loss is not finite at step {step}. "
                "The last good checkpoint is kept; try a lower train.learning_rate in a new run folder."
            )


class ProgressBar(StepCallback):
    """A bar on a terminal, and a line for each tenth of the run in a log."""

    def __init__(self) -> None:
        super().__init__()
        self.bar = rich.progress.Progress(
            "training",
            rich.progress.BarColumn(),
            rich.progress.MofNCompleteColumn(),
            "{task.description}",
            rich.progress.TimeRemainingColumn(elapsed_when_finished=True),
            refresh_per_second=2,
            redirect_stderr=False,
        )

    def on_train_begin(self, logs: Any = None) -> None:
        super().on_train_begin()
        self.task = self.bar.add_task("", total=self.total, completed=self.step)
        if self.bar.console.is_terminal:
            self.bar.start()

    def after_steps(self, logs: dict[str, float]) -> None:
        losses = f"loss {logs['total']:.3f}, critic {logs['critic']:.3f}"
        self.bar.tasks[0].total = self.total  # update(total=) would forget the speed so far
        self.bar.update(self.task, completed=self.step, description=losses)
        if not self.bar.console.is_terminal and self.ended_a_part(10):
            left = self.bar.tasks[0].time_remaining
            print(
                f"step {self.step}/{self.total}: {losses}" + (f", {left:.0f} s left" if left else ""),
                flush=True,
            )

    def close(self) -> None:
        if self.bar.console.is_terminal:
            self.bar.stop()


class Logger(StepCallback):
    """Writes each loss term, and a picture of fixed examples, for TensorBoard and the report."""

    def __init__(self, run: RunFolder, snapshot: Snapshot) -> None:
        super().__init__()
        self.run = run
        self.snapshot = snapshot

    def on_train_begin(self, logs: Any = None) -> None:
        super().on_train_begin()
        self.history = [row for row in self.run.history() if row["step"] <= self.step]
        self.writer = tf.summary.create_file_writer(str(self.run.logs))

    def after_steps(self, logs: dict[str, float]) -> None:
        if not self.ended_a_part(LOSS_POINTS):
            return
        self.history.append({"step": self.step, **logs})
        with self.writer.as_default(self.step):
            for name, value in logs.items():
                tf.summary.scalar(f"loss/{name}", value)
            if self.ended_a_part(PICTURE_POINTS) and (grid := self.snapshot.draw()) is not None:
                tf.summary.image("directions", grid[None])

    def save(self) -> None:
        self.writer.flush()
        storage.write_text(self.run.history_file, json.dumps(self.history))


class Saver(StepCallback):
    """Saves at intervals, at the end, and before a signal to stop takes effect."""

    def __init__(self, run: RunFolder, devices: Devices, logger: Logger, snapshot: Snapshot) -> None:
        super().__init__()
        self.run = run
        self.devices = devices
        self.logger = logger
        self.snapshot = snapshot
        self.signal = 0
        self.handlers: dict[int, Any] = {}

    def on_train_begin(self, logs: Any = None) -> None:
        super().on_train_begin()
        self.saved_at = time.monotonic()
        if threading.current_thread() is threading.main_thread():
            self.handlers = {
                number: signal.signal(number, self._note) for number in (signal.SIGINT, signal.SIGTERM)
            }

    def after_steps(self, logs: dict[str, float]) -> None:
        if received := int(self.devices.gather(self.signal).max()):  # workers must stop at the same step
            self.signal = received
            self.model.stop_training = True
        interval = self.run.config.train.checkpoint_every
        overdue = interval is None and time.monotonic() - self.saved_at > CHECKPOINT_SECONDS
        if self.devices.is_chief and (received or overdue or self.reached(interval or self.total)):
            self.logger.save()
            Checkpoints(self.run.checkpoints).save(self.model.state())
            self.snapshot.save()
            self.saved_at = time.monotonic()

    def restore_handlers(self) -> None:
        for number, handler in self.handlers.items():
            signal.signal(number, handler)

    def _note(self, number: int, frame: Any) -> None:
        self.signal = number
