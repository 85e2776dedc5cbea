import io
import zipfile
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import tensorflow_datasets as tfds
from PIL import Image

from pipeline.errors import UserError
from pipeline.settings import read_settings


def write_archive(path, pictures):
    with zipfile.ZipFile(path, "w") as archive:
        for name, pixels in pictures.items():
            buffer = io.BytesIO()
            Image.fromarray(pixels).save(buffer, "PNG" if name.endswith("png") else "JPEG")
            archive.writestr(name, buffer.getvalue())


def shipped(name):
    return read_settings(name, None, ["data.validation_fraction=0"])["data"]


def test_horse2zebra(root, run, monkeypatch):
    shades = {"trainA": 10, "testA": 60, "trainB": 160, "testB": 210}
    pictures = {
        f"horse2zebra/{split}/{number}.jpg": np.full((20, 20, 3), shade, np.uint8)
        for split, shade in shades.items()
        for number in range(3)
    }
    write_archive(root / "horse2zebra.zip", pictures)
    # A made-up archive can't pass TFDS's checksum, so it stands in for the download.
    manager = tfds.download.DownloadManager
    monkeypatch.setattr(
        manager, "download_and_extract", lambda self, _: self.extract(root / "horse2zebra.zip")
    )
    records = run(**shipped("horse2zebra"))
    assert records.read("horse", "test").shape == (3, 128, 128, 3)
    found = [records.read(name, split).mean() for name in ("horse", "zebra") for split in ("train", "test")]
    assert found == list(shades.values())
    assert records.labels("zebra", "train").tolist() == [1, 1, 1]

    shards = sorted(map(str, Path(records.path).glob("domain0-train-*")))
    examples = map(tf.train.Example.FromString, tf.data.TFRecordDataset(shards).as_numpy_iterator())
    keys = [example.features.feature["key"].bytes_list.value[0].decode() for example in examples]
    assert keys == records.keys("horse", "train")

    horses = {"source": "tfds", "dataset": "cycle_gan/horse2zebra", "split": "trainA", "label": "A"}
    assert sum(run(domains={"a": horses, "b": horses}).domain("a").counts.values()) == 6
    with pytest.raises(UserError, match="has no examples"):
        run(domains={"a": horses, "b": horses | {"label": "B"}})


def test_cityscapes(root, run):
    frames = {(split, f"ulm/ulm_00000{n}_000019"): n for split in ("train", "val", "test") for n in range(3)}
    for part, ending, shape in (("leftImg8bit", "", (8, 16, 3)), ("gtFine", "_labelIds", (8, 16))):
        pictures = {
            f"{part}/{split}/{frame}_{part}{ending}.png": np.full(shape, 7 + n, np.uint8)
            for (split, frame), n in frames.items()
        }
        write_archive(root / f"{part}_trainvaltest.zip", pictures)
    records = run(**shipped("cityscapes"))
    assert records.domain("label").class_values == (7, 8, 9)
    rows = records.tuples("test")
    assert rows.shape == (3, 3)
    photos, labels = records.read("photo", "test", rows[:, 0]), records.read("label", "test", rows[:, 1])
    np.testing.assert_array_equal(photos[..., :1], labels)
