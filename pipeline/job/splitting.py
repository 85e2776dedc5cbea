"""Step 2: joins the domains on hashed keys, checks the pairing, and gives every example its split."""

import collections
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pipeline.errors import UserError
from pipeline.job.reading import NO_GROUP, Block
from pipeline.manifest import SPLITS, Split
from pipeline.plan import Plan

TRAIN, VALIDATION, TEST = range(3)
LEFT_OUT = -1
_SPLIT_SALT, _DISJOINT_SALT = 0x9E3779B97F4A7C15, 0xD1B54A32D192ED03


class Assigned(NamedTuple):
    block: Block
    splits: np.ndarray
    """[items, the family's domains]: a position in SPLITS, or LEFT_OUT."""


class _Pool:
    """The examples of one source in one of the splits that it came in."""

    def __init__(self, blocks: Sequence[Block], plan: Plan) -> None:
        self.blocks = blocks
        self.family = plan.families[blocks[0].family]
        self.given_split = blocks[0].given_split
        self.name = plan.domains[self.family.domains[0]].name
        self.hashes = np.concatenate([block.hashes for block in blocks])
        self.groups = np.concatenate([block.groups for block in blocks])
        self.splits = np.full(len(self.hashes), SPLITS.index(self.given_split), np.int8)
        self.bounds = np.cumsum([0, *(len(block.hashes) for block in blocks)])

    def key_of_first(self, mask: np.ndarray) -> str:
        position = int(np.argmax(mask))
        number = int(np.searchsorted(self.bounds, position, "right")) - 1
        return self.blocks[number].load()[position - self.bounds[number]].key


def assign_splits(blocks: Iterable[Block], plan: Plan) -> Iterator[tuple[str, Assigned]]:
    """Each block with its items' splits, keyed by the shard that it belongs to."""
    ordered = sorted(blocks, key=lambda block: (block.family, block.given_split, block.path, block.start))
    pools = [_Pool(list(same), plan) for _, same in itertools.groupby(ordered, key=lambda block: block[:2])]
    config = plan.config
    if config.pairing == "id":
        _check_ids(pools)
    if config.pairing == "row":
        _check_row_counts(pools)
    if config.group:
        _complete_groups(pools, plan)
    for pool in pools:
        if config.limit and len(pool.hashes) > config.limit:
            pool.splits[np.argsort(pool.hashes, kind="stable")[config.limit :]] = LEFT_OUT
    _hold_out(pools, plan)
    for pool in pools:
        splits = np.repeat(pool.splits[:, None], len(pool.family.domains), axis=1)
        if config.disjoint:
            owners = (_uniform(pool.hashes, _DISJOINT_SALT) * len(plan.domains)).astype(int)
            splits[(splits != TEST) & (owners[:, None] != pool.family.domains)] = LEFT_OUT
        for block, part in zip(pool.blocks, np.split(splits, pool.bounds[1:-1]), strict=True):
            yield f"{block.family}-{block.shard}", Assigned(block, part)


def _by_given_split(pools: Sequence[_Pool]) -> dict[Split, list[_Pool]]:
    """Keys count within a split, since train/1.jpg and test/1.jpg are seldom the same picture."""
    found = collections.defaultdict(list)
    for pool in pools:
        found[pool.given_split].append(pool)
    return found


def _repeated(hashes: np.ndarray) -> np.ndarray:
    values, counts = np.unique(hashes, return_counts=True)
    return values[counts > 1]


