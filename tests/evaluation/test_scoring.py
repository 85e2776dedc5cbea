"""`evaluate` on models whose right scores are known."""

import json
import subprocess
import sys

import numpy as np
import pytest

from mmi_tf.evaluation.catalog import HIGHER_IS_BETTER
from mmi_tf.evaluation.config import EvaluateConfig
from mmi_tf.evaluation.rivals import Rivals
from mmi_tf.evaluation.scoring import evaluate, summary
from pipeline.errors import UserError
from pipeline.record_format import NO_LABEL
from pipeline.settings import validate
from tests.evaluation.fakes import FunctionModel, MemoryRecords, copy, corner_records, rotate, text_records


def score(records, translate, paired_fraction=1.0, has_latent=False, **settings):
    model = FunctionModel(records, translate, has_latent)
    metrics = evaluate(model, records, EvaluateConfig(**settings), paired_fraction)
    assert json.loads(json.dumps(metrics, allow_nan=False)) == metrics
    assert set(metrics["mean"]) - {"rivals", "real"} <= set(HIGHER_IS_BETTER)
    return metrics


def says(sentences, words):
    return any(words in sentence for sentence in sentences)


@pytest.fixture(scope="module")
def corners():
    return corner_records()


def test_a_perfect_model_gets_perfect_scores(corners):
    metrics = score(corners, rotate)
    assert len(metrics["directions"]) == 6
    for direction in metrics["directions"].values():
        scores = [direction[name] for name in ("ssim", "accuracy", "mse", "cycle_mse", "fid")]
        assert scores == pytest.approx([1, 1, 0, 0, 0], abs=1e-3)
        assert direction["inception_score"] > 3.5
        assert direction["rivals"]["copy"]["accuracy"] == 0
        assert direction["rivals"]["ridge"]["ssim"] > 0.99
    assert metrics["extractors"]["left"]["accuracy"] == 1
    assert metrics["findings"] == metrics["missing"] == []
    assert says(metrics["notes"], "FID on fewer than")
    assert all(words in summary(metrics) for words in ("left to right", "rival: ridge", "SSIM", "classifier"))


