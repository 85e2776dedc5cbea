"""A study's runs: their names, configs and folders."""

import copy
import fnmatch
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mmi_tf.config import Config, load_config
from mmi_tf.studies.study import Study, Variants
from pipeline.errors import UserError
from pipeline.settings import assign, read_settings


class Job(NamedTuple):
    variants: Variants
    config: Config
    folder: Path

    @property
    def name(self) -> str:
        return "/".join([*self.variants, f"seed{self.config.train.seed}"])


def plan(study: Study, output: Path, data: str | None = None, overrides: Sequence[str] = ()) -> list[Job]:
    """Seed by seed, so that the first pass already fills every cell."""
    base = read_settings(study.config, None, ())
    budget: dict[str, Any] = {
        "train.steps": None,
        "train.max_minutes": study.minutes,
        "train.follow_clock": True,
    }
    jobs = []
    for seed in study.seeds:
        for variants in study.combinations():
            settings = copy.deepcopy(base)
            chosen = [axis[variant] for axis, variant in zip(study.axes.values(), variants, strict=True)]
            try:
                for changes in (budget, {"train.seed": seed}, study.set, *chosen):
                    for key, value in changes.items():
                        assign(settings, key, copy.deepcopy(value))
                config = load_config(settings, data, overrides)
            except UserError as error:
                raise UserError(f"In {'/'.join(variants)}: {error}") from None
            if (config.train.seed, config.train.max_minutes) != (seed, study.minutes):
                raise UserError(
                    "A study's seeds and minutes decide train.seed and train.max_minutes. "
                    "Use --only seed0 for one seed, and --minutes for another budget."
                )
            jobs.append(Job(variants, config, output / "runs" / _folder_name(config)))
    return jobs


def select(jobs: Sequence[Job], patterns: Sequence[str]) -> list[Job]:
    """Those with whole parts of their name that match any pattern. Without patterns, all."""

    def matches(job: Job, pattern: str) -> bool:
        return fnmatch.fnmatchcase(f"/{job.name}/", f"*/{pattern}/*")

    for pattern in patterns:
        if not any(matches(job, pattern) for job in jobs):
            raise UserError(f"--only {pattern} matches no run. They have names such as {jobs[0].name}.")
    return [job for job in jobs if not patterns or any(matches(job, pattern) for pattern in patterns)]


def _folder_name(config: Config) -> str:
    """From what decides training, so that studies share equal runs and changed settings never meet old ones.

    Defaults are left out, so that a key added in a later release renames nothing.
    """
    training = config.model_dump(
        mode="json", exclude_defaults=True, exclude={"evaluate": True, "gate": True, "data": {"root"}}
    )
    training.setdefault("data", {})  # whether or not there was a root
    digest = hashlib.sha256(json.dumps(sorted(training.items())).encode()).hexdigest()
    return f"{config.model.method}-{digest[:10]}"
