"""Each metric against an independent implementation or a value worked by hand."""

import gudhi
import numpy as np
import pytest
import scipy.optimize
import scipy.spatial
import skimage.metrics
import sklearn.metrics
import tensorflow as tf

from mmi_tf.evaluation.config import EvaluateConfig
from mmi_tf.evaluation.kinds import kind_of
from mmi_tf.evaluation.metrics import geometry_score, matching, segmentation, squared_error
from mmi_tf.evaluation.metrics.distances import squared_distances
from mmi_tf.evaluation.metrics.modes import mode_coverage
from mmi_tf.evaluation.metrics.mrr import mrr
from mmi_tf.evaluation.metrics.ssim import ssim
from mmi_tf.evaluation.metrics.wasserstein import wasserstein
from mmi_tf.evaluation.metrics.witness_complex import edges_and_triangles
from tests.support import vector_domain


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("channels", [1, 3])
def test_image_scores_equal_scikit_images(random, channels):
    real = random.random((5, 20, 28, channels), np.float32)
    noisy = (real + random.normal(0, 0.2, real.shape)).clip(0, 1).astype(np.float32)
    options = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 1, "channel_axis": -1}
    pairs = list(zip(real, noisy, strict=True))
    similarities = [skimage.metrics.structural_similarity(*pair, **options) for pair in pairs]
    ratios = [skimage.metrics.peak_signal_noise_ratio(*pair, data_range=1) for pair in pairs]
    assert ssim(noisy, real) == pytest.approx(np.mean(similarities), abs=1e-4)
    assert squared_error.psnr(noisy, real) == pytest.approx(np.mean(ratios))
    assert squared_error.mse(noisy, real) == pytest.approx(skimage.metrics.mean_squared_error(real, noisy))


@pytest.mark.parametrize("shape", [(70, 28, 28, 1), (2, 130, 150, 3), (3, 4, 6, 2)])
def test_ssim_equals_tensorflows(random, shape):
    real = random.random(shape, np.float32)
    other = (real + random.random(shape, np.float32)) / 2
    expected = tf.image.ssim(other, real, 1.0, filter_size=min(11, shape[1]))
    assert ssim(other, real) == pytest.approx(np.mean(expected), abs=1e-5)


def test_exact_images_smaller_than_the_window_get_finite_scores(random):
    images = random.random((3, 4, 6, 1), np.float32)
    assert ssim(images, images) == pytest.approx(1)
    assert squared_error.psnr(images, images) == pytest.approx(100)


def test_r2_equals_scikit_learns(random):
    real = random.normal(2, [1, 5, 0.1], (50, 3))
    noisy = real + random.normal(size=real.shape)
    expected = sklearn.metrics.r2_score(real, noisy, multioutput="variance_weighted")
    assert squared_error.r2(noisy, real) == pytest.approx(expected)


def test_label_map_scores_equal_scikit_learns(random):
    real, drawn = random.choice([0, 7, 255], 500), random.choice([0, 7, 9], 500)
    expected = sklearn.metrics.jaccard_score(real, drawn, labels=[0, 7, 255], average="macro")
    assert segmentation.mean_iou(drawn, real) == pytest.approx(expected)
    assert segmentation.pixel_accuracy(drawn, real) == sklearn.metrics.accuracy_score(real, drawn)


def test_distances_between_wide_rows_equal_scipys(random):
    first, second = random.normal(100, 1, (2, 4, 5000)).astype(np.float32)
    expected = scipy.spatial.distance.cdist(first, second, "sqeuclidean")
    np.testing.assert_allclose(squared_distances(first, second), expected)


def test_matching_by_hand():
    # Closer than the true match: by row 0, 1 and 2; by column 0, a tie and 2.
    distances = np.array([[1.0, 4, 5], [2, 4, 6], [3, 7, 9]])
    assert matching.foscttm(distances) == pytest.approx((0 + 1 + 2 + 0 + 0.5 + 2) / 6 / 2)
    assert matching.top1(distances) == pytest.approx(1 / 3)


