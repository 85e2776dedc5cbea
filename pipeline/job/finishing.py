"""Step 4: merges what the shards hold into the index, the summary and, last of all, the manifest."""

import io
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pipeline import files, record_format
from pipeline.codecs import codec_for
from pipeline.errors import UserError
from pipeline.job import summary
from pipeline.job.reading import SCRATCH_FOLDER
from pipeline.job.writing import ENTRY, Reject, Written
from pipeline.manifest import SPLITS, Domain, Manifest, Split
from pipeline.plan import Plan
from pipeline.statistics import Statistics


class _Merged(NamedTuple):
    domain: Domain
    entries: dict[Split, np.ndarray]
    columns: dict[str, np.ndarray]
    """The domain's part of the index."""
    rejects: list[Reject]


def finish(shards: Iterable[Written], plan: Plan, folder: str) -> None:
    ordered = sorted(shards, key=lambda written: written.shard)
    merged = [
        _merge(n, [each for each in ordered if each.domain == n], plan) for n in range(len(plan.domains))
    ]
    index = {name: column for each in merged for name, column in each.columns.items()}
    for split in SPLITS:
        hashes = [each.entries[split]["hash"] for each in merged]
        tuples = np.empty((0, len(merged)), np.int64) if plan.config.pairing == "none" else join(hashes)
        if plan.config.fit == "crop":
            _check_partner_sizes(tuples, merged, split)
        index[f"{split}-tuples"] = tuples
    manifest = Manifest(
        fingerprint=plan.fingerprint,
        domains=tuple(each.domain for each in merged),
        pairing=plan.config.pairing,
        tuple_counts={split: len(index[f"{split}-tuples"]) for split in SPLITS},
    )
    rejects = {each.domain.name: each.rejects for each in merged if each.rejects}
    arrays = io.BytesIO()
    np.savez(arrays, allow_pickle=False, **index)
    outputs = {
        record_format.INDEX_FILE: arrays.getvalue(),
        record_format.REJECTS_FILE: summary.reject_list(rejects).encode(),
        record_format.SUMMARY_FILE: summary.summarise(
            manifest, [m.entries for m in merged], rejects, plan
        ).encode(),
        record_format.MANIFEST_FILE: manifest.model_dump_json(indent=1).encode(),
    }
    files.remove_folder(files.join(folder, SCRATCH_FOLDER))
    for name, data in outputs.items():
        files.write_bytes(files.join(folder, name), data)


def join(hashes: Sequence[np.ndarray]) -> np.ndarray:
    """[T, domains] rows, or -1, for each hash that two or more domains have, in the hashes' order."""
    keys = np.unique(np.concatenate(hashes))
    rows = np.full((len(keys), len(hashes)), -1, np.int64)
    for domain, own in enumerate(hashes):
        rows[np.searchsorted(keys, own), domain] = np.arange(len(own))
    return rows[(rows >= 0).sum(axis=1) >= 2]


def _merge(number: int, shards: Sequence[Written], plan: Plan) -> _Merged:
    draft = plan.domains[number]
    everything = np.concatenate([np.empty(0, ENTRY), *(written.entries for written in shards)])
    shard_numbers = np.repeat([each.shard for each in shards], [len(each.entries) for each in shards])
    rejects = sorted(reject for written in shards for reject in written.rejects)
    total = len(everything) + len(rejects)
    if len(rejects) > plan.config.max_unreadable_fraction * total:
        raise UserError(
            f"{len(rejects):,} of the {total:,} pictures of {draft.name} are unreadable, more than "
            f"data.max_unreadable_fraction={plan.config.max_unreadable_fraction} allows. "
            f"The first is {rejects[0].path}: {rejects[0].reason}."
        )
    entries = {}
    index: dict[str, np.ndarray] = {}
    for code, split in enumerate(SPLITS):
        chosen = everything["split"] == code
        entries[split], in_shard = everything[chosen], shard_numbers[chosen]
        lengths = entries[split]["length"]
        starts = np.cumsum(lengths) - lengths
        starts -= starts[np.searchsorted(in_shard, in_shard)]
        columns = {
            "shards": in_shard,
            "starts": starts,
            "lengths": lengths,
            "labels": entries[split]["label"],
        }
        index |= {record_format.index_name(number, split, name): values for name, values in columns.items()}
    if not len(entries["train"]):
        raise UserError(f"Domain {draft.name} has too few usable examples: none is left to train on.")
    statistics, forms = Statistics(), {}
    for written in shards:
        statistics.add(written.statistics)
        forms.update(written.forms)
    fields = codec_for(draft.kind).describe(draft, forms, statistics)
    counts = {split: len(entries[split]) for split in SPLITS}
    return _Merged(
        Domain.model_validate({**dict(draft), **fields, "counts": counts}), entries, index, rejects
    )


def _check_partner_sizes(tuples: np.ndarray, merged: Sequence[_Merged], split: Split) -> None:
    # Row -1, a missing partner, picks the appended 0.
    sizes = np.stack(
        [
            np.append(each.entries[split]["size"], np.uint64(0))[rows]
            for each, rows in zip(merged, tuples.T, strict=True)
        ]
    )
    differs = (sizes > 0) & (sizes != sizes.max(axis=0, initial=0))
    if differs.any():
        name = merged[int(np.argmax(differs.any(axis=1)))].domain.name
        raise UserError(
            f"Pictures of {name} differ in size from their partners, so no crop can show the same part of "
            "both. Set data.fit=resize."
        )
