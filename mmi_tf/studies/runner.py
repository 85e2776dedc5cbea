"""Trains and scores a study's runs in one process, which imports TensorFlow once. Nothing is exported."""

import gc
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from mmi_tf import chain, continuation, defaults
from mmi_tf.config import picked
from mmi_tf.run_folder import RunFolder
from mmi_tf.studies.jobs import Job
from mmi_tf.studies.outcome import Ending, read_outcome
from mmi_tf.training.divergence import Diverged
from pipeline.errors import UserError
from pipeline.records import Records

MOST_MEMORY = 1 / 3
"""TensorFlow keeps some memory from every run. Past this share of the machine's, a new process takes over."""


def run_jobs(jobs: Sequence[Job], after_each: Callable[[], object]) -> bool:
    """Whether it came to the end, and did not stop for want of memory.

    A fault in the data stops the study. One in a single run is reported once the others are done.
    """
    failures = []
    data = None
    for number, job in enumerate(jobs, 1):
        if job.config.data != data:
            data, records = job.config.data, chain.prepare_for_training(job.config)
        run = RunFolder(job.folder)
        if run.exists and run.state.manifest.fingerprint != records.manifest.fingerprint:
            raise UserError(f"{job.name} in {job.folder} was trained on other data. Choose another --output.")
        outcome = read_outcome(job)
        heading = f"[{number}/{len(jobs)}] {job.name} in {job.folder}"
        print(f"{heading}: {outcome.state}" if outcome.is_final else heading, flush=True)
        if outcome.is_final:
            continue
        try:
            _run(job, run, records)
        except UserError as error:
            print(f"{job.name} failed: {error}", file=sys.stderr, flush=True)
            failures.append(f"{job.name}: {error}")
        gc.collect()  # a model's graphs refer to each other
        after_each()
        # Only after progress, or new processes could follow each other for ever.
        if number < len(jobs) and _memory_share() > MOST_MEMORY and read_outcome(job).is_final:
            return False
    if failures:
        raise UserError(f"{len(failures)} of {len(jobs)} runs failed. The first was {failures[0]}")
    return True


def _memory_share() -> float:
    """0 where the system does not say."""
    pages = Path("/proc/self/statm")
    return int(pages.read_text().split()[1]) / os.sysconf("SC_PHYS_PAGES") if pages.exists() else 0.0


def _run(job: Job, run: RunFolder, records: Records) -> None:
    defaults.check_fit(job.config, records.manifest)
    with run.locked():
        if run.exists:
            continuation.update(run, job.config, records)
        try:
            chain.train(run, records, job.config)
        except Diverged as error:
            print(error, flush=True)
            Ending(diverged=True).save(job)
            return
        metrics = chain.evaluate(run, records, job.config.evaluate)
        steps, seconds = picked(run.config.train.steps), _training_seconds(run.logs)
        Ending(scored_with=job.config.evaluate, scores=metrics["mean"], steps=steps, seconds=seconds).save(
            job
        )


def _training_seconds(logs: Path) -> float:
    """From TensorBoard's clock, which starts with the first step and survives a kill."""
    from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

    sittings = [
        [event.wall_time for event in LegacyEventFileLoader(str(path)).Load()]
        for path in logs.glob("events.out.tfevents.*")
    ]
    return sum(times[-1] - times[0] for times in sittings if times)
