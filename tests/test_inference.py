import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import mmi_tf
from mmi_tf import UserError, hardware, inference
from mmi_tf.kinds import kind_of
from mmi_tf.serving.tiles import map_tiles
from tests.support import image_domain, label_domain, make_run, random_examples, vector_domain

FAINT = {"dtype": "float32", "value_range": (0, 0.01), "mean": (0.005,)}


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    domains = [
        image_domain("digit"),
        vector_domain("row", mean=(100, 0, 7), std=(5, 1, 0)),
        vector_domain("other"),
    ]
    return mmi_tf.load(make_run(tmp_path_factory.mktemp("mixed"), domains).path)


@pytest.fixture(scope="module", params=["resize", "crop"])
def resnet(request, tmp_path_factory):
    domains = [
        image_domain("photo", (26, 32, 3), "uint16", fit=request.param),
        label_domain("label", (26, 32), fit=request.param),
    ]
    return mmi_tf.load(make_run(tmp_path_factory.mktemp("resnet"), domains, ["model.backbone=resnet"]).path)


@settings(derandomize=True, deadline=None, max_examples=12)
@given(st.integers(1, 70), st.integers(1, 70))
def test_a_resnet_returns_the_size_that_it_was_given(resnet, height, width):
    photos = random_examples(image_domain("x", (height, width, 3), "uint16"), 2)
    labels = resnet.translate(photos, "photo", "label")
    assert (labels.shape, labels.dtype) == ((2, height, width, 1), np.uint8)
    assert set(np.unique(labels)) <= {0, 3, 7}
    back = resnet.translate(labels, "label", "photo")
    assert (back.shape, back.dtype) == (photos.shape, np.uint16)


def test_a_result_does_not_depend_on_its_batch(resnet):
    labels = random_examples(resnet.domains["label"], 6)
    together = resnet.translate(labels, "label", "photo").astype(int)
    assert np.abs(together[:1] - resnet.translate(labels[:1], "label", "photo")).max() <= 1
    np.testing.assert_array_equal(resnet.translate_to_all(labels, "label")["photo"], together)
    assert resnet.vary({"label": labels}, "photo", 2).shape == (2, *together.shape)


def test_all_targets_share_one_latent_and_equal_the_exported_graph(resnet, monkeypatch):
    photos = random_examples(resnet.domains["photo"], 3)
    labels = random_examples(resnet.domains["label"], 3)
    expected = resnet.graphs.translate([tf.constant(labels)], [1], 0).numpy().astype(int)
    monkeypatch.setattr(resnet.graphs, "translate", None)
    assert np.abs(resnet.translate_to_all(labels, "label")["photo"] - expected).max() <= 1
    assert resnet.translate(photos[:0], "photo", "label").shape == (0, 26, 32, 1)


@pytest.mark.parametrize("size", [(8, 12), (3, 5), (41, 50)])
def test_blended_tiles_of_a_pointwise_network_equal_the_whole_picture(size):
    kind = kind_of(image_domain("x", (8, 12, 2)))
    pictures = random_examples(image_domain("x", (*size, 2)), 2)
    tiled = map_tiles(kind.scale, tf.constant(pictures), kind).numpy()
    assert np.abs(tiled.astype(int) - kind.unscale(kind.scale(pictures)).numpy()).max() <= 1


def test_resizing_in_the_graph_matches_pillow():
    picture = random_examples(image_domain("x", (50, 37, 3)), 1)
    expected = np.asarray(Image.fromarray(picture[0]).resize((12, 16), Image.Resampling.BILINEAR), int)
    assert np.abs(kind_of(image_domain("x")).resize(picture, (16, 12))[0].numpy() - expected).max() <= 1


def test_twelve_bit_pictures_use_the_whole_scale():
    kind = kind_of(image_domain("x", dtype="uint16", value_range=(0, 4095), mean=(1000,)))
    assert np.ptp(kind.scale(np.uint16([[0], [4095]]))) == pytest.approx(2)
    assert kind.unscale(tf.constant([[-30.0], [0.0], [30.0]])).numpy().ravel().tolist() == [0, 1000, 4095]


def test_floating_point_pictures_keep_their_range_and_fractions(tmp_path):
    domains = [image_domain(name).model_copy(update=FAINT) for name in "ab"]
    model = mmi_tf.load(make_run(tmp_path, domains).path)
    outputs = model.translate(np.random.default_rng(0).uniform(0, 0.01, (2, 15, 15, 1)), "a", "b")
    assert outputs.dtype == np.float32
    assert 0 < outputs.min() < outputs.max() < 0.01


