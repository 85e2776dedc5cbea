"""Scoring and comparing on real records and real run folders."""

import json

import numpy as np
from PIL import Image

import mmi_tf
from mmi_tf import compare
from mmi_tf.evaluation.config import EvaluateConfig
from mmi_tf.evaluation.scoring import evaluate
from pipeline.config import DataConfig
from pipeline.prepare import prepare
from tests.evaluation.fakes import FunctionModel, rotate


def test_the_classifier_reads_real_digits_at_every_rotation():
    turned = {
        "left": {"derive_from": "upright", "rotate": 90},
        "right": {"derive_from": "upright", "rotate": -90},
    }
    records = prepare(DataConfig(domains={"upright": {"source": "digits"}, **turned}, pairing="id"))
    metrics = evaluate(FunctionModel(records, rotate), records, EvaluateConfig(), paired_fraction=0.1)
    for direction in metrics["directions"].values():
        assert direction["mse"] == 0
        assert direction["accuracy"] == direction["real"]["accuracy"] > 0.95
        assert direction["rivals"]["copy"]["accuracy"] < 0.5
        assert direction["rivals"]["ridge"]["ssim"] > 0.9


def test_two_trained_image_runs_get_a_preference_page(tmp_path):
    random = np.random.default_rng(0)
    for domain in ("day", "night"):
        (tmp_path / "data" / domain).mkdir(parents=True)
        for number in range(40):
            pixels = random.integers(256, size=(8, 8), dtype=np.uint8)
            Image.fromarray(pixels).save(tmp_path / "data" / domain / f"{number}.png")
    runs = [
        mmi_tf.train_run(
            None, tmp_path / method, tmp_path / "data", [f"model.method={method}", "train.steps=2"]
        )
        for method in ("mmi_ali", "cyclegan")
    ]
    compare.main([*map(str, runs), "--output", str(tmp_path / "pages"), "--trials", "1"])
    cycle_error = json.loads((runs[1] / "metrics.json").read_bytes())["mean"]["cycle_mse"]
    assert f"{cycle_error:.4f}"[:4] in (tmp_path / "pages/compare.html").read_text("utf-8")
    assert (tmp_path / "pages/preference.html").read_text("utf-8").count("data:image/png") == 4
