import keras
import numpy as np
import pytest
import tensorflow as tf

import mmi_tf
from mmi_tf import defaults
from mmi_tf.config import load_config
from mmi_tf.models import make_model, make_translator
from mmi_tf.models.adversarial import Batch
from tests.support import MemoryRecords, image_domain, make_run, random_examples, resolved, vector_domain

METHOD = "model.method=cross_aligned"
SENTENCES = tuple(vector_domain(name, 5, kind="text") for name in "abc")
PICTURES = tuple(image_domain(name, (24, 28, 3)) for name in "ab")


def gradients_on(domains, *overrides):
    keras.utils.set_random_seed(0)
    config = resolved(MemoryRecords(domains), [METHOD, "loss.identity=1", "loss.condition=1", *overrides])
    model = make_model(config, make_translator(config, domains))
    model.prepare()
    raw = [tf.constant(random_examples(domain, 2, seed)) for seed, domain in enumerate(domains)]
    terms, gradients = model.gradients(Batch(raw, raw, tf.ones([2, len(domains)]), tf.ones([2])), 0)
    return model, [kind.scale(x) for kind, x in zip(model.kinds, raw, strict=True)], terms, gradients


def test_terms_match_a_loop_over_styles():
    model, samples, terms, _ = gradients_on(SENTENCES, "train.pairs=all", "loss.adversarial=least_squares")

    def moved(source, target):
        return model.kinds[target].activate(model.translator.translate(samples[source], source, target))

    pairs = [(i, j) for i in range(3) for j in range(3) if i != j]
    fakes = np.array([model.critics[j](moved(i, j)) for i, j in pairs])
    reals = np.array([critic(x) for critic, x in zip(model.critics, samples, strict=True)])
    expected = {
        "gan": np.mean((fakes - 1) ** 2),
        "critic": np.mean((reals - 1) ** 2) + np.mean(fakes**2),
        "identity": np.mean([(moved(i, i) - samples[i]) ** 2 for i in range(3)]),
        "condition": np.mean([(moved(i, j) - samples[j]) ** 2 for i, j in pairs]),
    }
    assert set(terms) == {*expected, "total"}
    assert {name: float(terms[name]) for name in expected} == pytest.approx(expected, rel=1e-4)


def test_every_kernel_and_style_of_a_resnet_trains():
    *_, gradients = gradients_on(PICTURES, "model.backbone=resnet")
    dense = [tf.convert_to_tensor(gradient).numpy() for side in gradients for gradient in side]
    assert all(gradient.any() for gradient in dense if gradient.ndim > 1)


def test_a_stored_run_is_told_both_styles(tmp_path):
    model = mmi_tf.load(make_run(tmp_path, SENTENCES, [METHOD]).path)
    x = random_examples(SENTENCES[0], 4)
    assert not np.allclose(model.translate(x, "a", "b"), model.translate(x, "a", "c"))
    assert not np.allclose(model.translate(x, "a", "c"), model.translate(x, "b", "c"))


def test_domains_of_unlike_shape_are_refused():
    records = MemoryRecords((vector_domain("a", 3), vector_domain("b", 4)))
    with pytest.raises(mmi_tf.UserError, match="domains of one kind and shape"):
        defaults.check_fit(load_config(None, overrides=[METHOD]), records.manifest)
