import numpy as np
import pytest
import scipy.ndimage

from mmi_tf import UserError, defaults
from mmi_tf.config import load_config
from tests.support import MemoryRecords, image_domain, label_domain, vector_domain

ALL_PAIRED = np.tile(np.arange(32)[:, None], (1, 2))
PHOTOS = [image_domain(name, (64, 64, 3)) for name in "ab"]


def resolve(records, *overrides, **machine):
    return defaults.resolve(load_config(None, overrides=overrides), records, defaults.Machine(**machine))


@pytest.mark.parametrize(
    ("domains", "backbone"),
    [
        ([vector_domain("a"), vector_domain("b", 9)], "dense"),
        ([image_domain("a", (64, 64, 3)), vector_domain("b")], "dcgan"),
        ([image_domain("a", (28, 28, 1)), image_domain("b", (28, 28, 1))], "dcgan"),
        ([image_domain("a", (64, 96, 3)), label_domain("b", (64, 96))], "resnet"),
    ],
)
def test_the_backbone_follows_the_data_and_nothing_is_left_open(domains, backbone):
    choice = resolve(MemoryRecords(domains))
    assert f"model.backbone={backbone}: " in choice.reasons[0]
    may_stay_open = (
        "data.",
        "evaluate.",
        "gate.",
        "model.extends",
        "loss.pi",
        "train.max_min",
        "train.checkpoint",
    )
    assert not [k for k, v in choice.config.flat().items() if v is None and not k.startswith(may_stay_open)]


@pytest.mark.parametrize(("turns", "backbone"), [(0, "resnet"), (1, "dcgan")])
def test_large_partners_get_a_feature_map_only_if_they_line_up(turns, backbone):
    noise = np.random.default_rng(0).normal(size=(32, 64, 64, 1))
    shapes = (255 * (scipy.ndimage.gaussian_filter(noise, (0, 5, 5, 0)) > 0)).astype(np.uint8).repeat(3, -1)
    records = MemoryRecords(PHOTOS, ALL_PAIRED, {"a": shapes, "b": 255 - np.rot90(shapes, turns, (1, 2))})
    assert resolve(records).config.model.backbone == backbone


def test_the_data_cycle_is_off_only_when_every_row_is_paired():
    records = MemoryRecords([image_domain("a"), image_domain("b")], ALL_PAIRED)
    assert resolve(records).config.loss.data_cycle == 0
    assert resolve(records, "data.paired_fraction=0.5").config.loss.data_cycle > 0
    assert resolve(records, "loss.data_cycle=2").config.loss.data_cycle == 2


@pytest.mark.parametrize(
    ("method", "side", "rate"), [("cyclegan", 28, 4e-3), ("cyclegan", 40, 2e-3), ("stargan", 28, 2e-3)]
)
def test_only_the_smallest_networks_get_a_rate_that_turns_larger_ones_blank(method, side, rate):
    records = MemoryRecords([image_domain(name, (side, side, 1)) for name in "ab"], ALL_PAIRED)
    assert resolve(records, f"model.method={method}").config.train.learning_rate == rate


@pytest.mark.parametrize(
    ("pairs", "mean", "losses"),
    [(0, 35.0, ("vanilla", "l1")), (0, 230.0, ("least_squares", "l2")), (1, 35.0, ("least_squares", "l2"))],
)
def test_unpaired_small_pictures_that_look_alike_get_the_losses_that_align_them(pairs, mean, losses):
    records = MemoryRecords([image_domain("a", mean=(30.0,)), image_domain("b", mean=(mean,))], ALL_PAIRED)
    loss = resolve(records, f"data.paired_fraction={pairs}").config.loss
    assert (loss.adversarial, loss.distance) == losses


def test_an_inferred_batch_rounds_up_to_the_replicas_and_a_given_one_must_divide():
    assert resolve(MemoryRecords(PHOTOS), replicas=3).config.train.batch_size == 3
    with pytest.raises(UserError, match="does not divide among 3"):
        defaults.check_batch(resolve(MemoryRecords(PHOTOS), "train.batch_size=4", replicas=3).config, 3)


def test_mixed_precision_is_picked_where_it_gains():
    vectors = MemoryRecords([vector_domain("a"), vector_domain("b")])
    assert resolve(MemoryRecords(PHOTOS), fastest_precision="bfloat16").config.train.precision == "bfloat16"
    assert resolve(MemoryRecords(PHOTOS)).config.train.precision == "float32"
    assert resolve(vectors, fastest_precision="bfloat16").config.train.precision == "float32"


def test_a_sketch_gets_a_distance_that_does_not_leave_it_blank():
    sketch = image_domain("sketch", (64, 64, 1), mean=(230.0,))
    loss = resolve(MemoryRecords([PHOTOS[0], sketch])).config.loss
    assert (loss.distance, list(loss.domains), loss.domains["sketch"].distance) == ("l1", ["sketch"], "l2")


def test_only_images_of_one_size_get_the_copy_path():
    labelled = MemoryRecords([PHOTOS[0], label_domain("b", (64, 64))])
    assert resolve(MemoryRecords(PHOTOS)).config.model.copy_path
    assert not resolve(labelled).config.model.copy_path
    with pytest.raises(UserError, match="images of one size"):
        defaults.check_fit(load_config(None, overrides=["model.copy_path=true"]), labelled.manifest)


@pytest.mark.parametrize("reachable", [True, False])
def test_networks_go_without_pretrained_features_where_those_cannot_be_had(reachable):
    choice = resolve(MemoryRecords(PHOTOS), has_imagenet_features=lambda: reachable)
    assert choice.config.model.pretrained_critic == choice.config.model.pretrained_encoder == reachable
    assert any("Hugging Face" in reason for reason in choice.reasons) != reachable


