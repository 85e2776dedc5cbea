import numpy as np
import pytest
import tensorflow as tf

from mmi_tf import UserError, defaults
from mmi_tf.config import load_config
from mmi_tf.models.adversarial import Batch
from mmi_tf.models.draws import Draws
from tests.models.test_train_step import build
from tests.support import MemoryRecords, random_examples, resolved, vector_domain

TABLES = tuple(
    vector_domain(name, mean=(shift, 0.0, -shift), std=(1.0, 2.0 + shift, float(shift > 0)))
    for shift, name in enumerate("abc")
)
EVERY_TERM = (
    "loss={condition: 2, agreement: 3, pi: {a: 0.2, b: 0.3, c: 0.5}, domains: {b: {game: 2, through: 3}}}"
)


def partly_paired_batch():
    singles, tuples = (
        tuple(tf.constant(random_examples(domain, 3, seed + i)) for i, domain in enumerate(TABLES))
        for seed in (0, 10)
    )
    return Batch(singles, tuples, tf.constant([[1.0, 1, 1], [1, 0, 1], [0, 1, 1]]), tf.ones([3]))


@pytest.mark.parametrize(
    "overrides",
    [
        "model.linear_path=true train.weight_decay=30",
        "model.share_layers=true train.pairs=all loss.distance=l1 loss.contrast=2 loss.anchor=3",
    ],
)
def test_stacked_training_equals_plain_training(overrides):
    plain, stacked = (
        build(TABLES, EVERY_TERM, *overrides.split(), f"train.stack={stack}") for stack in ("false", "true")
    )
    assert len(stacked.translator.encoders) == len(stacked.critics) == 1
    for _ in range(3):
        expected, found = (model.train_step(partly_paired_batch()) for model in (plain, stacked))
        assert found.keys() == expected.keys()
        np.testing.assert_allclose(list(found.values()), list(expected.values()), rtol=1e-4)
    expected, found = plain.averaged_weights(), stacked.averaged_weights()
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, atol=1e-5)


def test_each_stacked_domain_gets_its_own_input_noise():
    model = build(TABLES, "train.stack=true", "train.input_noise={b: 1}")
    samples = model.scale(partly_paired_batch().singles)
    draws = Draws(0, tf.constant(0, tf.int64), 3, tf.constant(0), 1)
    [noisy] = model._encode_with_noise({"real": samples}, draws)["real"]
    assert np.any(noisy != model.translator.encode(samples[0], 0), (0, 2)).tolist() == [False, True, False]


def test_stacking_is_picked_for_many_tables_of_one_width_and_refused_for_others():
    alike = [vector_domain(name) for name in "abcde"]
    unlike = MemoryRecords([*alike, vector_domain("f", 4)])
    assert resolved(MemoryRecords(alike)).train.stack
    assert not resolved(MemoryRecords(alike), ["model.method=cyclegan"]).train.stack
    assert not resolved(unlike).train.stack
    with pytest.raises(UserError, match="tables of one width"):
        defaults.check_fit(load_config(None, overrides=["train.stack=true"]), unlike.manifest)


def test_latent_noise_changes_a_stacked_step():
    quiet, noisy = (build(TABLES, "train.stack=true", f"model.latent_noise={scale}") for scale in (0, 1))
    assert (
        quiet.train_step(partly_paired_batch())["total"] != noisy.train_step(partly_paired_batch())["total"]
    )