def test_a_collapsed_model_matches_by_chance(random):
    partners = random.normal(size=(37, 101)).astype(np.float32)
    constant = np.tile(partners.mean(axis=0), (37, 1))
    for others in (partners, constant):
        distances = squared_distances(constant, others)
        assert matching.foscttm(distances) == pytest.approx(0.5)
        assert matching.top1(distances) == pytest.approx(1 / 37)


def test_mrr_by_hand_leaves_out_the_input_itself():
    similarities = np.array([[1.0, 0.2, 0.1, 0.5, 0.3], [0.9, 1.0, 0.8, 0.1, 0.7]])
    is_target = np.array([False, False, False, True, True])
    assert mrr(similarities, is_target, np.array([0, 1])) == pytest.approx((1 + 1 / 3) / 2)


def test_wasserstein_equals_the_best_assignment(random):
    first, second = random.normal(size=(2, 60, 3))
    costs = scipy.spatial.distance.cdist(first, second)
    assert wasserstein(first, second) == pytest.approx(
        costs[scipy.optimize.linear_sum_assignment(costs)].mean()
    )
    assert wasserstein(first, np.tile(first, (2, 1)) + np.array([3, 4, 0])) == pytest.approx(5)
    assert wasserstein(first[[0, 0, 0]], second) == pytest.approx(costs[0].mean())


def test_a_stray_point_is_not_a_mode():
    centres = np.array([[0.0, 0], [10, 0], [0, 10]])
    points = np.repeat([[0, 1.4], [10, 0], [0, 10], [0, 1.6]], [50, 39, 1, 10], axis=0)
    assert mode_coverage(points, centres, sigma=0.5) == (2, pytest.approx(0.9))


def test_relative_living_times_by_hand():
    times = geometry_score.relative_living_times(np.array([[1, 5], [3, np.inf]]), 10)
    assert times[:4] == pytest.approx([0.1, 0.7, 0.2, 0])


@pytest.mark.parametrize(("columns", "largest_scale"), [(2, 0.05), (2, 0.6), (3, 0.3), (2, 100)])
def test_the_witness_complex_equals_gudhis(random, columns, largest_scale):
    points = random.normal(size=(150, columns))
    distances = scipy.spatial.distance.cdist(points, points[:12])
    table = [sorted(enumerate(row), key=lambda entry: entry[1]) for row in distances]
    tree = gudhi.WitnessComplex(table).create_simplex_tree(largest_scale, 2)
    expected = {tuple(corners): scale for corners, scale in tree.get_simplices() if len(corners) > 1}
    found = {
        tuple(simplex): scale
        for corners, scales in edges_and_triangles(distances, largest_scale)
        for simplex, scale in zip(corners.T.tolist(), scales, strict=True)
    }
    assert found == pytest.approx(expected)


def test_geometry_score_counts_loops(random):
    def living_times(*offsets):
        angles = random.uniform(0, 2 * np.pi, 600)
        points = np.stack([np.cos(angles) + random.choice(offsets, 600), np.sin(angles)], axis=1)
        return geometry_score.mean_living_times(points, draws=10, seed=0)

    circle, shifted_circle, two_circles = living_times(0), living_times(5), living_times(0, 2.5)
    assert (circle.argmax(), two_circles.argmax()) == (1, 2)
    assert geometry_score.geometry_score(circle, shifted_circle) < 0.01
    assert geometry_score.geometry_score(circle, two_circles) > 1


@pytest.mark.parametrize(("match_on", "top1"), [("standardised_columns", 0.5), ("unit_rows", 1)])
def test_unit_rows_match_by_direction_alone(match_on, top1):
    kind = kind_of(vector_domain("cells", 2))
    partners, outputs = np.float32([[10, 0], [1, 1]]), np.float32([[1, 0], [1, 1]])
    assert kind.score_pairs(outputs, partners, EvaluateConfig(match_on=match_on))["top1"] == top1
