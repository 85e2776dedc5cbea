"""Translation as a Beam job with RunInference.

Workers write pictures in place. They leave each batch's outcome in a scratch folder beside the output, and
the launcher streams those in order, which keeps a table row for row.
"""

import contextlib
import functools
import hashlib
import itertools
import posixpath
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import apache_beam as beam
from apache_beam.ml.inference.base import ModelHandler, PredictionResult, RunInference
from apache_beam.options.pipeline_options import StandardOptions, TestOptions

import mmi_tf
from mmi_tf.run_folder import RunFolder
from mmi_tf.serving.copying import copy_file
from mmi_tf.translation.batches import Batch, read_batches
from mmi_tf.translation.outcome import Outcome
from mmi_tf.translation.request import Request
from mmi_tf.translation.tasks import Task
from mmi_tf.translation.worker import Worker
from mmi_tf.translation.writing import write_file
from pipeline import files
from pipeline.errors import UserError
from pipeline.job.graph import CreateInPartitions
from pipeline.job.launch import make_options, run_to_end


class WorkerHandler(ModelHandler):
    def __init__(self, request: Request, staged_run: str) -> None:
        super().__init__(min_batch_size=1, max_batch_size=1)  # each element is a batch already
        self._request, self._staged_run = request, staged_run

    def load_model(self) -> Worker:
        with tempfile.TemporaryDirectory() as folder:
            _copy_model(self._staged_run, folder)
            model = mmi_tf.load(folder, self._request.precision)
        return Worker(self._request, lambda: model)

    def run_inference(
        self, batch: Sequence[Batch], model: Worker, inference_args: dict[str, Any] | None = None
    ) -> Iterable[PredictionResult]:
        return [PredictionResult(_outcome_name(each.task, each.number), model(each)) for each in batch]

    def get_num_bytes(self, batch: Sequence[Batch]) -> int:
        return sum(view.nbytes for each in batch for view in each.views)


class Translate(beam.PTransform):
    """One chain, because Beam's Dask runner runs only the last of several sinks."""

    def __init__(self, request: Request, tasks: Sequence[Task], scratch: str) -> None:
        super().__init__()
        self.request, self.tasks, self.scratch = request, tasks, scratch

    def expand(self, pipeline: beam.Pipeline) -> beam.PCollection:
        return (
            pipeline
            | "ListTasks" >> CreateInPartitions(self.tasks)
            | "ReadBatches" >> beam.FlatMap(read_batches, self.request)
            # Reshuffle would be shorter, but Dask's runner moves nothing for it.
            | "KeyBatches" >> beam.Map(lambda batch: (_outcome_name(batch.task, batch.number), batch))
            | "Spread" >> beam.GroupByKey()
            | "DropKeys" >> beam.FlatMap(lambda group: group[1])
            | "Translate" >> RunInference(WorkerHandler(self.request, self.scratch))
            | "WriteOutcomes" >> beam.Map(_write_outcome, self.scratch)
        )


@contextlib.contextmanager
def outcomes_from_beam(
    run: RunFolder, request: Request, tasks: Sequence[Task], output: str, beam_args: Sequence[str]
) -> Iterator[Callable[[Task], Iterator[Outcome]] | None]:
    """Runs the job and gives each task's outcomes, or None after Beam's own --dry_run."""
    scratch = files.join(posixpath.dirname(output), f".translating-{uuid.uuid4().hex[:12]}")
    options = make_options(beam_args, scratch)
    if "dataflow" in options.view_as(StandardOptions).runner.lower():
        for path in filter(None, [*tasks[0].inputs, request.records]):
            if not files.is_remote(path):
                raise UserError(f"Dataflow's workers can't read {path}. Copy it to a gs:// folder.")
    pipeline = beam.Pipeline(options=options)
    pipeline | Translate(request, tasks, scratch)
    if options.view_as(TestOptions).dry_run:
        pipeline.run()
        yield None
        return
    try:
        _copy_model(str(run.path), scratch)
        run_to_end(pipeline)
        yield functools.partial(_read_outcomes, scratch)
    finally:
        files.remove_folder(scratch)


def _copy_model(source: str, destination: str) -> None:
    """A run folder is local, and workers may not be."""
    layout = RunFolder("")
    for name in (layout.state_file.name, layout.weights_file.name, layout.prior_file.name):
        if files.is_file(path := files.join(source, name)):  # only a vector latent has a prior
            copy_file(path, files.join(destination, name))


def _outcome_name(task: Task, number: int) -> str:
    return f"{hashlib.sha256(ascii(task.output).encode()).hexdigest()[:16]}-{number}"


def _write_outcome(result: Any, scratch: str) -> None:
    write_file(files.join(scratch, result.example), result.inference.to_bytes())


def _read_outcomes(scratch: str, task: Task) -> Iterator[Outcome]:
    for number in itertools.count():
        try:
            outcome = Outcome.from_bytes(files.read_bytes(files.join(scratch, _outcome_name(task, number))))
        except FileNotFoundError:
            raise UserError(
                f"The job left no result for {task.inputs[0]}. Do its workers share this disk?"
            ) from None
        yield outcome
        if outcome.is_last:
            return
