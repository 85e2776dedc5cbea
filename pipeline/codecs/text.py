"""Sentences, which the model sees as their embeddings."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pipeline.codecs import row_files
from pipeline.codecs.base import RowCodec
from pipeline.codecs.chunk import Chunk, Selection
from pipeline.codecs.sentence_encoder import load_encoder
from pipeline.errors import UserError
from pipeline.manifest import Domain
from pipeline.sample import Sample


class TextCodec(RowCodec):
    def read(self, path: str, domain: Domain) -> Iterator[Chunk]:
        return row_files.read(path, Selection(text=True, usual_text_column=domain.text_column))

    def vectors(self, chunk: Chunk, domain: Domain) -> np.ndarray:
        return embed(chunk.sentences or [], domain)

    def load(self, contents: Sequence[Any], domains: Sequence[Domain]) -> list[list[Sample] | UserError]:
        return [[Sample(row, text)] for row, text in zip(embed(contents, domains[0]), contents, strict=True)]


def embed(sentences: Sequence[str], domain: Domain) -> np.ndarray:
    """float32 [N, width] of unit length, by the domain's encoder."""
    return load_encoder(str(domain.encoder)).embed(sentences)
