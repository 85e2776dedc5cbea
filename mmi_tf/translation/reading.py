"""Streams one source's examples. Pictures stay paths until a worker decodes them."""

import os
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np

from mmi_tf.translation.names import stems
from mmi_tf.translation.request import picture_codec
from pipeline.codecs import RowCodec, codec_for
from pipeline.manifest import Domain

MOST_FILES = 256
MOST_FILE_BYTES = 8 << 20
"""A part ends at either of these, which spreads large photos over workers and keeps the bar moving."""


class Part(NamedTuple):
    values: np.ndarray
    """Rows of numbers, or objects: sentences, or the paths of pictures."""
    ids: Sequence[str] | None
    id_name: str = "id"
    ids_name_partners: bool = True
    stems: Sequence[str] | None = None
    """Pictures' relative paths, spelled as on disk."""


def read_parts(domain: Domain, path: str) -> Iterator[Part]:
    return _pictures(domain, path) if picture_codec(domain) else _rows(domain, path)


def _rows(domain: Domain, path: str) -> Iterator[Part]:
    for chunk in cast(RowCodec, codec_for(domain.kind)).read(path, domain):
        values = chunk.rows if chunk.sentences is None else np.array(chunk.sentences, object)
        yield Part(values, chunk.ids, chunk.id_name, chunk.ids is not None and not chunk.ids_are_row_numbers)


def _pictures(domain: Domain, path: str) -> Iterator[Part]:
    found = codec_for(domain.kind).list_inputs(path)
    names = stems([file.name for file in found])
    is_folder = found[0].path != path
    start = size = 0
    for end, file in enumerate(found, 1):
        size += file.size
        if end == len(found) or end - start == MOST_FILES or size >= MOST_FILE_BYTES:
            paths = np.array([each.path for each in found[start:end]], object)
            yield Part(paths, list(map(_as_id, names[start:end])), "id", is_folder, names[start:end])
            start, size = end, 0


def _as_id(name: str) -> str:
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))
