from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image

from mmi_tf.translation import worker
from mmi_tf.translation.names import stems
from pipeline import backend
from tests.translation.examples import files_in, read_picture, read_table, write_picture, write_table


def assert_close(actual, expected, levels=1):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(actual.astype(int), expected, atol=levels)


def test_a_folder_keeps_its_paths_sizes_and_clashing_names(command):
    translate = command("pictures")
    outputs = {"a.jpg": "a.jpg.tif", "a.png": "a.png.tif", "día 1/B.PNG": "día 1/B.tif", "c.png": "c.tif"}
    sizes = [(24, 24), (31, 17), (24, 24), (31, 17)]
    pictures = [
        write_picture(f"in/{name}", size, seed=n)
        for n, (name, size) in enumerate(zip(outputs, sizes, strict=True))
    ]
    for junk in (".DS_Store", "._a.jpg", "notes.txt"):
        Path("in", junk).write_text("not a picture")
    translate("photo", "stack", "in", "out")
    assert files_in("out") == sorted(outputs.values())
    for picture, name in zip(pictures, outputs.values(), strict=True):
        [expected] = translate.model.translate(picture[None], "photo", "stack")
        assert_close(tifffile.imread(f"out/{name}"), expected, levels=8)


def test_no_two_names_share_an_output():
    names = stems(["a.jpg", "A.png", "a.jpg.png", "b.png"])
    assert names == ["a.jpg", "A.png", "a.jpg-2", "b"]


def test_pictures_of_one_size_share_a_batch(command, monkeypatch):
    backend.start()
    from mmi_tf.inference import TrainedModel

    fuse, shapes = TrainedModel.fuse, []
    monkeypatch.setattr(
        TrainedModel,
        "fuse",
        lambda self, views, target: shapes.append(views["photo"].shape) or fuse(self, views, target),
    )
    for number in range(5):
        write_picture(f"in/{number}.png", (12 + number % 2, 12), 1)
    command("mixed")("photo", "a", "in", "out.csv")
    assert sorted(shapes) == [(2, 13, 12, 1), (3, 12, 12, 1)]
    assert list(read_table("out.csv").index) == list("01234")


def test_one_rotated_photo_becomes_an_upright_palette_map(command):
    translate, exif = command("pictures"), Image.Exif()
    exif[0x0112] = 6
    stored = write_picture("phone.jpg", (20, 30), exif=exif)
    translate("photo", "labels", "phone.jpg", "map.png")
    [expected] = translate.model.translate(np.rot90(stored, -1)[None], "photo", "labels")
    np.testing.assert_array_equal(read_picture("map.png"), expected)
    assert Image.open("map.png").getpalette()[9:12] == [255, 0, 0]
    assert ".png" in translate.refusal("photo", "labels", "phone.jpg", "map.jpg")


def test_a_bad_file_is_named_and_the_rest_are_written(command):
    write_picture("in/good.png", channels=1)
    Path("in/bad.png").write_bytes(Path("in/good.png").read_bytes()[:60])
    assert "in/bad.png: it is damaged" in command("crops").refusal("day", "night", "in", "out")
    assert files_in("out") == ["good.png"]


def test_existing_outputs_are_kept_unless_told(command):
    translate = command("mixed")
    write_table("rows.csv", ids=["one", "two"])
    Path("out").mkdir()
    Path("out/two.png").write_text("mine")
    assert "already exists" in translate.refusal("a", "photo", "rows.csv", "out")
    assert files_in("out") == ["two.png"]
    translate("a", "photo", "rows.csv", "out", "--skip-existing")
    assert (files_in("out"), Path("out/two.png").read_text()) == (["one.png", "two.png"], "mine")
    translate("a", "photo", "rows.csv", "out", "--overwrite")
    assert read_picture("out/two.png").shape == (12, 12, 1)


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("in", "in"),
        ("in", "in/out"),
        ("in", "link"),
        ("in/a.png", "in/a.png"),
        ("in/a.png", "link"),
        ("in", "."),
    ],
)
def test_an_input_is_never_overwritten(command, source, output):
    before = [write_picture(name, channels=1) for name in ("in/a.png", "in/in/a.png")]
    Path("link").symlink_to("in")
    assert "input" in command("crops").refusal("day", "night", source, output, "--overwrite")
    assert files_in("in") == ["a.png", "in/a.png"]
    np.testing.assert_array_equal(read_picture("in/a.png"), before[0])


def test_ids_name_pictures_but_cannot_leave_the_folder(command):
    translate = command("mixed")
    table = write_table("rows.csv", ids=["../up", "same", "Same", "/root"])
    translate("a", "photo", "rows.csv", "out")
    assert files_in(".") == ["out/Same-2.png", "out/_._up.png", "out/_root.png", "out/same.png", "rows.csv"]
    assert_close(read_picture("out/Same-2.png"), translate.model.translate(table, "a", "photo")[2])


def test_a_picture_fuses_with_the_row_of_its_name(command):
    translate = command("mixed")
    pictures = [write_picture(f"data/photo/{name}.png", (12, 12), 1, seed) for seed, name in enumerate("mn")]
    table = write_table("data/a.csv", ids=["n", "m"])
    translate("photo,a", "b", "data", "out.csv")
    expected = translate.model.fuse({"photo": pictures, "a": table.loc[["m", "n"]]}, "b")
    np.testing.assert_allclose(read_table("out.csv"), expected, atol=1e-5)
    pd.DataFrame(table).to_csv("plain.csv", index=False)
    assert "by name" in translate.refusal("photo,a", "b", "data/photo|plain.csv", "other.csv")


def test_partners_of_another_size_are_named(command):
    write_picture("photo/a.png")
    Path("labels").mkdir()
    Image.new("L", (30, 30)).save("labels/a.png")
    assert "differs in size" in command("pictures").refusal("photo,labels", "stack", "photo|labels", "out")


def test_feature_maps_are_one_array_each_up_to_a_limit(command, monkeypatch):
    translate = command("crops")
    monkeypatch.setattr(worker, "MOST_UNTILED_PIXELS", 1000)
    picture = write_picture("in/small.png", (28, 32), 1)
    write_picture("in/large.png", (40, 40), 1)
    assert "large.png: it has more than" in translate.refusal("day", "latent", "in", "out")
    np.testing.assert_allclose(
        np.load("out/small.npy"), translate.model.encode(picture[None], "day")[0], atol=1e-5
    )


def test_a_pictures_samples_differ_and_do_not_depend_on_its_neighbours(command):
    translate = command("crops")
    for seed, name in enumerate("ab"):
        write_picture(f"in/{name}.png", (26, 30), 1, seed)
    translate("day", "night", "in", "out", "--samples=2", "--seed=3")
    translate("day", "night", "in/b.png", "alone", "--samples=2", "--seed=3")
    first, second = (read_picture(f"out/b.sample{number}.png") for number in (1, 2))
    assert first.shape == (26, 30, 1)
    assert (first != second).any()
    np.testing.assert_array_equal(read_picture("alone/b.sample2.png"), second)