def _check_ids(pools: Sequence[_Pool]) -> None:
    for pool in pools:
        if len(twice := _repeated(pool.hashes)):
            key = pool.key_of_first(np.isin(pool.hashes, twice))
            raise UserError(f"Domain {pool.name} has the duplicate id '{key}', so it can't be paired by id.")
    by_split = _by_given_split(pools)
    shared = {split: _repeated(np.concatenate([p.hashes for p in same])) for split, same in by_split.items()}
    training = by_split["train"]
    if not any(map(len, shared.values())) and all(len(pool.family.domains) == 1 for pool in training):
        examples = ", ".join(
            f"{pool.name} has '{pool.key_of_first(np.array([True]))}'" for pool in training[:3]
        )
        raise UserError(f"data.pairing is id, but the domains have no id in common: {examples}.")
    crossings = [
        (train, test, both)
        for train, test in itertools.product(training, by_split.get("test", []))
        if (both := np.isin(train.hashes, test.hashes)).any()
    ]
    # Where no source numbers its splits afresh, ids are global, and one in two splits is a leak.
    if crossings and all(train.name != test.name for train, test, _ in crossings):
        train, test, both = crossings[0]
        raise UserError(
            f"The id '{train.key_of_first(both)}' is training data in {train.name} and test data in "
            f"{test.name}. Put partners in the same split."
        )


def _check_row_counts(pools: Sequence[_Pool]) -> None:
    for split, same in _by_given_split(pools).items():
        if len({len(pool.hashes) for pool in same}) > 1:
            counts = ", ".join(f"{pool.name} has {len(pool.hashes):,}" for pool in same)
            raise UserError(f"data.pairing is row, but the numbers of {split} rows differ: {counts}.")


def _complete_groups(pools: Sequence[_Pool], plan: Plan) -> None:
    """Gives an example without a group its partner's, and refuses groups that can't be kept whole."""
    for same in _by_given_split(pools).values() if plan.config.pairing != "none" else ():
        hashes = np.concatenate([pool.hashes for pool in same])
        keys, positions = np.unique(hashes, return_inverse=True)
        group_of_key = np.full(len(keys), NO_GROUP, np.uint64)
        np.maximum.at(group_of_key, positions, np.concatenate([pool.groups for pool in same]))
        for pool in same:
            groups = group_of_key[np.searchsorted(keys, pool.hashes)]
            if (differs := (pool.groups != NO_GROUP) & (pool.groups != groups)).any():
                raise UserError(
                    f"'{pool.key_of_first(differs)}' of {pool.name} and its partner differ in data.group."
                )
            pool.groups = groups
    for pool in pools:
        if (missing := pool.groups == NO_GROUP).any():
            raise UserError(
                f"data.group '{plan.config.group}' is neither a column of {pool.name} nor a pattern "
                f"that matches its '{pool.key_of_first(missing)}'."
            )
    for one, other in itertools.combinations(pools, 2):
        if one.given_split != other.given_split and (both := np.isin(one.groups, other.groups)).any():
            raise UserError(
                f"The group of '{one.key_of_first(both)}' is in both the {one.given_split} data of "
                f"{one.name} and the {other.given_split} data of {other.name}. Keep each group in one split."
            )


def _hold_out(pools: Sequence[_Pool], plan: Plan) -> None:
    """Moves training examples to the splits that their source lacks, by a hash of their group or key."""
    config = plan.config
    training = _by_given_split(pools)["train"]
    draws = [_uniform(pool.groups if config.group else pool.hashes, _SPLIT_SALT) for pool in training]
    ranked = [np.unique(draw[pool.splits == TRAIN]) for pool, draw in zip(training, draws, strict=True)]
    # With few examples or groups, chance could leave a domain nothing to train on, or nothing to test on.
    always_train = [units[-1] for units in ranked]
    needs_test = [units[0] for units in ranked if len(units) >= 3 and config.test_fraction]
    for pool, draw in zip(training, draws, strict=True):
        given = {other.given_split for other in pools if config.pairing != "none" or other.name == pool.name}
        test_share = 0 if "test" in given else config.test_fraction
        validation_share = 0 if "validation" in given else config.validation_share
        movable = (pool.splits == TRAIN) & ~np.isin(draw, always_train)
        pool.splits[movable & (draw < test_share + validation_share)] = VALIDATION
        if test_share:
            pool.splits[movable & ((draw < test_share) | np.isin(draw, needs_test))] = TEST


def _uniform(hashes: np.ndarray, salt: int) -> np.ndarray:
    """A number in [0, 1) for each hash that is independent of the hashes' order (SplitMix64's mixing)."""
    mixed = hashes + np.uint64(salt)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return (mixed >> np.uint64(11)) / 2.0**53
