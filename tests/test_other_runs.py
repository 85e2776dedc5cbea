"""The chain's other paths: pictures, crops, the rivals and mining."""

import json

import numpy as np
import pytest
from PIL import Image

import mmi_tf
from mmi_tf import storage
from mmi_tf.run_folder import RunFolder
from tests.tables import QUICK, write_tables


def mean_scores(run):
    return json.loads((run / "metrics.json").read_text())["mean"]


def test_pictures_are_learnt_and_drawn_in_tensorboard_unless_examples_are_hidden(tmp_path):
    digits = {
        "upright": {"source": "digits"},
        "left": {"derive_from": "upright", "rotate": 90},
    }
    config = {
        "data": {"domains": digits, "pairing": "row", "limit": 600},
        "model": {"filters": 8, "width": 128},
        "train": {"steps": 250, "batch_size": 16},
        "evaluate": {"extractor": "none"},
    }
    shown = mmi_tf.train_run(config, tmp_path / "shown")
    scores = mean_scores(shown)
    assert scores["ssim"] > 0.45 > 2 * scores["rivals"]["mean"]["ssim"]
    hidden = mmi_tf.train_run(
        config, tmp_path / "hidden", overrides=["evaluate.show_examples=false", "train.steps=2"]
    )
    has_pictures = [b"\x89PNG" in next((run / "logs").iterdir()).read_bytes() for run in (shown, hidden)]
    assert has_pictures == [True, False]


def test_a_resnet_learns_labels_from_crops_and_translates_at_full_size(tmp_path):
    random = np.random.default_rng(0)

    def scene(height, width):
        classes = random.integers(0, 2, (height // 8 + 1, width // 8 + 1)).repeat(8, 0).repeat(8, 1)
        classes = classes[:height, :width].astype(np.uint8)
        return np.uint8([[200, 30, 30], [30, 30, 200]])[classes], 5 * classes

    for number in range(12):
        for name, pixels in zip(("photo", "label"), scene(40 + number, 56), strict=True):
            (tmp_path / "data" / name).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(tmp_path / "data" / name / f"{number}.png")
    config = {
        "data": {
            "pairing": "id",
            "fit": "crop",
            "image_size": [32, 32],
            "domains": {"label": {"kind": "label_map"}},
        },
        "model": {"filters": 4, "blocks": 1},
        "train": {"steps": 200, "learning_rate": 0.005, "precision": "float32"},
    }
    run = mmi_tf.train_run(config, tmp_path / "run", tmp_path / "data")
    photo, label = scene(75, 101)
    assert np.mean(mmi_tf.load(run).translate(photo[None], "photo", "label")[0, ..., 0] == label) > 0.85


@pytest.mark.parametrize("method", ["cyclegan", "stargan"])
def test_the_rivals_learn_and_export(tmp_path, method):
    overrides = [*QUICK, f"model.method={method}", "train.steps=400", "train.learning_rate=0.01"]
    run = mmi_tf.train_run(None, tmp_path / "run", write_tables(tmp_path / "data", names="ab"), overrides)
    assert mean_scores(run)["r2"] > 0.7
    assert (run / "saved_model" / "saved_model.pb").exists()


def test_mined_pairs_teach_the_right_match(tmp_path):
    random = np.random.default_rng(0)
    hidden = (random.normal(size=(6, 3)) * [5, 3, 2])[random.choice(6, 300)] + 0.3 * random.normal(
        size=(300, 3)
    )
    (tmp_path / "data").mkdir()
    np.save(tmp_path / "data" / "a.npy", hidden)
    np.save(tmp_path / "data" / "b.npy", -hidden[:, [2, 0, 1]])
    overrides = [
        *QUICK,
        "data.paired_fraction=0",
        "train.mine_pairs=true",
        "train.steps=400",
        "train.learning_rate=0.01",
    ]
    run = mmi_tf.train_run(None, tmp_path / "run", tmp_path / "data", overrides)
    assert len(storage.read_arrays(RunFolder(run).mined_file)["tuples"]) > 100
    assert mean_scores(run)["r2"] > 0.9
