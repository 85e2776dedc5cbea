"""Checks, before anything is written, that no output takes the place of something of the user's."""

import os
from collections.abc import Iterator, Sequence

from mmi_tf.translation.batches import read_batches
from mmi_tf.translation.request import Request
from mmi_tf.translation.tasks import Task
from pipeline import files
from pipeline.codecs import codec_for
from pipeline.errors import UserError


def clear_outputs(tasks: Sequence[Task], request: Request, may_exist: bool) -> int | None:
    """Returns the number of examples, where they have a file each."""
    inputs = {
        _identity(file.path)
        for task in tasks
        for source, path in zip(request.sources, task.inputs, strict=True)
        for file in codec_for(source.kind).list_inputs(path)
    }
    count = 0
    for task in tasks:
        is_listed = task.output_is_folder and files.is_remote(task.output)  # one listing, not a call for each
        listed = {file.path for file in files.walk(task.output)} if is_listed else None
        for path in _outputs(task, request):
            count += 1
            if not (files.is_file(path) or os.path.lexists(path) if listed is None else path in listed):
                continue
            if _identity(path) in inputs:
                raise UserError(f"The output {path} is also an input. Choose another --output.")
            if not may_exist:
                raise UserError(
                    f"{path} already exists. Add --overwrite to replace such files, "
                    "or --skip-existing to keep them."
                )
    return count // (request.samples or 1) if request.file_extension else None


def _outputs(task: Task, request: Request) -> Iterator[str]:
    if not task.output_is_folder:
        yield from task.paths(request)
        return
    for batch in read_batches(task, request):
        for name in batch.names:
            yield from task.paths(request, name)


def _identity(path: str) -> object:
    """The same for every spelling of one file, through links or in another case."""
    if files.is_remote(path) or not os.path.exists(path):
        return path
    status = os.stat(path)
    return status.st_dev, status.st_ino
