"""Which inputs go to which outputs."""

import dataclasses
import os
from collections.abc import Sequence

from mmi_tf.translation.names import stems
from mmi_tf.translation.request import Request, picture_codec
from pipeline import files
from pipeline.codecs import codec_for, picture_files, row_files
from pipeline.errors import UserError
from pipeline.manifest import Domain


@dataclasses.dataclass(frozen=True)
class Task:
    inputs: tuple[str, ...]
    """For each source, a picture, a folder of pictures or a file of rows."""
    output: str
    output_is_folder: bool = False

    def paths(self, request: Request, name: str = "") -> list[str]:
        """Where the example `name`, or the whole table, goes: one path for each sample."""
        path = (
            files.join(self.output, f"{name}{request.file_extension}")
            if self.output_is_folder
            else self.output
        )
        if request.samples is None:
            return [path]
        stem, extension = os.path.splitext(path)
        return [f"{stem}.sample{number + 1}{extension}" for number in range(request.samples)]


def plan_tasks(request: Request, inputs: Sequence[str], output: str) -> list[Task]:
    """One task, or one for each file in a folder of tables."""
    paths = tuple(map(files.absolute, _one_for_each(request.sources, inputs)))
    names_a_folder = output.endswith(("/", os.sep)) or os.path.isdir(output) or not files.suffix(output)
    output = files.absolute(output)
    found = [
        codec_for(source.kind).list_inputs(path) for source, path in zip(request.sources, paths, strict=True)
    ]
    is_one_file = files.is_file(paths[0])
    for source, path in zip(request.sources, paths, strict=True):
        if len(paths) > 1 and not picture_codec(source) and not files.is_file(path):
            raise UserError(
                f"With several sources, the rows of {source.name} must be in one file, not in {path}."
            )

    if request.reads_pictures and not request.file_extension:
        return [Task(paths, _table(output, names_a_folder))]
    if request.reads_pictures and is_one_file and not names_a_folder:
        if files.suffix(output).replace(".tiff", ".tif") != request.file_extension:
            raise UserError(f"This output is a {request.file_extension} file. Give --output that ending.")
        return [Task(paths, output)]
    if is_one_file and not request.file_extension and not names_a_folder:
        return [Task(paths, _table(output))]

    has_file_ending = files.suffix(output) in picture_files.EXTENSIONS | row_files.EXTENSIONS
    if files.is_file(output) or (has_file_ending and not names_a_folder):
        raise UserError(f"This makes several files, so --output must be a folder, unlike {output}.")
    for path in paths:
        if f"{_resolved(output)}/".startswith(
            f"{_resolved(path)}/"
        ):  # the next command would read it as input
            raise UserError(f"The output would lie among the inputs in {path}. Choose a folder outside it.")
    if request.reads_pictures or (is_one_file and request.file_extension):
        return [Task(paths, output, output_is_folder=True)]
    names = [file.name for file in found[0]]
    return [
        Task((file.path, *paths[1:]), files.join(output, name), bool(request.file_extension))
        for file, name in zip(found[0], stems(names) if request.file_extension else names, strict=True)
    ]


def _resolved(path: str) -> str:
    return path if files.is_remote(path) else files.absolute(os.path.realpath(path))


def _table(output: str, names_a_folder: bool = False) -> str:
    if names_a_folder or files.suffix(output) not in row_files.EXTENSIONS:
        raise UserError(
            f"The output is a table. End --output in one of: {' '.join(sorted(row_files.EXTENSIONS))}."
        )
    return output


def _one_for_each(sources: Sequence[Domain], inputs: Sequence[str]) -> Sequence[str]:
    if len(sources) > 1 and len(inputs) == 1:
        inputs = _in_data_folder(sources, files.absolute(inputs[0])) or inputs[0].split(",")
    if len(inputs) != len(sources):
        names = ", ".join(source.name for source in sources)
        raise UserError(f"Give one --input, a file or a folder, for each source: {names}.")
    return inputs


def _in_data_folder(sources: Sequence[Domain], folder: str) -> list[str] | None:
    """A folder laid out as for training, with `<domain>/` or `<domain>.csv` for each source."""
    children = files.children(folder)
    paths = []
    for source in sources:
        extensions = codec_for(source.kind).extensions
        matches = [
            name
            for name, is_folder in children.items()
            if (name if is_folder else files.without_suffix(name)) == source.name
            and (is_folder or files.suffix(name) in extensions)
        ]
        if len(matches) != 1:
            return None
        paths.append(files.join(folder, matches[0]))
    return paths
