"""FID, KID and the Inception score, and each trap in TF-GAN's code."""

import sys

import numpy as np
import pytest
import scipy.linalg
import scipy.special
import scipy.stats
from sklearn.metrics.pairwise import polynomial_kernel

from mmi_tf.evaluation.metrics import tfgan
from mmi_tf.evaluation.metrics.fid import fid
from mmi_tf.evaluation.metrics.inception_score import inception_score
from mmi_tf.evaluation.metrics.kid import kid


def features(rows, columns, seed):
    random = np.random.default_rng(seed)
    return random.normal(size=(rows, columns)) * random.uniform(0.5, 2, columns) + seed


def test_loading_leaves_the_imported_modules_alone():
    before = dict(sys.modules)
    module = tfgan.unchanged_metrics()
    assert "tensorflow_gan" in module.__file__
    changed = [name for name, value in sys.modules.items() if before.get(name) is not value]
    assert not [name for name in changed if name.startswith(("tensorflow_gan", "tensorflow_probability"))]


@pytest.mark.parametrize("scale", [1, 1e-3, 1e3])
def test_fid_equals_scipys_at_any_scale(scale):
    real, generated = scale * features(200, 12, 0), scale * features(150, 12, 1)
    first, second = np.cov(real.T), np.cov(generated.T)
    spread = np.trace(first + second - 2 * scipy.linalg.sqrtm(first @ second).real)
    assert fid(real, generated) == pytest.approx(spread + np.sum((real.mean(0) - generated.mean(0)) ** 2))


def test_fid_is_exact_with_fewer_samples_than_features():
    real, generated = features(20, 2048, 0), features(30, 2048, 1)
    first, second = ((rows - rows.mean(0)) / np.sqrt(len(rows) - 1) for rows in (real, generated))
    spread = np.sum(first**2) + np.sum(second**2) - 2 * scipy.linalg.svdvals(first @ second.T).sum()
    assert fid(real, generated) == pytest.approx(spread + np.sum((real.mean(0) - generated.mean(0)) ** 2))


@pytest.mark.parametrize("generated", [features(12, 40, 1), features(60, 40, 1), np.ones((25, 40))])
def test_fid_in_the_span_of_few_samples_is_tf_gans_on_all_features(generated):
    real = features(20, 40, 0)
    expected = tfgan.unchanged_metrics().frechet_classifier_distance_from_activations(real, generated)
    assert fid(real, generated) == pytest.approx(float(expected))


def test_fid_of_equal_sets_is_never_negative():
    assert all(0 <= fid(rows, rows) < 1e-4 for rows in (features(10, 15, seed) for seed in range(5)))
    assert fid(np.ones((3, 4)), np.ones((3, 4))) == 0


def test_kid_equals_the_unbiased_estimate():
    real, generated = features(40, 8, 0), features(30, 8, 1)
    within = [polynomial_kernel(rows)[~np.eye(len(rows), dtype=bool)].mean() for rows in (real, generated)]
    assert kid(real, generated, 0) == pytest.approx(
        sum(within) - 2 * polynomial_kernel(real, generated).mean()
    )


def test_kid_is_not_fooled_by_sorted_classes():
    by_class = np.random.default_rng(0).normal(np.repeat([-1, 1], 1000)[:, None], size=(2000, 8))
    assert abs(kid(by_class, by_class[::-1], 0)) < 0.05


def test_kid_is_finite_for_very_unequal_sets():
    assert np.isfinite(kid(features(1100, 4, 0), features(3, 4, 1), 0))


def test_inception_score_equals_scipys():
    logits = features(50, 10, 0)
    probabilities = scipy.special.softmax(logits, axis=1)
    divergences = scipy.stats.entropy(probabilities, probabilities.mean(axis=0), axis=1)
    assert inception_score(logits) == pytest.approx(np.exp(divergences.mean()))


def test_inception_score_survives_a_class_that_underflows():
    assert inception_score(2000 * np.eye(4, dtype=np.float32)[:3]) == pytest.approx(3)