def test_grey_and_colour_are_scored_beside_a_converted_copy():
    grey = np.random.default_rng(0).integers(0, 256, (30, 12, 12, 1), np.uint8)
    records = MemoryRecords({"grey": grey, "colour": grey.repeat(3, -1)}, (20, 0, 10), "image")
    metrics = score(records, lambda x, _, to: x[..., [0] * records.domain(to).shape[-1]] // 2)
    for direction in metrics["directions"].values():
        assert direction["rivals"]["copy"]["ssim"] == pytest.approx(1)
        assert "cycle_mse" not in direction["rivals"]["copy"]
    assert says(metrics["findings"], "copying the input does better")


def test_a_copying_model_scores_as_the_copy_rival_does(corners):
    metrics = score(corners, copy)
    assert metrics["mean"]["rivals"]["copy"].items() <= metrics["mean"].items()
    for words in ("copies its input", "another class", "ridge regression does better"):
        assert says(metrics["findings"], words)


@pytest.mark.parametrize(
    ("translate", "paired", "words"),
    [
        (lambda x, *names: np.full_like(x, 9), True, "collapsed"),
        (lambda x, *names: 255 - rotate(x, *names), True, "inverted: light where the true partner"),
        (lambda x, *names: 255 - x, False, "inverted: light where the input"),
        (lambda x, *names: np.full(x.shape, np.nan), True, "NaN"),
    ],
)
def test_failures_are_named(translate, paired, words):
    assert says(score(corner_records(paired=paired), translate, extractor="none")["findings"], words)


def test_accuracy_needs_no_pairs():
    mean = score(corner_records(paired=False), rotate)["mean"]
    assert mean["accuracy"] == 1
    assert "ssim" not in mean
    assert set(mean["rivals"]) == {"copy", "mean"}


def test_examples_without_a_label_count_for_nothing():
    records = corner_records()
    known = records.labels
    records.labels = lambda name, split: np.where(known(name, split) == 3, NO_LABEL, known(name, split))
    assert score(records, rotate)["mean"]["accuracy"] == 1


def test_a_domain_without_test_examples_is_only_a_target():
    records = corner_records(paired=False)
    records.domain("right").counts["test"] = 0
    metrics = score(records, rotate)
    assert {direction["source"] for direction in metrics["directions"].values()} == {"upright", "left"}
    assert says(metrics["notes"], "No scores from right")


def test_small_images_without_labels_say_why_they_have_no_fid():
    metrics = score(corner_records(labelled=False), rotate, max_examples=5)
    assert "fid" not in metrics["mean"]
    assert says(metrics["notes"], "evaluate.extractor=inception")
    assert metrics["missing"] == []


@pytest.mark.parametrize("count", [1, 2])
def test_tiny_test_sets_are_flagged(count):
    metrics = score(corner_records((200, 0, count)), rotate)
    assert metrics["mean"]["ssim"] == pytest.approx(1)
    assert ("fid" in metrics["mean"]) == (count == 2)
    assert says(metrics["notes"], "mostly chance")


SCALES = {"a": 1, "b": 1000, "c": -0.01}


def rescale(x, source, target):
    return x * np.float32(SCALES[target] / SCALES[source])


def views(counts=(100, 20, 50), noise=0.0):
    random = np.random.default_rng(0)
    shared = random.normal(size=(sum(counts), 4))
    arrays = {name: scale * random.normal(shared, noise) for name, scale in SCALES.items()}
    return MemoryRecords({name: array.astype(np.float32) for name, array in arrays.items()}, counts)


def test_vectors_are_scored_in_the_targets_standardised_columns():
    records = views()

    def one_deviation_off(x, source, target):
        return rescale(x, source, target) + np.float32(records.domain(target).std)

    for direction in score(records, one_deviation_off)["directions"].values():
        assert (direction["mse"], direction["wasserstein"]) == pytest.approx((1, 2), abs=1e-3)
        assert direction["rivals"]["mean"]["foscttm"] == pytest.approx(0.5)
        assert all(direction["rivals"][name]["r2"] > 0.98 for name in ("ridge", "kernel_ridge", "procrustes"))


@pytest.mark.parametrize(
    ("fraction", "settings", "pairs"),
    [(0.1, {}, 12), (0.1, {"split": "validation"}, 10), (1, {"max_rival_pairs": 7}, 7), (0, {}, None)],
)
def test_rivals_learn_from_the_allowed_pairs_alone(fraction, settings, pairs):
    metrics = score(views(), rescale, fraction, **settings)
    direction = metrics["directions"]["a_to_b"]
    assert direction["samples"].get("rival_pairs") == pairs
    assert ("ridge" in direction["rivals"]) == bool(pairs)
    assert direction["samples"]["pairs"] == (20 if "split" in settings else 50)
    assert says(metrics["notes"], "max_rival_pairs") == ("max_rival_pairs" in settings)


def test_a_bounded_sample_keeps_partners_together_in_partial_tuples():
    records = views()
    whole = records.tuples

    def without_every_other_c(split, paired_fraction=1.0):
        tuples = whole(split, paired_fraction)
        tuples[::2, 2] = -1
        return tuples

    records.tuples = without_every_other_c
    directions = score(records, rescale, max_examples=10)["directions"]
    assert [directions[name]["samples"]["pairs"] for name in ("a_to_b", "c_to_a")] == [10, 5]
    for direction in directions.values():
        assert (direction["samples"]["inputs"], direction["top1"]) == (10, 1)
        assert direction["rivals"]["ridge"]["r2"] > 0.99


def test_without_a_test_split_the_training_rows_are_scored_with_all_their_tuples():
    metrics = score(views((60, 0, 0)), rescale, paired_fraction=0)
    assert metrics["split"] == "train"
    assert metrics["directions"]["a_to_b"]["samples"]["pairs"] == 60
    assert says(metrics["findings"], "training rows")


def test_fusion_is_scored_beside_the_best_single_source():
    records = views(noise=0.5)
    metrics = score(records, rescale, has_latent=True)
    fused = metrics["fusion"]["a"]
    singles = [metrics["directions"][name]["mse"] for name in ("b_to_a", "c_to_a")]
    assert fused["mse"] < fused["best_single"]["mse"] == pytest.approx(min(singles))
    assert "all others to a" in summary(metrics)
    assert score(records, rescale)["fusion"] == {}


@pytest.fixture(scope="module")
def mixtures():
    random = np.random.default_rng(0)
    centres = {"a": [(0, 0), (9, 0)], "b": [(0, 0), (0, 9)]}
    arrays = {
        name: random.normal(random.choice(each, 600), 0.5).astype("f4") for name, each in centres.items()
    }
    fields = {name: {"mixture_centres": each, "mixture_sigma": 0.5} for name, each in centres.items()}
    return MemoryRecords(arrays, (100, 0, 500), paired=False, **fields)


def test_mixtures_get_modes_and_geometry(mixtures):
    mean = score(mixtures, lambda x, *names: x[:, ::-1], geometry_draws=4)["mean"]
    assert (mean["modes"], mean["rivals"]["copy"]["modes"], mean["rivals"]["mean"]["modes"]) == (2, 1, 0)
    assert mean["within_3_sigma"] == pytest.approx(1 - np.exp(-4.5), abs=0.01)
    assert mean["geometry_score"] < 0.01


def test_a_missing_extra_costs_one_score(mixtures, monkeypatch):
    monkeypatch.setitem(sys.modules, "gudhi", None)
    metrics = score(mixtures, copy)
    assert "wasserstein" in metrics["mean"]
    assert "geometry_score" not in metrics["mean"]
    assert says(metrics["missing"], 'pip install "gudhi')
    assert says(metrics["findings"], "miss some modes")


def test_a_constant_sentence_has_a_perfect_mrr_and_is_found_out():
    records = text_records()
    metrics = score(records, lambda x, source, target: np.tile(records.domain(target).mean, (len(x), 1)))
    mean = metrics["mean"]
    assert (mean["mrr"], mean["content_retention"]) == pytest.approx((1, 1 / 40))
    assert mean["rivals"]["copy"]["content_retention"] == 1
    assert mean["rivals"]["copy"]["mrr"] < 0.2 < 0.9 < mean["rivals"]["mean_shift"]["mrr"]
    assert mean["real"]["mrr"] > 0.9
    assert says(metrics["findings"], "lost their input's content")


def test_a_text_rival_wins_on_mrr_unless_it_keeps_less_content():
    metrics = score(text_records(shift=1), copy)
    mean, rivals = metrics["mean"], metrics["mean"]["rivals"]
    assert rivals["mean_shift"]["content_retention"] == mean["content_retention"] == 1
    assert rivals["long_shift"]["mrr"] > rivals["mean_shift"]["mrr"] > mean["mrr"]
    assert says(metrics["findings"], "by the difference of the means does better")
    assert rivals["mean"]["mrr"] == 1
    assert not says(metrics["findings"], "target's mean does better")


def test_embeddings_of_different_encoders_are_only_matched():
    mean = score(text_records(paired=True, joy={"encoder": "one"}, anger={"encoder": "two"}), copy)["mean"]
    assert {"top1", "foscttm"} <= set(mean)
    assert "mrr" not in mean
    assert set(mean["rivals"]) == {"mean", "ridge", "kernel_ridge", "procrustes"}


@pytest.mark.parametrize(("ignored", "accuracy", "iou"), [((), 0.75, (1 + 0.5 + 0) / 3), ((200,), 1, 1)])
def test_label_maps(ignored, accuracy, iou):
    labels = np.tile(np.uint8([3, 3, 7, 200])[:, None], (30, 4, 1, 1))
    fields = {"kind": "label_map", "class_values": (3, 7, 200)}
    records = MemoryRecords(
        {"photo": labels.repeat(3, -1), "label": labels}, (20, 0, 10), "image", label=fields
    )

    def translate(x, source, target):
        return np.minimum(x[..., :1], 7) if target == "label" else x.repeat(3, -1)

    directions = score(records, translate, extractor="none", ignore_classes=ignored)["directions"]
    scores = directions["photo_to_label"]
    assert (scores["pixel_accuracy"], scores["mean_iou"]) == pytest.approx((accuracy, iou))
    assert scores["rivals"] == {"majority": {"pixel_accuracy": 1, "mean_iou": 1}}
    assert directions["label_to_photo"]["cycle_mse"] == 0.25


def test_a_misspelt_extractor_is_refused():
    with pytest.raises(UserError, match="Did you mean inception"):
        validate(EvaluateConfig, {"extractor": "incepton"})


def test_the_config_the_catalog_and_the_command_import_nothing_heavy():
    code = (
        "import sys, mmi_tf.evaluation.config, mmi_tf.evaluation.catalog, mmi_tf.compare;"
        "print(*{'tensorflow', 'sklearn', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_rivals_are_scored_once_for_all_runs_that_are_scored_alike(monkeypatch):
    records, calls = corner_records(), []
    outputs = Rivals.outputs
    monkeypatch.setattr(Rivals, "outputs", lambda *arguments: calls.append(1) or outputs(*arguments))
    first, second = (score(records, model, extractor="none") for model in (rotate, copy))
    assert len(calls) == 6
    assert first["mean"]["rivals"] == second["mean"]["rivals"]
    assert first["mean"]["ssim"] > second["mean"]["ssim"]
    assert "ridge" not in score(records, copy, 0.0, extractor="none")["mean"]["rivals"]
    assert score(records, copy, extractor="none", max_examples=5)["mean"]["rivals"] != first["mean"]["rivals"]


def test_scores_come_where_the_cache_cannot_be_written(corners, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("MMI_TF_CACHE", str(tmp_path / "file"))
    assert "ssim" in score(corners, copy, extractor="none")["mean"]["rivals"]["mean"]
