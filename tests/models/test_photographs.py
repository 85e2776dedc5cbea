"""The copy path and the pretrained features."""

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

import mmi_tf
from mmi_tf import storage
from mmi_tf.kinds import kind_of
from mmi_tf.models import copy_path
from mmi_tf.models.augment import JITTER, jitter
from mmi_tf.models.draws import Draws
from mmi_tf.networks import imagenet_features, pretrained_encoder
from mmi_tf.networks.pretrained_critic import PretrainedCritic
from mmi_tf.networks.pretrained_encoder import StoredImagenet, WithImagenetFeatures
from mmi_tf.serving.saved_model import write_saved_model
from tests.models.test_train_step import build, moved, paired_batch, snapshot
from tests.support import image_domain, label_domain, make_run, random_examples

COPYING = ("model.backbone=resnet", "model.copy_path=true")
PRETRAINED = ("model.pretrained_encoder=true", "model.pretrained_critic=true")


def dark_and_light(dtype="uint8"):
    white = np.iinfo(dtype).max
    return [
        image_domain(name, (24, 28, 3), dtype, mean=(share * white,) * 3)
        for name, share in (("a", 0.2), ("b", 0.7))
    ]


def close_gates(translator):
    for weight in translator.weights:
        if weight.shape in ((2,), (4,)):  # the last layers' biases: the colours, then the gate
            weight.assign([0] * (weight.shape[0] - 1) + [-100])


@pytest.mark.parametrize("method", ["mmi_ali", "cyclegan", "stargan"])
def test_a_copy_costs_no_cycle_or_identity_loss(method):
    domains = dark_and_light()
    model = build(domains, *COPYING, f"model.method={method}")
    close_gates(model.translator)
    logs = model.train_step(paired_batch(domains))
    np.testing.assert_allclose([logs["identity"], logs["data_cycle"]], 0, atol=1e-4)


@pytest.mark.parametrize("method", ["mmi_ali", "cyclegan", "stargan"])
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_a_closed_gate_copies_every_pixel_exactly(tmp_path, method, dtype):
    domains = dark_and_light(dtype)
    model = mmi_tf.load(make_run(tmp_path, domains, [*COPYING, f"model.method={method}"]).path)
    close_gates(model.translator)
    pictures = random_examples(domains[0], 2)
    pictures[0, 0, :2] = [[0], [np.iinfo(dtype).max]]
    np.testing.assert_array_equal(model.translate(pictures, "a", "b"), pictures)
    if method == "mmi_ali":
        np.testing.assert_array_equal(model.decode(model.encode(pictures, "a"), "b"), pictures)
        np.testing.assert_array_equal(model.vary({"a": pictures}, "b", 1)[0], pictures)


@pytest.mark.parametrize("method", ["mmi_ali", "cyclegan", "stargan"])
def test_a_closed_gate_converts_between_grey_and_colour(tmp_path, method):
    domains = [image_domain("grey", (24, 28, 1)), dark_and_light()[1]]
    settings = [*COPYING, f"model.method={method}"]
    assert np.isfinite(list(build(domains, *settings).train_step(paired_batch(domains)).values())).all()
    model = mmi_tf.load(make_run(tmp_path, domains, settings).path)
    close_gates(model.translator)
    grey, colour = (random_examples(domain, 1) for domain in domains)
    np.testing.assert_array_equal(model.translate(grey, "grey", "b"), grey.repeat(3, -1))
    by_pillow = np.array(Image.fromarray(colour[0]).convert("L"), int)
    np.testing.assert_allclose(model.translate(colour, "b", "grey")[0, ..., 0], by_pillow, atol=1)
    if method == "mmi_ali":
        np.testing.assert_array_equal(model.decode(model.encode(grey, "grey"), "grey"), grey)


def test_an_open_gate_shows_only_the_paint():
    kind = kind_of(dark_and_light()[1])
    outputs = tf.constant([[0.1, -0.2, 0.3, 100]])
    logits = copy_path.paint_over(tf.constant([[-1.0, 0, 1]]), outputs, kind)
    np.testing.assert_allclose(logits, copy_path.GAIN * outputs[:, :3], atol=1e-5)


@pytest.mark.parametrize("method", ["mmi_ali", "cyclegan", "stargan"])
def test_everything_trains_but_the_pretrained_features(method):
    domains = dark_and_light()
    model = build(domains, *COPYING, *PRETRAINED, f"model.method={method}")
    learning, frozen = [*model.translator.networks().values(), *model.critics], [model.translator.imagenet]
    learning_before, frozen_before = snapshot(learning), snapshot(frozen)
    assert np.isfinite(list(model.train_step(paired_batch(domains)).values())).all()
    assert all(moved(learning_before, snapshot(learning)))
    assert not any(moved(frozen_before, snapshot(frozen)))


def test_label_maps_keep_plain_networks():
    domains = (image_domain("a", (24, 28, 1)), label_domain("b", (24, 28)))
    model = build(domains, "model.backbone=resnet", *PRETRAINED)
    assert [isinstance(critic, PretrainedCritic) for critic in model.critics] == [True, False]
    assert [isinstance(each, WithImagenetFeatures) for each in model.translator.encoders] == [True, False]


