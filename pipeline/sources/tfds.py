"""One feature of a TensorFlow Datasets dataset."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pipeline import backend, files
from pipeline.codecs.picture_files import PictureFile
from pipeline.config import DomainConfig
from pipeline.errors import UserError
from pipeline.manifest import Split
from pipeline.record_format import NO_LABEL
from pipeline.sources.base import PREVIEW_SIZE, Item, Preview, Source, shard_count

_BATCH = 64


@dataclasses.dataclass(frozen=True)
class Tfds(Source):
    config: DomainConfig
    manual_dir: str | None
    prepared_dir: str = ""

    def __str__(self) -> str:
        feature = f", feature {self.config.feature}" if self.config.feature else ""
        return f"TFDS {self.config.dataset}, split {self.config.split}{feature}"

    def inputs(self) -> list[files.File]:
        if self.manual_dir is None:
            return []
        names = [name for name, is_folder in files.children(self.manual_dir).items() if not is_folder]
        return [file for name in names for file in files.walk(files.join(self.manual_dir, name))]

    def fetched(self, folder: str) -> Tfds:
        tfds = _import_tfds()
        try:
            builder = tfds.builder(self.config.dataset, data_dir=folder)
            options = tfds.download.DownloadConfig(manual_dir=self.manual_dir, try_download_gcs=False)
            builder.download_and_prepare(download_config=options)
        except Exception as error:  # TFDS has no common class for a wrong name, file or download.
            reason = " ".join(str(error).split("Available datasets")[0].split())[:400]
            raise UserError(f"TFDS can't prepare {self.config.dataset}: {reason}") from None
        return dataclasses.replace(self, prepared_dir=str(builder.data_dir))

    def splits(self) -> Sequence[Split]:
        return list(self._split_names(self._builder().info))

    def items(self, split: Split) -> Iterator[Item]:
        tfds, builder = _import_tfds(), self._builder()
        features = builder.info.features
        name, label_name = self._feature_name(builder.info), _label_name(builder.info)
        is_picture = isinstance(features[name], tfds.features.Image)
        dataset = builder.as_dataset(
            split=self._split_names(builder.info)[split],
            decoders={name: tfds.decode.SkipDecoding()} if is_picture else None,
            read_config=tfds.ReadConfig(interleave_cycle_length=1, try_autocache=False),
        ).map(lambda example: (example[name], example[label_name] if label_name else NO_LABEL))
        wanted = self._wanted_label(builder.info)
        batches = (zip(*batch, strict=True) for batch in dataset.batch(_BATCH).as_numpy_iterator())
        for number, (value, label) in enumerate(itertools.chain.from_iterable(batches)):
            if wanted in (None, label):
                yield Item(str(number), PictureFile(value) if is_picture else _row(value), int(label))

    def preview(self) -> Preview:
        info = self._builder().info
        contents = [item.content for item in itertools.islice(self.items("train"), PREVIEW_SIZE)]
        if not contents:
            raise UserError(f"{self} has no examples.")
        label_name = _label_name(info)
        fields = {"label_count": info.features[label_name].num_classes if label_name else 0}
        shards = shard_count(int(info.dataset_size))
        if isinstance(contents[0], PictureFile):
            return Preview(("image", "label_map"), contents, fields, shards=shards)
        return Preview(("text" if isinstance(contents[0], str) else "vector",), fields=fields, shards=shards)

    def _builder(self) -> Any:
        return _import_tfds().builder_from_directory(self.prepared_dir)

    def _split_names(self, info: Any) -> dict[Split, str]:
        train, test = self.config.split, self.config.test_split
        if test is None and "train" in train and train.replace("train", "test") in info.splits:
            test = train.replace("train", "test")
        names: dict[Split, str] = {"train": train, "test": test} if test else {"train": train}
        for name in names.values():
            if name.partition("[")[0] not in info.splits:
                raise UserError(f"TFDS {info.name} has no split '{name}', only {', '.join(info.splits)}.")
        return names

    def _feature_name(self, info: Any) -> str:
        name = self.config.feature or (info.supervised_keys[0] if info.supervised_keys else "image")
        if not isinstance(name, str) or name not in info.features:
            raise UserError(f"Set feature to one of TFDS {info.name}'s: {', '.join(info.features.keys())}.")
        feature = info.features[name]
        is_fixed_tensor = isinstance(feature, _import_tfds().features.Tensor) and None not in feature.shape
        if not is_fixed_tensor and not isinstance(feature, _import_tfds().features.Image):
            raise UserError(f"Feature {name} of TFDS {info.name} is not an image, a text or a fixed tensor.")
        return name

    def _wanted_label(self, info: Any) -> int | None:
        if self.config.label is None:
            return None
        label_name = _label_name(info)
        if label_name is None:
            raise UserError(f"TFDS {info.name} has no class labels to choose by.")
        try:
            return info.features[label_name].str2int(self.config.label)
        except KeyError, ValueError:
            names = ", ".join(info.features[label_name].names[:20])
            raise UserError(
                f"TFDS {info.name} has no class '{self.config.label}'. It has: {names}."
            ) from None


def _label_name(info: Any) -> str | None:
    class_label = _import_tfds().features.ClassLabel
    names = [name for name, feature in info.features.items() if isinstance(feature, class_label)]
    return "label" if "label" in names else next(iter(names), None)


def _row(value: Any) -> str | np.ndarray:
    if isinstance(value, bytes):
        return value.decode()
    row = np.asarray(value, np.float32).ravel()
    if not np.isfinite(row).all():
        raise UserError("The TFDS feature has values that are not finite numbers.")
    return row


def _import_tfds() -> Any:
    backend.start()
    import tensorflow_datasets as tfds

    # Otherwise TFDS may look for the dataset in its own bucket, asking a metadata server who we are.
    tfds.core.utils.gcs_utils._is_gcs_disabled = True
    return tfds