def test_a_tiny_domain_beside_large_ones_has_less_say():
    domains = [
        image_domain(name, (48, 48, 1), counts={"train": count}) for name, count in (("a", 400), ("b", 16))
    ]
    weights = resolve(MemoryRecords(domains)).config.loss.domains
    assert (list(weights), weights["b"].game) == (["b"], 0.2)


@pytest.mark.parametrize(
    ("channels", "mean", "copies"), [(1, 120.0, True), (1, 230.0, False), (4, 120.0, False)]
)
def test_grey_photographs_beside_colour_get_the_copy_path_and_sketches_do_not(channels, mean, copies):
    colour = image_domain("a", (64, 64, 3), mean=(120.0,) * 3)
    other = image_domain("b", (64, 64, channels), mean=(mean,) * channels)
    assert resolve(MemoryRecords([colour, other])).config.model.copy_path == copies


@pytest.mark.parametrize(("side", "pairs", "zoom"), [(64, 1, 2), (64, 0, 1), (128, 1, 1)])
def test_small_pictures_with_labels_to_learn_get_finer_features(side, pairs, zoom):
    records = MemoryRecords([image_domain("a", (side, side, 3)), label_domain("b", (side, side))], ALL_PAIRED)
    config = resolve(records, "model.backbone=resnet", f"data.paired_fraction={pairs}").config
    assert (config.model.pretrained_zoom, config.train.zoom_pairs) == (zoom, bool(pairs))


@pytest.mark.parametrize(("pairs", "factor"), [(1, 5), (0.5, 1)])
def test_labels_count_for_more_where_every_picture_has_them(pairs, factor):
    records = MemoryRecords([image_domain("a", (64, 64, 3)), label_domain("b", (64, 64))], ALL_PAIRED)
    config = resolve(records, "model.backbone=resnet", f"data.paired_fraction={pairs}").config
    assert config.loss.domains["b"].condition == factor


def test_without_the_copy_path_the_cycle_is_stronger():
    with_path, without = (
        resolve(MemoryRecords(PHOTOS), *keys).config for keys in ([], ["model.copy_path=false"])
    )
    assert without.loss.data_cycle > with_path.loss.data_cycle


def test_one_domains_factors_leave_the_rest_as_picked():
    records = MemoryRecords([image_domain("a", (64, 64, 1), mean=(230.0,)), label_domain("b", (64, 64))])
    domains = resolve(records, "loss.domains.a.condition=2").config.loss.domains
    assert (domains["a"].condition, domains["a"].distance, domains["b"].through) == (2, "l2", 0.1)
    assert resolve(records, "loss.domains.b.condition=2").config.loss.domains["b"].through == 0.1
    assert resolve(records, "loss.domains.b.through=1").config.loss.domains["b"].through == 1
    assert resolve(records, "loss.domains={}").config.loss.domains == {}


def sentences(*encoders):
    return [vector_domain(name, 16, "text", encoder=e) for name, e in zip("ab", encoders, strict=True)]


@pytest.mark.parametrize(
    ("encoders", "tuples", "overrides", "styles"),
    [
        ("xx", None, [], True),
        ("xy", None, [], False),
        ("xx", None, ["train.mine_pairs=true"], False),
        ("xx", ALL_PAIRED, ["data.paired_fraction=0"], False),
    ],
)
def test_only_text_without_partners_under_one_encoder_is_moved_as_a_style(
    encoders, tuples, overrides, styles
):
    loss = resolve(MemoryRecords(sentences(*encoders), tuples), *overrides).config.loss
    assert (loss.contrast > 0, loss.anchor > 0) == (styles, styles)


@pytest.mark.parametrize(
    ("domains", "rate", "critics"),
    [(sentences(*"xx"), 5e-4, 3e-5), (sentences(*"xx"), 1e-5, 1e-5), (sentences(*"xy"), 0.01, 0.01)],
)
def test_a_given_learning_rate_does_not_hurry_a_slow_critic(domains, rate, critics):
    train = resolve(MemoryRecords(domains), f"train.learning_rate={rate:f}").config.train
    assert train.critic_learning_rate == critics


@pytest.mark.parametrize("key", ["loss.anchor", "loss.contrast"])
@pytest.mark.parametrize(
    ("method", "domains"),
    [
        ("cyclegan", sentences(*"xx")),
        ("mmi_ali", sentences(*"xy")),
        ("mmi_ali", [vector_domain("a", 3), vector_domain("b", 4)]),
        ("mmi_ali", [image_domain("a"), image_domain("b", dtype="uint16")]),
    ],
)
def test_terms_on_untranslated_inputs_need_mmi_ali_and_one_space(key, method, domains):
    config = load_config(None, overrides=[f"{key}=1", f"model.method={method}"])
    with pytest.raises(UserError, match=key):
        defaults.check_fit(config, MemoryRecords(domains).manifest)


@pytest.mark.parametrize("method", ["mmi_ali", "cyclegan"])
@pytest.mark.parametrize(("std", "grows"), [((1, 2, 3), True), ((1, 2), False), ((1, 0, 3), False)])
def test_the_cycle_grows_only_where_it_can_close(method, std, grows):
    records = MemoryRecords([vector_domain("a", 3), vector_domain("b", len(std), std=std)])
    assert (resolve(records, f"model.method={method}").config.loss.beta_growth > 1) == grows
