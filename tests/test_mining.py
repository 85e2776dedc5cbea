import numpy as np
import pytest
import scipy.stats

from mmi_tf.mining import mine_tuples
from tests.support import MemoryRecords, vector_domain

ROWS = 240


def clusters(seed):
    """Points in five clusters of unlike size and spacing, and their cluster."""
    labels = np.random.default_rng(seed).choice(5, ROWS, p=[0.35, 0.25, 0.2, 0.12, 0.08])
    centres = np.random.default_rng(100).normal(size=(5, 4)) * [6, 4, 3, 2]
    return centres[labels] + np.random.default_rng(seed).normal(size=(ROWS, 4)) * 0.5, labels


def embedded(points, width):
    return 3 * points @ scipy.stats.ortho_group.rvs(width, random_state=width)[: points.shape[1]] + 7


def mine(arrays, known=None):
    domains = [vector_domain(name, x.shape[1], counts={"train": len(x)}) for name, x in arrays.items()]
    records = MemoryRecords(domains, known, {name: x.astype(np.float32) for name, x in arrays.items()})
    return mine_tuples(records, records.tuples("train"))


def test_disjoint_views_are_matched_by_cluster_and_noise_is_left_out(capsys):
    views = [clusters(seed) for seed in range(3)]
    arrays = {
        name: embedded(points, 5 + n) for n, (name, (points, _)) in enumerate(zip("abc", views, strict=True))
    }
    tuples = mine({"noise": np.random.default_rng(0).normal(size=(ROWS, 4)), **arrays})
    assert (tuples[:, 0] == -1).all()
    whole = tuples[(tuples[:, 1:] >= 0).all(1), 1:]
    labels = np.stack([view[1][rows] for view, rows in zip(views, whole.T, strict=True)])
    assert len(whole) > 30
    assert (labels == labels[0]).mean() > 0.95
    assert "Mining a and b: " in capsys.readouterr().out


def test_shuffling_rows_changes_nothing():
    a, b = clusters(0)[0], embedded(clusters(1)[0], 6)
    order = np.random.default_rng(0).permutation(ROWS)
    before, after = mine({"a": a, "b": b}), mine({"a": a[order], "b": b[order[::-1]]})
    assert len(before)
    np.testing.assert_array_equal(before, np.stack([order[after[:, 0]], order[::-1][after[:, 1]]], axis=1))


def test_known_pairs_settle_a_symmetry():
    """A ring fits itself at every angle."""
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, ROWS)
    ring = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    turned = np.stack([np.cos(angles + 1), np.sin(angles + 1)], axis=1)
    tuples = mine({"a": ring, "b": turned}, known=[[row, row] for row in range(4)])
    assert np.mean(tuples[:, 0] == tuples[:, 1]) > 0.9


@pytest.mark.parametrize("other", [np.random.default_rng(1).uniform(size=(ROWS, 20)), np.ones((ROWS, 2))])
def test_unrelated_domains_give_nothing(other, capsys):
    assert mine({"a": clusters(0)[0], "b": other}).shape == (0, 2)
    assert "found nothing" in capsys.readouterr().out


@pytest.mark.parametrize("related", [True, False])
def test_known_pairs_grow_in_a_shapeless_cloud_only_if_they_hold(related):
    points, noise = np.random.default_rng(0).normal(size=(2, ROWS, 24))
    other = embedded(points + 0.2 * noise if related else noise, 30)
    tuples = mine({"a": points, "b": other}, known=[[row, row] for row in range(20)])
    assert np.sum(tuples[:, 0] == tuples[:, 1]) > 0.9 * ROWS if related else not len(tuples)
