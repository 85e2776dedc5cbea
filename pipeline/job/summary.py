"""What preprocessing found, in words."""

import csv
import io
from collections.abc import Sequence

import numpy as np

from pipeline.job.writing import Reject
from pipeline.manifest import SPLITS, Domain, Manifest, Split
from pipeline.plan import Plan
from pipeline.record_format import REJECTS_FILE

_REJECTS_SHOWN = 5


def summarise(
    manifest: Manifest,
    entries: Sequence[dict[Split, np.ndarray]],
    rejects: dict[str, list[Reject]],
    plan: Plan,
) -> str:
    width = max(len(domain.name) for domain in manifest.domains)
    lines = [
        f"{domain.name:<{width}}  {_form(domain)}: {_counts(domain.counts)}" for domain in manifest.domains
    ]
    if manifest.pairing != "none":
        lines.append(f"tuples paired by {manifest.pairing}: {_counts(manifest.tuple_counts)}")
    else:
        lines.append("no pairs" + _pairing_hint(entries, plan))
    lines += plan.notes
    for name, skipped in rejects.items():
        lines.append(f"{name}: skipped {len(skipped):,} unreadable, all listed in {REJECTS_FILE}")
        lines += [f"  {reject.path}: {reject.reason}" for reject in skipped[:_REJECTS_SHOWN]]
    training = np.concatenate([own["train"]["content"] for own in entries])
    for domain, own in zip(manifest.domains, entries, strict=True):
        for split in SPLITS[1:]:
            if copies := np.isin(own[split]["content"], training).sum():
                lines.append(
                    f"{domain.name}: {copies:,} of the {split} examples are identical to training examples"
                )
    return "\n".join(lines)


def reject_list(rejects: dict[str, list[Reject]]) -> str:
    text = io.StringIO()
    rows = [(name, *reject) for name, skipped in rejects.items() for reject in skipped]
    csv.writer(text, "excel-tab").writerows([("domain", "split", "file", "reason"), *rows])
    return text.getvalue()


def _form(domain: Domain) -> str:
    size = "x".join(map(str, domain.shape))
    classes = f", {len(domain.class_values)} classes" if domain.class_values else ""
    return f"{domain.kind.replace('_', ' ')} {size} {domain.dtype}{classes}"


def _counts(counts: dict[Split, int]) -> str:
    return ", ".join(f"{counts[split]:,} {split}" for split in SPLITS)


def _pairing_hint(entries: Sequence[dict[Split, np.ndarray]], plan: Plan) -> str:
    hashes = [np.unique(own["train"]["hash"]) for own in entries]
    _, counts = np.unique(np.concatenate(hashes), return_counts=True)
    if (counts > 1).sum() < min(map(len, hashes)) / 2:
        return ""
    if not plan.has_row_numbers:
        return ". The domains share names or ids: if those mark partners, set data.pairing=id"
    if (counts == len(hashes)).all():
        return (
            ". The domains have equally many rows: if row i of each is the same thing, set data.pairing=row"
        )
    return ""
