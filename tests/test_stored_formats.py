"""What earlier releases stored must still open. The files in tests/stored are never regenerated."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import mmi_tf
from tests.support import image_domain, make_run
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


def test_a_pretrained_encoder_keeps_its_weights_where_format_2_has_them(tmp_path):
    """Such a run takes 11 MB, so its layout is listed here in place of a stored one."""
    domains = [image_domain(name, (24, 28, 3)) for name in "ab"]
    settings = ["model.backbone=resnet", "model.pretrained_encoder=true", "model.blocks=1"]
    translator = mmi_tf.load(make_run(tmp_path, domains, settings).path).translator
    names = {id(weight): name for name, weight in translator.named_weights().items()}
    blocks = ["0.conv1", "0.conv2", "1.conv1", "1.conv2", "0.downsample.0"]
    units = ["conv1", *(f"layer{stage}.{block}" for stage in (1, 2, 3) for block in blocks)]
    units.remove("layer1.0.downsample.0")
    found = [names[id(weight)] for unit in units for weight in translator.imagenet.units[unit]]
    assert found == [f"imagenet/{index}" for index in range(30)]
    encoder = translator.encoders[0]
    assert [id(weight) for weight in encoder.weights] == [
        id(weight) for part in (encoder.stem, encoder.blocks, *encoder.projections) for weight in part.weights
    ]
