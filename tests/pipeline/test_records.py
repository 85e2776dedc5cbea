import errno
import io
import json
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from pipeline import files
from pipeline.errors import UserError
from pipeline.records import Records

PREPARE = """
import sys
from pipeline.config import DataConfig
from pipeline.prepare import prepare
records = prepare(DataConfig(root=sys.argv[1]), sys.argv[2])
"""


@pytest.fixture(autouse=True)
def arrays(put, noise):
    for name in "ab":
        put(f"{name}.npy", noise(100, 3, dtype=np.float32))


def in_new_process(code, root):
    command = [sys.executable, "-c", code, root, root.parent / "records"]
    return subprocess.run(command, capture_output=True, text=True)


def test_reading_from_disk_equals_reading_from_memory_on_many_threads(run, noise):
    in_memory = run()
    on_disk = Records(in_memory.path, memory_budget=0)
    batches = noise(16, 40, top=in_memory.domain("a").counts["train"], dtype=int)
    with ThreadPoolExecutor(4) as pool:
        for records in (in_memory, on_disk):
            found = list(pool.map(records.read, "a" * 16, ["train"] * 16, batches))
            np.testing.assert_array_equal(found, in_memory.read("a", "train")[batches])


def test_records_are_named_by_content_and_settings(run, root, put, tmp_path):
    first = run()
    assert run(root=str(shutil.copytree(root, tmp_path / "copy")), paired_fraction=0.1).path == first.path
    assert run(pairing="row").path != first.path
    before = first.read("a", "train")
    put("a.npy", np.ones((100, 3), np.float32))
    changed = run()
    assert changed.path != first.path
    np.testing.assert_array_equal(Records(first.path).read("a", "train"), before)
    assert run(root=None, records=str(tmp_path / "records")).path == changed.path


def test_cached_records_need_neither_beam_nor_tensorflow(run, root):
    run()
    check = "records.read('a', 'test'); print({'apache_beam', 'tensorflow'} & set(sys.modules))"
    assert in_new_process(PREPARE + check, root).stdout.endswith("set()\n")


def test_a_kill_while_writing_leaves_no_records_and_the_same_command_finishes(run, root, tmp_path):
    kill = "import os, pipeline.statistics as s; s.Statistics.add = lambda *_: os.kill(os.getpid(), 9)"
    assert in_new_process(kill + PREPARE, root).returncode == -signal.SIGKILL
    assert list(tmp_path.glob("records/.*.partial/*.tfrecord"))
    with pytest.raises(UserError, match="no finished records"):
        Records(str(tmp_path / "records"))
    assert sum(run().domain("a").counts.values()) == 100
    assert not list(tmp_path.glob("records/.*.partial"))


def test_a_full_disk_is_named_and_loses_nothing(run, monkeypatch, tmp_path):
    class FullDisk(io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    earlier, real = run(), files.open_to_write
    monkeypatch.setattr(files, "open_to_write", lambda p: FullDisk() if p.endswith("tfrecord") else real(p))
    with pytest.raises(UserError, match="No space left on device"):
        run(pairing="row")
    assert Records(str(tmp_path / "records")).manifest == earlier.manifest


@pytest.mark.parametrize(
    "name, damage",
    [
        ("domain0-train-00000.tfrecord", lambda data: data[:-9]),
        ("domain0-train-00000.tfrecord", lambda data: data[:40] + b"??" + data[42:]),
        ("manifest.json", lambda data: data[:50]),
        ("index.npz", lambda data: data[:50]),
    ],
)
def test_damage_is_named(run, damage, name):
    path = Path(run().path, name)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(UserError, match=r"damaged.*preprocess again"):
        Records(str(path.parent)).read("a", "train")


def test_a_newer_format_is_refused(run):
    path = Path(run().path, "manifest.json")
    path.write_text(json.dumps({"format_version": 99}))
    with pytest.raises(UserError, match="format version 99"):
        Records(str(path.parent))
