import os
import threading

import pytest

from mmi_tf import hardware

THREADS = "TF_NUM_INTRAOP_THREADS"


@pytest.mark.parametrize(
    ("cores", "given", "threads"), [(2, {}, "1"), (2, {THREADS: "0"}, "0"), (8, {}, None)]
)
def test_operations_get_one_core_each_only_on_two_cores_and_unless_told_otherwise(
    monkeypatch, cores, given, threads
):
    monkeypatch.setattr(os, "environ", dict(given))
    monkeypatch.setattr(hardware, "_cores", lambda: cores)
    monkeypatch.setattr(hardware, "has_gpu", lambda: False)
    hardware.run_operations_side_by_side()
    assert os.environ.get(THREADS) == threads
    results = hardware.map_batches(lambda batch: (batch, threading.current_thread()), range(5))
    assert [batch for batch, _ in results] == list(range(5))
    assert (results[0][1] is not threading.main_thread()) == (threads == "1")
