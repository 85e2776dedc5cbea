"""Text files: a sentence on each line, or a table of numbers as `numpy.savetxt` and Excel write one."""

import itertools
import re
from collections.abc import Iterator

from pipeline.codecs.chunk import Chunk, Selection, rows_per_chunk
from pipeline.codecs.formats import delimited, roles


def read(path: str, selection: Selection) -> Iterator[Chunk]:
    if selection.text is False or (selection.text is None and _holds_numbers(path)):
        yield from delimited.read(path, selection)
        return
    with delimited.open_text(path) as file:
        sentences = filter(None, map(str.strip, file))
        while some := list(itertools.islice(sentences, rows_per_chunk(1))):
            yield Chunk(sentences=some)


class Writer(delimited.Writer):
    def write(self, chunk: Chunk) -> None:
        if chunk.sentences is None:
            super().write(chunk)
        else:
            self.file.write("".join(" ".join(line.splitlines()) + "\n" for line in chunk.sentences).encode())


def _holds_numbers(path: str) -> bool:
    cells = [cell for line in delimited.head_lines(path)[-10:] for cell in re.split(r"[\s,;]+", line.strip())]
    return 2 * sum(map(roles.is_number, cells)) > len(cells)
