"""Time budgets under a pretended clock, on which each step takes a set time."""

import math
import re
import signal
import types

import pytest

from mmi_tf import chain
from mmi_tf.config import load_config
from mmi_tf.run_folder import RunFolder
from mmi_tf.training import pacer
from mmi_tf.training.trainer import Trainer
from tests.tables import QUICK, last_checkpoint, write_tables


@pytest.fixture
def train(tmp_path, monkeypatch):
    """Trains for a minute, after a speed trial that promises 200 steps a minute."""
    data, run = write_tables(tmp_path / "data"), RunFolder(tmp_path / "run")

    def train(seconds_at, *overrides):
        def begin(self, logs=None):
            clock = types.SimpleNamespace(monotonic=lambda: seconds_at(int(self.model.step.numpy())))
            patch.setattr(pacer, "time", clock)
            real_begin(self)

        real_begin = pacer.Pacer.on_train_begin
        budget = ["train.max_minutes=1", "train.follow_clock=true", "train.compile=false"]
        config = load_config(None, data, [*QUICK, *budget, *overrides])
        with monkeypatch.context() as patch:
            patch.setattr(Trainer, "measure_steps_per_minute", lambda trainer, minutes: 200.0)
            patch.setattr(pacer.Pacer, "on_train_begin", begin)
            chain.train(run, chain.prepare_for_training(config), config)
        assert last_checkpoint(run.path)["step"] == run.history()[-1]["step"] == run.config.train.steps
        return run.config.train.steps

    return train


@pytest.mark.parametrize(
    ("seconds_at", "steps"),
    [(lambda step: step / 5, 300), (lambda step: step / 4 + max(step - 120, 0) / 4, 180)],
    ids=["faster", "slowing_halfway"],
)
def test_training_ends_when_the_minute_does_and_is_then_finished(train, capsys, seconds_at, steps):
    trained = train(seconds_at)
    assert trained == pytest.approx(steps, abs=1)
    assert train(seconds_at) == trained
    assert f"Training is finished, at {trained} steps. Raise train.max_minutes" in capsys.readouterr().out


def test_each_tenth_is_logged_once_while_the_last_step_moves(train, capsys):
    train(lambda step: step / 5 + math.sin(step / 12))
    log = capsys.readouterr().out
    progress = re.findall(r"^step (\d+)/(\d+):", log, re.MULTILINE)
    assert [10 * int(step) // int(total) for step, total in progress] == list(range(1, 11))
    assert log.count(" s left\n") == 9


def test_steps_still_cap_the_budget(train):
    assert train(lambda step: step / 5, "train.steps=250") == 250


def test_calls_of_many_steps_end_within_one_call_of_the_minute(train):
    assert train(lambda step: step / 5.5, "train.compile=true") == 350


def test_a_stopped_run_resumes_with_the_time_that_it_had_left(train):
    def interrupted(step):
        if step >= 150:
            signal.raise_signal(signal.SIGINT)
        return step / 5

    with pytest.raises((KeyboardInterrupt, SystemExit)):  # a background job ignores SIGINT
        train(interrupted)
    assert train(lambda step: step / 2) == pytest.approx(150 + 30 * 2, abs=4)
