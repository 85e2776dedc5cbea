"""What earlier releases stored must still open. The files in tests/stored are never regenerated."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import mmi_tf
from tests.tables import last_checkpoint

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("results", sorted(STORED.glob("*/*.npz")), ids=lambda path: path.stem)
def test_a_stored_run_translates_as_it_did(results):
    model, stored = mmi_tf.load(results.with_suffix("")), np.load(results)
    for source, target in ("ab", "ba"):
        found = model.translate(stored[source], source, target)
        rounding = {"uint8": 1, "uint16": 16, "float32": 1e-3}[found.dtype.name]  # processors differ
        assert np.isclose(found, stored[f"{source}_to_{target}"], rtol=0, atol=rounding).mean() > 0.99


@pytest.mark.parametrize("stored", sorted(STORED.iterdir()), ids=lambda path: path.name)
def test_a_stored_run_goes_on_training_from_its_stored_records(stored, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(stored, tmp_path / "copy"))
    run = mmi_tf.train_run("dense/config.yaml", "dense", overrides=["train.steps=12"])
    assert "Resuming from step 10 of 12" in capsys.readouterr().out
    assert last_checkpoint(run)["step"] == 12
