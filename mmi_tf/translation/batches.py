"""Cuts a task into numbered batches that any worker can translate."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from mmi_tf.translation.names import UniqueNames, file_name
from mmi_tf.translation.partners import Partners, keys_of
from mmi_tf.translation.reading import MOST_FILES, Part, read_parts
from mmi_tf.translation.request import Request, picture_codec
from mmi_tf.translation.tasks import Task
from pipeline import files
from pipeline.errors import UserError


@dataclasses.dataclass(frozen=True)
class Batch:
    task: Task
    number: int = 0
    views: Sequence[np.ndarray] = ()
    """For each source, its values of the same examples."""
    names: Sequence[str] = ()
    """For each example: the stem of its output file, where it gets one."""
    ids: Sequence[str] | None = None
    id_name: str = "id"
    failures: Sequence[str] = ()
    """Examples that were left out, with the reasons."""
    error: str | None = None
    """Why the task can't be finished."""
    is_last: bool = False


def read_batches(task: Task, request: Request) -> Iterator[Batch]:
    """Ends with an empty batch, which carries the error if there was one: on Beam nothing can catch it."""
    numbers = itertools.count()
    error = None
    try:
        for batch in _batches(task, request):
            yield dataclasses.replace(batch, number=next(numbers))
    except (UserError, OSError) as reason:
        error = str(reason)
    yield Batch(task, next(numbers), error=error, is_last=True)


def _batches(task: Task, request: Request) -> Iterator[Batch]:
    readers = [read_parts(source, path) for source, path in zip(request.sources, task.inputs, strict=True)]
    heads = [next(reader) for reader in readers]
    by_id = _matches_by_id(task, request, heads)
    leader, *rest = (itertools.chain([head], reader) for head, reader in zip(heads, readers, strict=True))
    others = [Partners(path, parts, by_id) for path, parts in zip(task.inputs[1:], rest, strict=True)]

    def unmatched(key: str, path: str) -> str:
        if not by_id:
            raise UserError(
                f"With no ids, sources are matched row for row, but {path} has fewer rows than the rest."
            )
        return f"{key}: it has no partner in {path}"

    unique, start = UniqueNames(), 0
    for part in leader:
        names = part.stems or part.ids or keys_of(part, start, by_id=False)
        if request.file_extension and not part.stems:
            names = [unique.take(file_name(name)) for name in names]
        keys = keys_of(part, start, by_id) if others else []
        start += len(part.values)
        partners = [[other.take(key) for key in keys] for other in others]
        missing = {
            row: unmatched(keys[row], other.path)
            for other, values in zip(others, partners, strict=True)
            for row, value in enumerate(values)
            if value is None
        }
        if missing:
            yield Batch(task, failures=list(missing.values()))
        whole = [row for row in range(len(names)) if row not in missing]
        step = MOST_FILES if request.file_extension else len(names)
        for rows in (whole[at : at + step] for at in range(0, len(whole), step)):
            views = [
                np.array([values[row] for row in rows], head.values.dtype)
                for values, head in zip(partners, heads[1:], strict=True)
            ]
            ids = None if part.ids is None else [part.ids[row] for row in rows]
            yield Batch(task, 0, [part.values[rows], *views], [names[row] for row in rows], ids, part.id_name)
    if extra := dict.fromkeys(unmatched(key, task.inputs[0]) for other in others for key in other.untaken()):
        yield Batch(task, failures=list(extra))


def _matches_by_id(task: Task, request: Request, heads: Sequence[Part]) -> bool:
    if all(head.ids_name_partners for head in heads):
        return True
    for source, path in zip(request.sources, task.inputs, strict=True):
        if len(heads) > 1 and picture_codec(source) and not files.is_file(path):
            raise UserError(
                f"The pictures in {path} find their partners by name, so each other source must be a folder, "
                "or a table whose ids are those names."
            )
    return False
