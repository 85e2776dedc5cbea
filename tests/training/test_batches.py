import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from mmi_tf.training.batches import MINED_FINAL_TRUST, BatchReader, Pairing, Shuffler
from tests.support import MemoryRecords, image_domain, label_domain, random_examples, resolved, vector_domain

NONE = np.empty((0, 2), int)


def numbered_reader(known=NONE, mined=NONE, sizes=(12, 5)):
    """Each example's value is its row."""
    domains = [vector_domain(name, 1, counts={"train": size}) for name, size in zip("ab", sizes, strict=True)]
    arrays = {d.name: np.arange(d.counts["train"], dtype=np.float32)[:, None] for d in domains}
    records = MemoryRecords(domains, known, arrays)
    return BatchReader(
        records, Pairing(np.array(known), np.array(mined)), resolved(records, ["train.batch_size=4"]), 1
    )


def stream(reader, start, stop, context=None):
    batches = list(reader.dataset(start, stop, context or tf.distribute.InputContext()).as_numpy_iterator())
    return tf.nest.map_structure(lambda *steps: np.stack(steps), *batches)


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 20), st.integers(0, 100), st.integers(1, 50))
def test_a_shuffler_can_be_entered_anywhere(count, first, length):
    whole = Shuffler(count, 0).take(0, 200)
    np.testing.assert_array_equal(Shuffler(count, 0).take(first, length), whole[first : first + length])
    assert sorted(whole[count : 2 * count]) == list(range(count))


def test_each_domain_repeats_on_its_own():
    a, b = (rows.ravel() for rows in stream(numbered_reader(), 0, 15).singles)
    assert np.bincount(a.astype(int)).tolist() == [5] * 12
    assert np.bincount(b.astype(int)).tolist() == [12] * 5


def test_the_order_of_equal_domains_pairs_nothing():
    a, b = stream(numbered_reader(sizes=(100, 100)), 0, 100).singles
    assert np.mean(a == b) < 0.05


def test_a_resumed_stream_goes_on_where_it_was():
    reader = numbered_reader([[0, 1], [3, 2], [7, 4]], [[5, 0], [6, 3]])
    whole, rest = stream(reader, 0, 230), stream(reader, 197, 230)
    tf.nest.map_structure(lambda a, b: np.testing.assert_array_equal(a[197:], b), whole, rest)


def test_workers_read_their_own_shares_of_the_global_batch():
    reader = numbered_reader([[0, 1], [3, 2], [7, 4]])
    shares = [stream(reader, 3, 9, tf.distribute.InputContext(2, worker, 2)) for worker in (0, 1)]
    joined = tf.nest.map_structure(lambda *parts: np.concatenate(parts, 1), *shares)
    tf.nest.map_structure(np.testing.assert_array_equal, joined, stream(reader, 3, 9))


def test_few_tuples_still_fill_a_batch_and_mined_ones_fade():
    batch = stream(numbered_reader([[3, 2]], [[5, 0]]), 0, 100)
    tuples = np.concatenate(batch.tuples, -1)
    assert (tuples == [[3, 2], [5, 0], [3, 2], [5, 0]]).all()
    assert (batch.trust[:, ::2] == 1).all()
    assert batch.trust[0, 1] == 1
    assert batch.trust[-1, 1] == pytest.approx(MINED_FINAL_TRUST, abs=0.01)


def test_partners_get_the_same_crop_and_flip():
    domains = [image_domain(name, (32, 48, 1)) for name in "ab"]
    picture = random_examples(domains[0], 1).repeat(32, 0)
    records = MemoryRecords(domains, [[0, 0]], {"a": picture, "b": picture})
    config = resolved(records, ["model.backbone=resnet", "train.batch_size=4"])
    batch = stream(BatchReader(records, Pairing(np.array([[0, 0]]), NONE), config, 4), 0, 5)
    assert batch.tuples[0].shape == (5, 4, 28, 40, 1)
    np.testing.assert_array_equal(*batch.tuples)
    assert len(np.unique(batch.tuples[0].reshape(20, -1), axis=0)) > 10
    assert not np.array_equal(*batch.singles)


def test_zoomed_partners_stay_aligned_and_labels_are_not_blended():
    domains = [image_domain("a", (32, 48, 1)), label_domain("b", (32, 48))]
    squares = (np.indices((32, 48)) // 8).sum(0) % 2
    labels = (2 * squares).astype(np.uint8)[None, ..., None].repeat(32, 0)
    records = MemoryRecords(domains, [[0, 0]], {"a": 100 * labels, "b": labels})
    config = resolved(records, ["model.backbone=resnet", "train.batch_size=4", "train.zoom_pairs=true"])
    batch = stream(BatchReader(records, Pairing(np.array([[0, 0]]), NONE), config, 4), 0, 5)
    pictures, maps = batch.tuples
    assert set(np.unique(maps)) == set(np.unique(batch.singles[0]) // 100) == {0, 2}
    is_sharp = (pictures % 200 == 0).all((2, 3, 4))
    assert 0.2 < is_sharp.mean() < 0.8
    assert np.mean((pictures > 100) == (maps == 2)) > 0.99
    sides = {side for row in maps[:, :, 0].reshape(20, -1) for side in np.diff(np.flatnonzero(np.diff(row)))}
    assert min(sides) <= 8 < 10 <= max(sides)
