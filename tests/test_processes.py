"""Real processes: signals, kills, replicas and workers. Each must end where an undisturbed run does."""

import json
import os
import random
import signal
import socket
import time

import pytest

from pipeline import backend
from tests.tables import assert_same_arrays, finish, last_checkpoint, start_training, write_tables

SETTINGS = ("train.steps=60", "train.checkpoint_every=5", "train.learning_rate=1e-4")
TWO_DEVICES = """
from pipeline import backend
backend.start()
import tensorflow as tf
[cpu] = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
"""


def signal_inside(function, number, call=1):
    """A prelude that sends this process a signal just after the given call of `module:attribute.path`."""
    module, path = function.split(":")
    return f"""
import itertools, os
from pipeline import backend
backend.start()
import {module} as module
original, calls = module.{path}, itertools.count(1)
def interrupted(*args, **kwargs):
    result = original(*args, **kwargs)
    if next(calls) == {call}:
        os.kill(os.getpid(), {int(number)})
    return result
module.{path} = interrupted
"""


def after_step(step, number):
    return signal_inside("mmi_tf.training.callbacks:DivergenceGuard.after_steps", number, step)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_tables(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("undisturbed")
    started = time.monotonic()
    status, _, errors = finish(start_training(data, folder / "run", *SETTINGS, env=own_cache(folder)))
    assert (status, errors) == (0, "")  # and so none of TensorFlow's noise
    return last_checkpoint(folder / "run"), time.monotonic() - started


def own_cache(folder):
    return {**os.environ, "MMI_TF_CACHE": str(folder / "cache")}


def test_the_noise_filter_keeps_errors():
    error = b"E0000 00:00:1.1 1 loader.cc:5] could not load libcudnn\n"
    assert backend.without_noise(b"I0000 00:00:1.1 1 port.cc:153] oneDNN is on\n" + error) == error


def test_signals_and_kills_in_every_stage_lose_nothing(data, tmp_path, undisturbed):
    run = tmp_path / "run"
    interruptions = [
        (signal_inside("pipeline.record_format:shard_name", signal.SIGKILL, 3), -signal.SIGKILL, None),
        (after_step(7, signal.SIGINT), 130, 7),
        (after_step(6, signal.SIGTERM), -signal.SIGTERM, 13),
        (signal_inside("mmi_tf.storage:np.savez", signal.SIGKILL, 4), -signal.SIGKILL, 15),
        (
            signal_inside("mmi_tf.serving.saved_model:tf.saved_model.save", signal.SIGKILL),
            -signal.SIGKILL,
            60,
        ),
        ("", 0, 60),
    ]
    for prelude, expected_status, saved_step in interruptions:
        assert not (run / "saved_model").exists()
        status, _, errors = finish(
            start_training(data, run, *SETTINGS, prelude=prelude, env=own_cache(tmp_path))
        )
        assert (status, errors) == (expected_status, "")
        assert (last_checkpoint(run)["step"] if run.exists() else None) == saved_step
        assert (run / "prior.npz").exists() == (saved_step is not None)
    assert_same_arrays(last_checkpoint(run), undisturbed[0])
    assert (run / "saved_model" / "saved_model.pb").exists()
    assert not list(run.rglob("*.partial"))


def test_kills_at_random_moments_lose_nothing(data, tmp_path, undisturbed):
    """Set MMI_TF_KILLS for more kills. When a run gets to its end, the next starts from nothing."""
    expected, seconds = undisturbed
    moments = random.Random(0)
    kills_left, attempt = int(os.environ.get("MMI_TF_KILLS", 2)), 0
    while True:
        folder = tmp_path / str(attempt)
        process = start_training(data, folder / "run", *SETTINGS, env=own_cache(folder))
        started = time.monotonic()
        deadline = started + moments.uniform(0, seconds)
        while kills_left and process.poll() is None:
            if time.monotonic() > deadline:
                process.kill()
            time.sleep(0.01)
        status, _, errors = finish(process)
        if status == -signal.SIGKILL:
            kills_left -= 1
            continue
        assert (status, errors) == (0, "")
        assert_same_arrays(last_checkpoint(folder / "run"), expected)
        assert (folder / "run" / "saved_model" / "saved_model.pb").exists()
        if not kills_left:
            return
        attempt += 1
        seconds = min(seconds, time.monotonic() - started + 3)  # the machine may have been busier at first


def assert_close_weights(found, expected):
    """The optimizers' moments are compared too: Adam would hide a gradient that is twice too large."""
    assert_same_arrays(found, expected, atol=2e-3)


def test_two_replicas_make_the_same_updates_as_one(data, tmp_path, undisturbed):
    status, output, errors = finish(start_training(data, tmp_path / "run", *SETTINGS, prelude=TWO_DEVICES))
    assert (status, errors) == (0, "")
    assert "on 2 replicas" in output
    assert_close_weights(last_checkpoint(tmp_path / "run"), undisturbed[0])


def test_two_workers_agree_and_resume_after_one_is_killed(data, tmp_path, undisturbed, request):
    run = tmp_path / "run"
    report_weights = """
import atexit, hashlib
from mmi_tf import storage
from pipeline import backend
backend.start()
from mmi_tf.training.trainer import Trainer
train = Trainer.train
def train_and_report(*arguments):
    steps = train(*arguments)
    weights = arguments[0].model.weights
    print("weights", hashlib.sha256(b"".join(w.numpy().tobytes() for w in weights)).hexdigest())
    return steps
Trainer.train = train_and_report
"""
    forbid_writes = "from mmi_tf import storage\nstorage.replacing = None\n"

    def start_workers(*preludes):
        with (
            socket.create_server(("127.0.0.1", 0)) as first,
            socket.create_server(("127.0.0.1", 0)) as second,
        ):
            cluster = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in (first, second)]}
        tasks = [json.dumps({"cluster": cluster, "task": {"type": "worker", "index": i}}) for i in (0, 1)]
        workers = [
            start_training(data, run, *SETTINGS, prelude=prelude, env={**os.environ, "TF_CONFIG": task})
            for prelude, task in zip(preludes, tasks, strict=True)
        ]
        for worker in workers:
            request.addfinalizer(worker.kill)
        return workers

    chief, other = start_workers("", forbid_writes + after_step(23, signal.SIGKILL))
    status, _, errors = finish(other)
    assert status == -signal.SIGKILL, errors
    status, _, errors = finish(chief)
    assert status != 0
    assert "Traceback" not in errors
    assert last_checkpoint(run)["step"] == 20

    results = [finish(worker) for worker in start_workers(report_weights, forbid_writes + report_weights)]
    assert [status for status, _, _ in results] == [0, 0], results
    [digest] = {
        line for _, output, _ in results for line in output.splitlines() if line.startswith("weights")
    }
    assert all(digest in output and "Resuming from step 20" in output for _, output, _ in results)
    assert_close_weights(last_checkpoint(run), undisturbed[0])
