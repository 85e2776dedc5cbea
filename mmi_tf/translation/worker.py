"""Translates one batch. The local loop and the Beam job both call this."""

import collections
import functools
import itertools
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from mmi_tf.translation import writing
from mmi_tf.translation.batches import Batch
from mmi_tf.translation.outcome import Outcome
from mmi_tf.translation.request import Request, picture_codec
from mmi_tf.translation.sentences import NearestSentences
from pipeline import files
from pipeline.codecs import RowCodec, codec_for
from pipeline.codecs.chunk import Chunk
from pipeline.codecs.picture_files import PictureFile
from pipeline.errors import UserError
from pipeline.manifest import Domain

if TYPE_CHECKING:
    from mmi_tf.inference import TrainedModel

MOST_WAITING_VALUES = 1 << 23
"""Decoded pictures wait for others of their size until they add up to this."""
MOST_UNTILED_PIXELS = 2_000_000
"""A model that trained on crops encodes a picture in one piece for `--to latent` and `--samples`."""

Group = tuple[list[int], list[np.ndarray]]
"""Some rows of a batch, and each source's array of them."""


class Worker:
    def __init__(self, request: Request, load_model: Callable[[], TrainedModel]) -> None:
        self._request = request
        # Loaded on first use, so that an unreadable table is reported without waiting for TensorFlow.
        self._model = functools.cache(load_model)

    def __call__(self, batch: Batch) -> Outcome:
        outcome = Outcome(failures=list(batch.failures), error=batch.error, is_last=batch.is_last)
        try:
            if batch.views:
                (self._to_files if self._request.file_extension else self._to_rows)(batch, outcome)
        except (UserError, OSError) as error:
            outcome.error = str(error)
        return outcome

    def _to_files(self, batch: Batch, outcome: Outcome) -> None:
        request = self._request
        paths = [batch.task.paths(request, name) for name in batch.names]
        wanted = [
            row
            for row, each in enumerate(paths)
            if not (request.skip_existing and all(map(files.is_file, each)))
        ]
        outcome.skipped = len(paths) - len(wanted)
        for rows, views in self._groups(batch, wanted, outcome.failures):
            outputs = self._translate(views, batch.names[rows[0]])
            places = [paths[row][sample] for sample in range(len(outputs)) for row in rows]
            writing.write_examples(request, places, itertools.chain.from_iterable(outputs))
            outcome.translated += len(rows)

    def _to_rows(self, batch: Batch, outcome: Outcome) -> None:
        done: list[int] = []
        pieces = []
        for rows, views in self._groups(batch, range(len(batch.names)), outcome.failures):
            done += rows
            pieces.append(self._translate(views, batch.names[rows[0]]))
        if not done:
            return
        outputs = np.concatenate(pieces, axis=1)[:, np.argsort(done)]
        outcome.translated, outcome.id_name = len(done), batch.id_name
        outcome.ids = None if batch.ids is None else [batch.ids[row] for row in sorted(done)]
        if self._request.records:
            outcome.sentences = list(map(self._nearest_sentences, outputs))
        else:
            outcome.rows = outputs

    def _groups(self, batch: Batch, rows: Sequence[int], failures: list[str]) -> Iterator[Group]:
        """The readable examples, those of one size together."""
        request = self._request
        views = [_embedded(view, source) for view, source in zip(batch.views, request.sources, strict=True)]
        if not any(map(picture_codec, request.sources)) and not (request.samples and request.file_extension):
            if rows:
                yield list(rows), [view[list(rows)] for view in views]
            return
        waiting: dict[tuple, dict[int, list[np.ndarray]]] = collections.defaultdict(dict)
        values = 0
        for row in rows:
            try:
                example = self._decoded([view[row] for view in views])
            except UserError as error:
                failures.append(str(error))
            else:
                waiting[tuple(view.shape for view in example)][row] = example
                values += sum(view.size for view in example)
            # Alone, a picture draws the same noise whatever else is in the folder.
            if values >= MOST_WAITING_VALUES or request.samples or row == rows[-1]:
                values = 0
                while waiting:
                    _, examples = waiting.popitem()
                    yield list(examples), [_stacked(each) for each in zip(*examples.values(), strict=True)]

    def _decoded(self, example: list) -> list[np.ndarray]:
        request, views = self._request, []
        for value, source in zip(example, request.sources, strict=True):
            if not (codec := picture_codec(source)):
                views.append(value)
                continue
            try:
                views.append(codec.decode(PictureFile(value).read(), source))
                self._check_size(views[-1], views[0], source)
            except UserError as error:
                raise UserError(f"{value}: {error}") from None
        return views

    def _check_size(self, picture: np.ndarray, first: np.ndarray, source: Domain) -> None:
        request = self._request
        if request.has_feature_map and picture.shape[:2] != first.shape[:2]:
            raise UserError("it differs in size from its partner")
        is_untiled = source.fit == "crop" and (request.samples or request.target is None)
        if is_untiled and picture.shape[0] * picture.shape[1] > MOST_UNTILED_PIXELS:
            raise UserError(
                f"it has more than {MOST_UNTILED_PIXELS // 10**6} megapixels, the most that --to latent and "
                "--samples take from a model that trained on crops"
            )

    def _translate(self, arrays: Sequence[np.ndarray], first_name: str) -> np.ndarray:
        """[samples, examples, ...]"""
        request, model = self._request, self._model()
        views = {source.name: array for source, array in zip(request.sources, arrays, strict=True)}
        if request.target is None:
            return np.mean([model.encode(x, name) for name, x in views.items()], axis=0)[None]
        if request.samples is None:
            return model.fuse(views, request.target.name)[None]
        seed = request.seed << 32 | zlib.crc32(first_name.encode(errors="replace"))
        return model.vary(views, request.target.name, request.samples, seed)

    @functools.cached_property
    def _nearest_sentences(self) -> NearestSentences:
        return NearestSentences(str(self._request.records), cast(Domain, self._request.target).name)


def _embedded(view: np.ndarray, source: Domain) -> np.ndarray:
    codec = codec_for(source.kind)
    if isinstance(codec, RowCodec) and view.dtype == object:
        return codec.vectors(Chunk(sentences=view.tolist()), source)
    return view


def _stacked(arrays: Sequence[np.ndarray]) -> np.ndarray:
    return arrays[0][None] if len(arrays) == 1 else np.stack(arrays)  # a large photo isn't copied
