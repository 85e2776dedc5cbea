"""Reads the scores that a run stored."""

import json
from pathlib import Path
from typing import Any

from mmi_tf.evaluation.catalog import FORMAT_VERSION
from pipeline.errors import UserError, refuse_newer_format


def read_metrics(folder: str | Path) -> dict[str, Any]:
    path = Path(folder, "metrics.json")
    if not path.is_file():
        raise UserError(f"{folder} has no metrics.json. If it is a run, score it: mmi-tf evaluate {folder}")
    try:
        metrics = json.loads(path.read_bytes())
        refuse_newer_format(str(path), metrics["format_version"], FORMAT_VERSION)
    except ValueError, KeyError, TypeError:
        raise UserError(f"{path} is damaged. Score the run again: mmi-tf evaluate {folder}") from None
    return metrics
