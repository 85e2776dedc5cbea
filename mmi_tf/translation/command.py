"""Runs a translation from its checks to its summary, here or on a Beam runner."""

import dataclasses
import functools
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence

from rich import progress
from rich.console import Console

import mmi_tf
from mmi_tf.run_folder import RunFolder
from mmi_tf.translation.batches import read_batches
from mmi_tf.translation.clearance import clear_outputs
from mmi_tf.translation.outcome import Outcome
from mmi_tf.translation.request import Request
from mmi_tf.translation.tasks import Task, plan_tasks
from mmi_tf.translation.worker import Worker
from mmi_tf.translation.writing import write_tables
from pipeline import files
from pipeline.errors import UserError


@dataclasses.dataclass
class Tally:
    translated: int = 0
    skipped: int = 0
    failed: int = 0

    def fail(self, message: str) -> None:
        self.failed += 1
        print(f"Not translated: {message}", file=sys.stderr)


def translate_files(
    run: RunFolder,
    request: Request,
    inputs: Sequence[str],
    output: str,
    overwrite: bool = False,
    beam_args: Sequence[str] = (),
) -> None:
    """Ends with a UserError if any input was left out, once all the others are written."""
    planned = plan_tasks(request, inputs, output)
    total = clear_outputs(planned, request, may_exist=overwrite or request.skip_existing)
    tasks = [task for task in planned if not _is_kept(task, request)]
    tally = Tally(skipped=len(planned) - len(tasks))
    if beam_args and tasks:
        from mmi_tf.translation.job import outcomes_from_beam

        with outcomes_from_beam(run, request, tasks, files.absolute(output), beam_args) as outcomes:
            if outcomes is None:
                print(f"Built the job that would write {output}.")
                return
            _collect(tasks, request, outcomes, tally, total)
    else:
        worker = Worker(request, functools.partial(mmi_tf.load, run.path, request.precision))
        _collect(tasks, request, lambda task: map(worker, read_batches(task, request)), tally, total)

    kept = f", and kept {tally.skipped:,} outputs that were there" * bool(tally.skipped)
    if tally.translated or kept:
        print(f"Translated {tally.translated:,} example{'s' * (tally.translated != 1)} into {output}{kept}.")
    if tally.failed:
        raise UserError(f"{tally.failed:,} of the inputs could not be translated; see above.")


def _is_kept(task: Task, request: Request) -> bool:
    """A table is kept or made as a whole."""
    return (
        request.skip_existing and not request.file_extension and all(map(files.is_file, task.paths(request)))
    )


def _collect(
    tasks: Sequence[Task],
    request: Request,
    outcomes: Callable[[Task], Iterable[Outcome]],
    tally: Tally,
    total: int | None,
) -> None:
    console = Console(stderr=True)
    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        line = bar.add_task("Translating", total=total)

        def counted(task: Task) -> Iterator[Outcome]:
            translated = 0
            for outcome in outcomes(task):
                for failure in outcome.failures:
                    tally.fail(failure)
                if outcome.error:
                    raise UserError(outcome.error)
                translated += outcome.translated
                tally.skipped += outcome.skipped
                bar.advance(line, outcome.translated + outcome.skipped + len(outcome.failures))
                yield outcome
            tally.translated += translated

        for task in tasks:
            try:
                write_tables(task, request, counted(task))
            except UserError as error:
                if len(tasks) == 1:
                    raise
                tally.fail(str(error))
