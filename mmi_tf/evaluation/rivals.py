"""The outputs of the simple methods that a model should beat."""

import functools
from collections.abc import Iterator

import numpy as np

from mmi_tf.evaluation.kinds.base import Context, Kind
from mmi_tf.evaluation.regression import FEWEST_PAIRS, MOST_KERNEL_PAIRS, Regressions


class Rivals:
    """Outputs are in the target's scoring units, one for each scored example of the source."""

    def __init__(self, context: Context, kinds: dict[str, Kind]) -> None:
        self._sample, self._data, self._kinds = context.sample, context.rival_data, kinds
        self._typical = functools.cache(self._summarise)
        self._latest: dict[tuple[object, ...], Regressions] = {}

    def outputs(self, source: Kind, target: Kind) -> Iterator[tuple[str, np.ndarray]]:
        """One rival at a time, to bound memory."""
        inputs = self._sample.examples[source.domain.name]
        if (copies := target.copies(inputs, source)) is not None:
            yield "copy", copies
        del copies
        yield from target.unpaired_rivals(source.domain, source.scale(inputs), self._typical).items()
        if not self.describe(source, target):
            return
        regressions = self._regressions(source, target)
        rows = self._data.pair_rows(source.domain, target.domain)
        partners = target.flatten(
            target.scale(self._data.read(target.domain, {split: rows[split][:, 1] for split in rows}))
        )
        for name in target.learned_rivals:
            predict = getattr(regressions, name)
            yield name, target.nearest_valid(predict(partners).reshape(-1, *target.domain.shape))

    def describe(self, source: Kind, target: Kind) -> dict[str, int]:
        """The numbers of pairs behind the rivals that learn; empty if there is no such rival."""
        used = sum(map(len, self._data.pair_rows(source.domain, target.domain).values()))
        if used < FEWEST_PAIRS or not target.learned_rivals:
            return {}
        counts = {"allowed_pairs": self._data.pair_count(source.domain, target.domain), "rival_pairs": used}
        if "kernel_ridge" in target.learned_rivals:
            counts["kernel_ridge_pairs"] = min(used, MOST_KERNEL_PAIRS)
        return counts

    def _regressions(self, source: Kind, target: Kind) -> Regressions:
        """Targets that pair with the same source rows, as all do in whole tuples, share the costly part."""
        pairs = self._data.pair_rows(source.domain, target.domain)
        rows = {split: pairs[split][:, 0] for split in pairs}
        key = (source.domain.name, *(each.tobytes() for each in rows.values()))
        if key not in self._latest:
            self._latest.clear()
            paired = source.flatten(source.scale(self._data.read(source.domain, rows)))
            queries = source.flatten(source.scale(self._sample.examples[source.domain.name]))
            self._latest[key] = Regressions(paired, queries)
        return self._latest[key]

    def _summarise(self, name: str) -> np.ndarray:
        kind = self._kinds[name]
        return kind.summarise(kind.scale(self._data.examples(kind.domain)))