def test_a_constant_column_is_ignored_going_in_and_exact_coming_out(mixed):
    assert (mixed.translate(np.ones((4, 3)), "other", "row")[:, 2] == 7).all()
    np.testing.assert_array_equal(mixed.encode([[90, 1, 7]], "row"), mixed.encode([[90, 1, 5000]], "row"))


def test_translation_is_decoding_the_encoding_and_fusion_averages_latents(mixed):
    digits, rows = (random_examples(mixed.domains[name], 5) for name in ("digit", "row"))
    first, second = mixed.encode(digits[..., 0], "digit"), mixed.encode(rows, "row")
    np.testing.assert_allclose(
        mixed.translate(digits, "digit", "other"), mixed.decode(first, "other"), atol=1e-6
    )
    fused = mixed.fuse({"digit": digits, "row": rows}, "other")
    np.testing.assert_allclose(fused, mixed.decode((first + second) / 2, "other"), atol=1e-5)


def test_samples_are_whole_tuples_that_follow_the_seed(mixed):
    first, again, other = mixed.sample(3, seed=1), mixed.sample(3, seed=1), mixed.sample(3, seed=2)
    assert {name: x.shape for name, x in first.items()} == {
        "digit": (3, 12, 12, 1),
        "row": (3, 3),
        "other": (3, 3),
    }
    np.testing.assert_array_equal(first["row"], again["row"])
    assert not np.allclose(first["row"], other["row"])
    assert not np.allclose(*mixed.vary({"row": first["row"]}, "other", 2))


def test_no_examples_give_no_results(mixed):
    assert mixed.translate(np.empty((0, 3)), "row", "digit").shape == (0, 12, 12, 1)


@pytest.mark.parametrize(
    ("x", "source", "message"),
    [
        (np.zeros((2, 3)), "rwo", "Did you mean 'row'"),
        (np.zeros((2, 4)), "row", r"shape \[N, 3\], not \[2, 4\]"),
        ([[1, np.nan, 2]], "row", "Row 0, column 1"),
        (np.full((1, 12, 12, 1), 0.5), "digit", "whole numbers"),
        (np.full((1, 12, 12, 1), 300), "digit", "whole numbers"),
        (np.zeros((12, 12, 1), np.uint8), "digit", "takes a batch"),
        (np.zeros((20, 20, 1), np.uint8), "digit", "takes a batch"),
        (np.zeros((20, 20, 3), np.uint8), "digit", "takes a batch"),
        ([["a", "b", "c"]], "row", "takes numbers"),
    ],
)
def test_bad_arrays_are_explained(mixed, x, source, message):
    with pytest.raises(UserError, match=message):
        mixed.translate(x, source, "other")


@pytest.mark.parametrize("method", ["cyclegan", "stargan"])
def test_rivals_translate_but_have_no_latent(tmp_path, method):
    domains = [vector_domain("a", 2), vector_domain("b", 4)]
    model = mmi_tf.load(make_run(tmp_path, domains, [f"model.method={method}"]).path)
    assert model.translate(np.ones((3, 4)), "b", "a").shape == (3, 2)
    with pytest.raises(UserError, match="needs a shared latent"):
        model.encode(np.ones((3, 2)), "a")


@pytest.mark.parametrize("backbone", ["dcgan", "resnet"])
def test_bfloat16_is_close_to_float32_and_is_picked_only_where_it_is_native(tmp_path, monkeypatch, backbone):
    domains = [image_domain(name, (24, 24, 3)) for name in "ab"]
    run, photos = make_run(tmp_path, domains, [f"model.backbone={backbone}"]), random_examples(domains[0], 4)

    def translated(precision, native):
        monkeypatch.setattr(hardware, "fastest_precision", lambda: native)
        return inference.TrainedModel.from_run(run, precision).translate(photos, "a", "b").astype(int)

    exact = translated("float32", "bfloat16")
    assert 0 < np.abs(translated("auto", "bfloat16") - exact).mean() < 2
    np.testing.assert_array_equal(translated("auto", "float32"), exact)
    with pytest.raises(UserError, match="float32, bfloat16 or auto"):
        translated("int8", "float32")
