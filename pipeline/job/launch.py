"""Runs the job on the runner that Beam's flags name, or on this machine's cores."""

import contextlib
import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import apache_beam as beam
from apache_beam.options import pipeline_options
from threadpoolctl import threadpool_limits

from pipeline import files
from pipeline.errors import UserError, import_extra
from pipeline.job.graph import WriteRecords, user_message
from pipeline.plan import Plan
from pipeline.settings import nearest

_SETUP_FILE = Path(__file__).parents[2] / "setup.py"
_MAX_LOCAL_THREADS = 8
_DASK_PARTITION_FLAGS = ("--dask_npartitions", "--dask_partition_size")
_RUNNERS = {
    "direct": "FnApiRunner",  # DirectRunner would first try to download Prism.
    "dask": "apache_beam.runners.dask.dask_runner.DaskRunner",  # Beam knows it by this name only.
}


def run_job(plan: Plan, folder: str, beam_args: Sequence[str]) -> None:
    options = make_options(beam_args, folder)
    try:
        # The shards fill the cores already, and BLAS threads on top of them slow it all several times.
        with _quiet_beam(), threadpool_limits(1, "blas"):
            pipeline = beam.Pipeline(options=options)
            pipeline | WriteRecords(plan, folder)
            run_to_end(pipeline)
    except Exception as failure:
        if message := user_message(failure):
            raise UserError(message) from None
        raise


def run_to_end(pipeline: beam.Pipeline) -> None:
    result = pipeline.run()
    # The Dask runner leaves its client open, to fail noisily once the cluster is gone.
    with getattr(result, "client", contextlib.nullcontext()):
        result.wait_until_finish()


def make_options(beam_args: Sequence[str], folder: str) -> pipeline_options.PipelineOptions:
    options = pipeline_options.PipelineOptions(list(beam_args))
    standard = options.view_as(pipeline_options.StandardOptions)
    runner = standard.runner or "DirectRunner"
    standard.runner = _RUNNERS.get(runner.lower().removesuffix("runner"), runner)
    if "dask" in standard.runner:
        import_extra("distributed", "dask")
    _refuse_unknown_flags(options, standard.runner)
    if not any(flag.startswith("--direct_num_workers") for flag in beam_args):
        threads = min(os.cpu_count() or 1, _MAX_LOCAL_THREADS)
        options.view_as(pipeline_options.DirectOptions).direct_num_workers = threads
    if "dask" in standard.runner and not any(flag.startswith(_DASK_PARTITION_FLAGS) for flag in beam_args):
        return make_options([*beam_args, "--dask_partition_size=1"], folder)
    setup = options.view_as(pipeline_options.SetupOptions)
    setup.save_main_session = False  # Workers need nothing from __main__.
    if "dataflow" in standard.runner.lower():
        if not files.is_remote(folder):
            raise UserError(
                "Dataflow's workers can't write to this machine. Give a gs:// folder as --output."
            )
        if setup.setup_file or _SETUP_FILE.is_file():
            setup.setup_file = os.path.abspath(setup.setup_file or _SETUP_FILE)
        elif (
            not setup.extra_packages
            and not options.view_as(pipeline_options.WorkerOptions).sdk_container_image
        ):
            raise UserError(
                "Dataflow's workers need the code. Pass --setup_file with mmi-tf's setup.py, "
                "--extra_package with its wheel, or an --sdk_container_image that has it."
            )
    return options


def _refuse_unknown_flags(options: pipeline_options.PipelineOptions, runner: str) -> None:
    """Beam would drop a misspelt flag and run with the default."""
    try:
        beam.runners.create_runner(runner)  # A runner's own flags exist once it is imported.
    except (ValueError, ImportError) as error:
        raise UserError(f"Beam can't use the runner {runner}: {error}") from None
    known = pipeline_options.PipelineOptions([]).get_all_options()
    for flag in sorted(options.get_all_options(retain_unknown_options=True).keys() - known.keys()):
        raise UserError(f"Unknown flag --{flag}. Did you mean --{nearest(flag, [*known, 'output'])}?")


@contextlib.contextmanager
def _quiet_beam() -> Iterator[None]:
    """Beam logs a traceback for each failure that it then raises, and doubts that threads help."""
    loggers = [
        logging.getLogger(f"apache_beam.runners.{name}") for name in ("common", "worker", "portability")
    ]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
