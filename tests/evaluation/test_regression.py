import numpy as np
import pytest
import scipy.linalg
from sklearn.linear_model import RidgeCV

from mmi_tf.evaluation.regression import PENALTIES, Regressions


@pytest.mark.parametrize("columns", [5, 80])
def test_ridge_equals_scikit_learns_with_leave_one_out(columns):
    random = np.random.default_rng(0)
    inputs = random.normal(3, 1, (60, columns)).astype(np.float32)
    partners = (inputs[:40, :5] @ random.normal(size=(5, 3)) + random.normal(size=(40, 3))).astype(np.float32)
    reference = RidgeCV(PENALTIES * inputs[:40].var(axis=0).sum()).fit(inputs[:40], partners)
    predictions = Regressions(inputs[:40], inputs[40:]).ridge(partners)
    np.testing.assert_allclose(predictions, reference.predict(inputs[40:]), atol=2e-3)


def test_procrustes_equals_scipys():
    random = np.random.default_rng(0)
    inputs, partners = random.normal(2, 1, (2, 50, 4)).astype(np.float32)
    centred = inputs - inputs.mean(axis=0)
    rotation, strength = scipy.linalg.orthogonal_procrustes(centred, partners - partners.mean(axis=0))
    expected = strength / np.sum(centred**2) * centred @ rotation + partners.mean(axis=0)
    np.testing.assert_allclose(Regressions(inputs, inputs).procrustes(partners), expected, atol=1e-4)


def test_kernel_ridge_learns_a_curve_that_ridge_cannot():
    inputs = np.random.default_rng(0).uniform(-3, 3, (150, 1)).astype(np.float32)
    partners = np.cos(2 * inputs)
    regressions = Regressions(inputs[:100], inputs[100:])
    assert np.mean((regressions.kernel_ridge(partners[:100]) - partners[100:]) ** 2) < 1e-3
    assert np.mean((regressions.ridge(partners[:100]) - partners[100:]) ** 2) > 0.3


@pytest.mark.parametrize("method", ["ridge", "kernel_ridge", "procrustes"])
def test_constant_inputs_predict_the_mean(method):
    regressions = Regressions(np.ones((4, 2), np.float32), np.ones((2, 2), np.float32))
    predictions = getattr(regressions, method)(np.arange(4, dtype=np.float32)[:, None])
    np.testing.assert_allclose(predictions, [[1.5], [1.5]])