def test_a_pretrained_encoder_starts_like_a_plain_one():
    domains = (image_domain("a", (24, 28, 1)), label_domain("b", (24, 28)))
    translator = build(domains, "model.backbone=resnet", "model.blocks=2", *PRETRAINED).translator
    translator.initialize()
    pretrained, plain = (snapshot([encoder]) for encoder in translator.encoders)
    assert not any(moved(plain[1:], pretrained[1:-4]))  # all but the first layer and the projections


def test_pretrained_features_that_were_taken_over_are_kept(monkeypatch):
    stored = StoredImagenet()
    for weight in stored.weights:
        weight.assign(np.ones(weight.shape))
    imagenet_features.downloaded_unit.cache_clear()
    monkeypatch.delattr(imagenet_features, "pretrained_weights")
    stored.download_if_empty()
    assert all((part.numpy() == 1).all() for part in stored.unit("conv1", tf.float32))


def test_stargan_shows_grey_to_the_pretrained_features_as_grey():
    domains = (image_domain("a", (24, 28, 1)), image_domain("b", (24, 28, 4)))
    translator = build(domains, "model.backbone=resnet", "model.method=stargan", *PRETRAINED).translator
    np.testing.assert_array_equal(translator.pad(tf.ones([1, 1, 1, 1])), [[[[1, 1, 1, 0]]]])


def test_zoom_gives_finer_features_and_the_same_latent(monkeypatch):
    seen, real = [], pretrained_encoder.imagenet_features
    monkeypatch.setattr(
        pretrained_encoder, "imagenet_features", lambda x, units: seen.append(x) or real(x, units)
    )
    translator = build(dark_and_light(), *COPYING, *PRETRAINED, "model.pretrained_zoom=2").translator
    assert translator.encode(tf.zeros([1, 24, 28, 3]), 0).shape[1:3] == (6, 7)
    assert seen[-1].shape == (1, 48, 56, 3)


def test_a_pretrained_encoder_loads_and_exports_without_hugging_face(tmp_path, monkeypatch):
    domains, settings = dark_and_light(), [*COPYING, *PRETRAINED, "model.pretrained_zoom=2"]
    trained = build(domains, *settings)
    run = make_run(tmp_path / "run", domains, settings)
    storage.write_arrays(
        run.weights_file, {name: w.numpy() for name, w in trained.translator.named_weights().items()}
    )
    pictures = random_examples(domains[0], 2)
    a, b = trained.kinds
    expected = b.unscale(trained.translator.translate(a.scale(pictures), 0, 1)).numpy().astype(int)

    imagenet_features.downloaded_unit.cache_clear()
    monkeypatch.delattr(imagenet_features, "pretrained_weights")
    model = mmi_tf.load(run.path)
    np.testing.assert_allclose(model.translate(pictures, "a", "b"), expected, atol=1)
    assert model.parameter_counts["translators"] < model.translator.imagenet.count_params()
    write_saved_model(model, tmp_path / "export")
    served = tf.saved_model.load(str(tmp_path / "export")).signatures["serving_default"]
    [outputs] = served(tf.constant(pictures)).values()
    np.testing.assert_allclose(outputs, expected, atol=1)


def test_a_soft_gate_spreads_a_dot_and_leaves_the_paint_sharp():
    outputs = np.zeros((1, 9, 9, 2), np.float32)
    outputs[0, 4, 4] = 81
    paint, gate = np.moveaxis(copy_path.with_soft_gate(tf.constant(outputs))[0], -1, 0)
    np.testing.assert_array_equal(paint, outputs[0, ..., 0])
    np.testing.assert_allclose(gate[4], [0, 0, 3, 6, 9, 6, 3, 0, 0], atol=1e-5)


def test_folded_convolutions_equal_convolution_then_batch_norm():
    weights = imagenet_features.pretrained_weights()
    x = tf.random.normal([1, 5, 5, 64], seed=0)
    convolved = tf.nn.conv2d(x, weights["layer1.0.conv1.weight"].transpose(2, 3, 1, 0), 1, "SAME")
    statistics = (
        weights[f"layer1.0.bn1.{name}"] for name in ("running_mean", "running_var", "bias", "weight")
    )
    expected = tf.nn.batch_normalization(convolved, *statistics, 1e-5)
    kernel, bias = imagenet_features.downloaded_unit("layer1.0.conv1", tf.float32)
    np.testing.assert_allclose(tf.nn.conv2d(x, kernel, 1, "SAME") + bias, expected, atol=1e-4)


def test_jitter_moves_every_replica_alike_and_by_step():
    dot = np.zeros((1, 16, 16, 1), np.float32)
    dot[0, 8, 8] = 1

    def place(step, replica):
        draws = Draws(0, tf.constant(step, tf.int64), 1, tf.constant(replica), 2)
        return tuple(np.argwhere(jitter(tf.constant(dot), draws))[0, 1:3])

    places = [place(step, 0) for step in range(8)]
    assert places == [place(step, 1) for step in range(8)]
    assert len(set(places)) > 4
    assert np.abs(np.array(places) - 8).max() <= JITTER
