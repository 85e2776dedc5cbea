import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.config import DataConfig
from pipeline.job.finishing import join
from pipeline.job.reading import Block, stable_hash
from pipeline.job.splitting import LEFT_OUT, TEST, TRAIN, VALIDATION, assign_splits
from pipeline.manifest import Domain
from pipeline.plan import Family, Plan

seeded = settings(derandomize=True, deadline=None)
key_sets = st.lists(st.sets(st.integers(1, 60)).map(lambda keys: sorted({0, *keys})), min_size=2, max_size=4)


def hashes(keys):
    return np.array([stable_hash(str(key)) for key in keys], np.uint64)


def splits_of(keys_by_domain, group_size=1, **keys):
    """For each domain, the split of each key."""
    count = len(keys_by_domain)
    domains = [
        Domain(name=str(n), kind="vector", shape=(1,), dtype="float32", counts={}) for n in range(count)
    ]
    plan = Plan(DataConfig(**keys), "", domains, [Family(None, ["train"], [n], 1) for n in range(count)], [])
    blocks = [
        Block(n, "train", 0, "", 0, 0, hashes(own), hashes(key // group_size for key in own))
        for n, own in enumerate(keys_by_domain)
    ]
    return [
        dict(zip(own, assigned.splits[:, 0].tolist(), strict=True))
        for own, (_, assigned) in zip(keys_by_domain, assign_splits(blocks, plan), strict=True)
    ]


@seeded
@given(key_sets, st.floats(0, 0.9), st.integers(1, 10))
def test_partners_and_groups_stay_together_and_every_domain_trains(keys, test_fraction, group_size):
    splits = splits_of(keys, group_size, pairing="id", group="donor", test_fraction=test_fraction)
    found = {(key // group_size, split) for own in splits for key, split in own.items()}
    assert len(found) == len(dict(found))
    assert all(TRAIN in own.values() for own in splits)


@seeded
@given(key_sets)
def test_the_join_equals_a_plain_one(keys):
    tuples = join([hashes(own) for own in keys])
    shared = sorted({key for own in keys for key in own if sum(key in other for other in keys) > 1})
    shared.sort(key=lambda key: stable_hash(str(key)))
    assert tuples.tolist() == [[own.index(key) if key in own else -1 for own in keys] for key in shared]


def test_shares_are_as_asked_and_stable_as_data_grows():
    [fewer, _], [more, _] = splits_of([range(5000)] * 2), splits_of([range(10_000)] * 2)
    np.testing.assert_allclose(np.bincount(list(more.values())) / 10_000, [0.85, 0.05, 0.1], atol=0.01)
    assert fewer.items() <= more.items()


def test_no_test_share_holds_nothing_out_unless_asked():
    assert set(splits_of([range(500)] * 2, test_fraction=0)[0].values()) == {TRAIN}
    asked = splits_of([range(500)] * 2, test_fraction=0, validation_fraction=0.1)
    assert set(asked[0].values()) == {TRAIN, VALIDATION}


@seeded
@given(st.integers(0, 1000))
def test_three_examples_give_a_test_split(first):
    assert {TRAIN, TEST} <= set(splits_of([range(first, first + 3)] * 2)[0].values())


def test_disjoint_domains_share_only_test_examples():
    splits = np.array(
        [list(own.values()) for own in splits_of([range(900)] * 3, pairing="row", disjoint=True)]
    )
    is_test = (splits == TEST).all(axis=0)
    assert 60 < is_test.sum() < 120
    assert ((splits[:, ~is_test] != LEFT_OUT).sum(axis=0) == 1).all()
    assert (splits == TRAIN).sum(axis=1).min() > 200


def test_a_limit_keeps_the_same_fair_sample_in_each_domain():
    one, other = splits_of([range(1000)] * 2, pairing="row", limit=100)
    kept = [key for key, split in one.items() if split != LEFT_OUT]
    assert one == other and len(kept) == 100 and 400 < np.mean(kept) < 600
