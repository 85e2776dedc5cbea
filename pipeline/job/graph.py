"""The job's Beam graph. It is one chain, because Beam's Dask runner runs only the last of several sinks."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import apache_beam as beam

from pipeline.errors import UserError
from pipeline.job.finishing import finish
from pipeline.job.reading import read_split
from pipeline.job.splitting import assign_splits
from pipeline.job.writing import write_shard
from pipeline.plan import Plan

_PARTITIONS = 16
_MARKED_MESSAGE = re.compile(r"<mmi-tf ([0-9a-f]+)>")


class WriteRecords(beam.PTransform):
    """Reads the sources of `plan`, and writes their records, index and manifest to `folder`."""

    def __init__(self, plan: Plan, folder: str) -> None:
        super().__init__()
        self.plan = plan
        self.folder = folder

    def expand(self, pipeline: beam.Pipeline) -> beam.PCollection:
        plan, folder = self.plan, self.folder
        tasks = [(number, split) for number, family in enumerate(plan.families) for split in family.splits]
        return (
            pipeline
            | "ListSources" >> CreateInPartitions(tasks)
            | "Read" >> beam.ParDo(_Step(read_split, plan, folder))
            | "GatherKeys" >> _Gather()
            | "JoinAndSplit" >> beam.ParDo(_Step(assign_splits, plan))
            | "GroupByShard" >> beam.GroupByKey()
            | "DecodeAndWrite" >> beam.ParDo(_Step(write_shard, plan, folder))
            | "GatherStatistics" >> _Gather()
            | "WriteManifest" >> beam.ParDo(_Step(finish, plan, folder))
        )


class CreateInPartitions(beam.PTransform):
    """`Create`, with fillers: Dask keeps the first step's partitions, so one task would busy one worker."""

    def __init__(self, tasks: Iterable[Any]) -> None:
        super().__init__()
        self.tasks = list(tasks)

    def expand(self, pipeline: beam.Pipeline) -> beam.PCollection:
        # Without a type, Beam infers that None may remain, and the next step refuses it.
        padded = beam.Create([*self.tasks, *[None] * _PARTITIONS]).with_output_types(Any)
        return pipeline | padded | "DropFillers" >> beam.Filter(bool)


class _Gather(beam.PTransform):
    """Brings all elements to one worker, as one iterable."""

    def expand(self, elements: beam.PCollection) -> beam.PCollection:
        return elements | beam.WithKeys("all") | beam.GroupByKey() | beam.Values()


class _Step(beam.DoFn):
    def __init__(self, function: Callable[..., Iterable[Any] | None], *arguments: Any) -> None:
        self.function = function
        self.arguments = arguments

    def process(self, element: Any) -> Iterator[Any]:
        try:
            yield from self.function(element, *self.arguments) or ()
        except (UserError, OSError) as error:
            # Runners pass on only the text of a failure, each quoted and wrapped in its own way.
            message = str(error) if isinstance(error, UserError) else f"Preprocessing stopped: {error}."
            raise RuntimeError(f"{message} <mmi-tf {message.encode(errors='replace').hex()}>") from None


def user_message(failure: BaseException) -> str | None:
    """The message of the UserError that made a job fail, if one did."""
    match = _MARKED_MESSAGE.search(str(failure))
    return bytes.fromhex(match[1]).decode() if match else None
