import huggingface_hub
import keras
import numpy as np
import pytest
import scipy.ndimage
import skimage.data
import tensorflow as tf

from mmi_tf.evaluation.config import EvaluateConfig
from mmi_tf.evaluation.extractors import classifier, inception
from mmi_tf.evaluation.extractors.choice import Judge
from mmi_tf.evaluation.extractors.extractor import Extractor
from mmi_tf.evaluation.scoring import evaluate
from tests.evaluation.fakes import FunctionModel, MemoryRecords, copy, corner_records


@pytest.fixture
def photos():
    random = np.random.default_rng(0)
    arrays = {
        name: random.integers(0, top, (12, 48, 48, 3), "u1") for name, top in [("day", 255), ("night", 60)]
    }
    return MemoryRecords(arrays, (6, 0, 6), "image")


def test_each_image_goes_through_the_network_once_and_real_ones_once_for_all_runs():
    batches = []

    def new_extractor():
        def network(images):
            batches.append(len(images))
            return images[:, 0, 0], -images[:, 0, 0]

        return Extractor("corner", network, "weights", batch_size=2)

    images = np.float32([1, 2, 1, 3]).reshape(4, 1, 1, 1)
    new_extractor().of_real(images, "records")
    later = new_extractor()
    assert later.of_real(images, "records").features.ravel().tolist() == [1, 2, 1, 3]
    assert later(images[::-1]).logits.ravel().tolist() == [-3, -1, -2, -1]
    assert batches == [2, 1]


def test_the_classifier_is_trained_once_and_in_float32(monkeypatch):
    records = corner_records()
    images = records.read("upright", "test") / 255
    keras.config.set_dtype_policy("mixed_bfloat16")
    try:
        first = classifier.train_classifier(records, records.domain("upright"))(images)
    finally:
        keras.config.set_dtype_policy("float32")
    monkeypatch.delattr(classifier, "_fit")
    second = classifier.train_classifier(records, records.domain("upright"))(images)
    np.testing.assert_array_equal(first.logits, second.logits)


def test_any_angle_is_turned_back():
    images = np.zeros((1, 21, 21, 1), np.float32)
    images[0, 3:8, 8:13] = 1
    turned = scipy.ndimage.rotate(images, 45, axes=(1, 2), reshape=False, order=1)
    assert turned[0, :10, :10].sum() > 0.9 * turned.sum()  # Counter-clockwise: from the top to the top left.
    assert np.abs(Judge(None, 45).upright(turned) - images).mean() < 0.03


def test_a_saved_model_in_tf_gans_format_is_used(photos, tmp_path):
    class Colours(tf.Module):
        @tf.function(input_signature=[tf.TensorSpec([None, None, None, 3])], autograph=False)
        def __call__(self, images):
            means = tf.reduce_mean(images, axis=(1, 2), keepdims=True)
            return {"pool_3": means, "logits": means[:, 0, 0]}

    tf.saved_model.save(Colours(), str(tmp_path))
    config = EvaluateConfig(extractor=str(tmp_path), inception_examples=4, max_examples=6)
    direction = evaluate(FunctionModel(photos, copy), photos, config, 1)["directions"]["day_to_night"]
    assert direction["fid"] == pytest.approx(3 * (2 * (127 - 29.5) / 255) ** 2, rel=0.02)
    assert direction["samples"]["extractor"] == "TF-GAN's Inception"
    assert (direction["samples"]["inputs"], direction["samples"]["extractor_outputs"]) == (6, 4)


@pytest.mark.parametrize("extractor", ["auto", "./no-such-folder"])
def test_the_other_scores_come_without_inception(photos, extractor, monkeypatch):
    def offline(*arguments):
        raise ConnectionError("no network")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    metrics = evaluate(FunctionModel(photos, copy), photos, EvaluateConfig(extractor=extractor), 1)
    assert "ssim" in metrics["mean"]
    assert "fid" not in metrics["mean"]
    (sentence,) = metrics["missing"]
    assert "Inception could not be loaded" in sentence


def test_the_inception_port_gives_torchvisions_outputs():
    """Downloads the weights. The expected values are those of torchvision's `inception_v3` on this input."""
    image = (np.sin(np.arange(299 * 299 * 3) / 50).reshape(1, 299, 299, 3).astype(np.float32) + 1) / 2
    features, logits = inception.pretrained_inception(max_images=1)(image)
    np.testing.assert_allclose(features[0, :4], [0.3834, 0.0244, 0.1411, 0.0037], atol=1e-3)
    np.testing.assert_allclose(logits[0, :4], [0.1032, -0.1976, -0.787, -1.3937], atol=1e-3)


def test_inception_in_bfloat16_is_close_and_is_named_and_cached_apart():
    image = skimage.data.astronaut()[None, ::4, ::4] / np.float32(255)
    exact, fast = (inception.pretrained_inception(1, bfloat16) for bfloat16 in (False, True))
    expected = exact(image).features
    assert 0 < np.linalg.norm(fast(image).features - expected) < 0.04 * np.linalg.norm(expected)
    assert fast.name != exact.name
    assert fast.weights_id != exact.weights_id
