"""This process's place among the machines that TF_CONFIG names."""

import json
import os
from typing import NamedTuple

from pipeline.errors import UserError


class Cluster(NamedTuple):
    workers: int
    is_chief: bool
    """Only the chief writes to the run folder."""

    @classmethod
    def from_environment(cls) -> Cluster:
        try:
            described = json.loads(os.environ.get("TF_CONFIG") or "{}")
            chiefs, workers = (len(described.get("cluster", {}).get(job, [])) for job in ("chief", "worker"))
            if chiefs + workers < 2:
                return cls(1, True)
            task = described["task"]
            return cls(
                chiefs + workers,
                task["type"] == ("chief" if chiefs else "worker") and int(task["index"]) == 0,
            )
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UserError(f"TF_CONFIG must be JSON with a 'cluster' and a 'task' ({error!r}).") from None
