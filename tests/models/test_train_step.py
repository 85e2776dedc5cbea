import keras
import numpy as np
import pytest
import tensorflow as tf

from mmi_tf.models import make_model, make_translator
from mmi_tf.models.adversarial import Batch
from mmi_tf.models.optimizer import CosineSchedule, FusedAdam
from mmi_tf.networks.instance_norm import EPSILON, instance_norm
from tests.support import MemoryRecords, image_domain, label_domain, random_examples, resolved, vector_domain

VECTORS = (vector_domain("a", 3), vector_domain("b", 4), vector_domain("c", 2))
MIXED = (image_domain("a", (9, 14, 3)), label_domain("b"), vector_domain("c"))
PICTURES = (image_domain("a", (24, 28, 3), "uint16"), label_domain("b", (24, 28)))


def build(domains, *overrides):
    keras.utils.set_random_seed(0)
    config = resolved(MemoryRecords(domains), overrides)
    model = make_model(config, make_translator(config, domains, config.train.precision))
    model.prepare()
    model.total_steps.assign(100)
    return model


def paired_batch(domains, rows=2):
    raw = tuple(tf.constant(random_examples(domain, rows)) for domain in domains)
    return Batch(raw, raw, tf.ones([rows, len(domains)]), tf.ones([rows]))


def snapshot(layers):
    return [weight.numpy() for layer in layers for weight in layer.weights]


def moved(before, after):
    return [not np.array_equal(old, new) for old, new in zip(before, after, strict=True)]


@pytest.mark.parametrize(
    ("domains", "overrides"),
    [
        (VECTORS, "loss.adversarial=vanilla loss.distance=l1 model.share_layers=true train.weight_decay=0.1"),
        (VECTORS, "train.precision=float16 model.latent_noise=0.1 train.input_noise.a=0.1 loss.gamma=1"),
        (VECTORS, "model.method=stargan loss.adversarial=wasserstein train.pairs=all"),
        (
            tuple(map(vector_domain, "abc")),
            "loss.contrast=1 loss.anchor=1 train.pairs=all model.latent_noise=0.1",
        ),
        (MIXED, "train.augment=true"),
        (PICTURES, "model.backbone=resnet train.precision=bfloat16 model.share_layers=true"),
        (PICTURES, "model.backbone=resnet model.method=cyclegan"),
        (PICTURES, "model.backbone=resnet model.method=stargan"),
    ],
)
def test_steps_are_finite_and_train_every_kernel(domains, overrides):
    model = build(domains, *overrides.split())
    kernels = [weight for weight in model.trainable_weights if weight.ndim > 1]
    before = [kernel.numpy() for kernel in kernels]
    for _ in range(12 if "=float16" in overrides else 1):  # the loss scale has to settle
        logs = model.train_step(paired_batch(domains))
    assert np.isfinite(list(logs.values())).all()
    assert all(moved(before, [kernel.numpy() for kernel in kernels]))


@pytest.mark.parametrize("silenced", ["total", "critic"])
def test_each_side_is_updated_by_its_own_loss_alone(silenced):
    model = build(VECTORS, "train.weight_decay=0")
    terms = model.terms

    def one_sided(*arguments):
        return {
            name: term * float((name == "critic") != (silenced == "critic"))
            for name, term in terms(*arguments).items()
        }

    model.terms = one_sided
    sides = {"total": [model.translator], "critic": model.critics}
    before = {name: snapshot(layers) for name, layers in sides.items()}
    model.train_step(paired_batch(VECTORS))
    for name, layers in sides.items():
        assert any(moved(before[name], snapshot(layers))) == (name != silenced)


@pytest.mark.parametrize(("switch", "reaches"), [("true", True), ("false", False)])
def test_the_real_pair_trains_the_encoders_only_when_asked(switch, reaches):
    model = build(
        VECTORS, f"loss.real_pair_gradient={switch}", "loss.gamma=0", "loss.beta=0", "train.weight_decay=0"
    )
    before = snapshot(model.translator.encoders)
    model.train_step(paired_batch(VECTORS))
    assert any(moved(before, snapshot(model.translator.encoders))) == reaches


def test_parameter_sharing_keeps_one_copy_of_the_layers_next_to_the_latent():
    apart, shared = (build(VECTORS, f"model.share_layers={flag}").translator for flag in ("false", "true"))
    assert apart.count_params() - shared.count_params() == 2 * ((16 * 6 + 6) + (6 * 16 + 16))


def test_fused_adam_equals_keras_adam_and_keeps_an_average():
    schedule = CosineSchedule(0.1, keras.Variable(20, dtype="int64"))
    ours, theirs = (keras.Variable([[1.0, -2.0]]) for _ in range(2))
    fused = FusedAdam(schedule, (0.5, 0.99), decay_rate=0.3, average_decay=0.2)
    plain = keras.optimizers.Adam(schedule, 0.5, 0.99, epsilon=1e-8, weight_decay=0.3)
    average = 0
    for step in range(6):
        for optimizer, variable in ((fused, ours), (plain, theirs)):
            optimizer.apply([tf.sin(variable + step)], [variable])
        decay = min(0.2, step / (step + 10))
        average = decay * average + (1 - decay) * theirs.numpy()
    np.testing.assert_allclose(ours.numpy(), theirs.numpy(), rtol=1e-5)
    np.testing.assert_allclose(fused.averages[0].numpy(), average, rtol=1e-5)


@pytest.mark.parametrize("examples", [2, 7])
def test_instance_norm_against_numpy(examples):
    x = np.random.default_rng(0).normal(3, 2, (examples, 5, 6, 3)).astype(np.float32)
    expected = (x - x.mean((1, 2), keepdims=True)) / np.sqrt(x.var((1, 2), keepdims=True) + EPSILON)
    np.testing.assert_allclose(instance_norm(tf.constant(x)), expected, atol=1e-5)
