"""Run a study, such as one of the paper's experiments, and write its tables. The same command resumes."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from mmi_tf.studies.jobs import Job, plan, select
from mmi_tf.studies.outcome import read_outcome
from mmi_tf.studies.study import Study, load_study, shipped_studies
from pipeline.errors import exit_on_user_error
from pipeline.settings import add_set_argument, validate


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="mmi-tf reproduce", description=__doc__)
    parser.add_argument("study", metavar="STUDY", help=f"a YAML file, or: {', '.join(shipped_studies())}")
    parser.add_argument("--data", metavar="DIR", help="the root of the base config's data paths")
    parser.add_argument(
        "--output",
        metavar="DIR",
        type=Path,
        default=Path("runs/studies"),
        help="the folder for tables, figures and runs, which studies may share (default: runs/studies)",
    )
    parser.add_argument("--minutes", metavar="M", type=float, help="each run's budget, if not the study's")
    parser.add_argument(
        "--only",
        metavar="PATTERN",
        action="extend",
        nargs="+",
        default=[],
        help="make only the runs that match a pattern, such as cyclegan or '6/*/seed0'",
    )
    add_set_argument(parser, "override a config key in every run")
    parser.add_argument("--dry-run", action="store_true", help="check and list the runs; write nothing")
    words = list(sys.argv[1:] if argv is None else argv)
    arguments = parser.parse_args(words)
    with exit_on_user_error():
        study = load_study(arguments.study)
        if arguments.minutes is not None:
            study = validate(Study, study.model_dump() | {"minutes": arguments.minutes})
        jobs = plan(study, arguments.output, arguments.data, arguments.overrides)
        chosen = select(jobs, arguments.only)
        if arguments.dry_run:
            _show(chosen, study.minutes)
        else:
            page = arguments.output / f"{Path(arguments.study).stem}.md"
            _reproduce(study, jobs, chosen, page, arguments.overrides, words)


def _show(jobs: Sequence[Job], minutes: float) -> None:
    outcomes = {job.folder: read_outcome(job) for job in jobs}
    width = max(len(job.name) for job in jobs)
    for job in jobs:
        print(f"{job.name:{width}}  {outcomes[job.folder].state:8}  {job.folder}")
    left = sum(outcome.state == "missing" for outcome in outcomes.values())
    print(f"Runs to make: {left}. Their budgets add up to {left * minutes:g} min.")


def _reproduce(
    study: Study,
    jobs: Sequence[Job],
    chosen: Sequence[Job],
    page: Path,
    overrides: Sequence[str],
    words: list[str],
) -> None:
    from mmi_tf.studies.page import write_page
    from mmi_tf.studies.results import Results
    from mmi_tf.studies.runner import run_jobs

    def write() -> None:
        write_page(Results(study, jobs), page, overrides)

    if not run_jobs(chosen, after_each=write):
        print("Going on in a new process, to free memory.", flush=True)
        os.execv(sys.executable, [sys.executable, "-m", "mmi_tf.reproduce", *words])
    write()  # also where every run was there already
    print(f"Wrote {page}")


if __name__ == "__main__":
    main()
