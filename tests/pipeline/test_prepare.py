import numpy as np
import pytest
from PIL import Image
from scipy import sparse

from pipeline.config import DataConfig
from pipeline.errors import UserError
from pipeline.manifest import SPLITS
from pipeline.prepare import describe
from pipeline.preprocess import main
from pipeline.sources import mixtures
from pipeline.sources.discovery import discover


def table(ids, header="id,x,y"):
    return header + "\n" + "".join(f"k{key},{key}.5,7\n" for key in ids)


def test_digits_and_their_rotations(run):
    turned = {"derive_from": "upright", "rotate": 90}
    records = run(root=None, pairing="row", domains={"upright": {"source": "digits"}, "left": turned})
    assert sum(records.domain("left").counts.values()) == 5000
    rows = records.tuples("test")
    upright, left = (records.read(name, "test", rows[:, n]) for n, name in enumerate(["upright", "left"]))
    np.testing.assert_array_equal(left, np.rot90(upright, axes=(1, 2)))
    labels = records.labels("upright", "train")
    assert len(set(labels[:60])) == 10
    assert labels.tolist() == [int(key) // 500 for key in records.keys("upright", "train")]


def test_mixtures(run):
    records = run(root=None, domains={"a": {"source": "mixture"}, "b": {"source": "mixture", "index": 11}})
    domain = records.domain("b")
    assert (domain.counts["train"], domain.counts["test"]) == (2048, 1024)
    np.testing.assert_array_equal(domain.mixture_centres, mixtures.centres(11))
    assert not np.allclose(mixtures.centres(0), mixtures.centres(11))
    offsets = records.read("b", "train") - mixtures.centres(11)[records.labels("b", "train")]
    assert offsets.var() == pytest.approx(0.2, rel=0.1)


def test_pairing_by_id_over_any_subset_of_domains(put, run):
    for name, ids in {"a": range(60), "b": range(89, 29, -1), "c": range(80, 100)}.items():
        put(f"{name}.csv", table(ids))
    records = run(pairing="id")
    assert sum(records.manifest.tuple_counts.values()) == 40
    for split in SPLITS:
        keys = [records.keys(name, split) for name in "abc"]
        for rows in records.tuples(split):
            assert len({own[row] for own, row in zip(keys, rows, strict=True) if row >= 0}) == 1
    training = records.read("a", "train")
    assert training[:, 0].tolist() == [float(key[1:]) + 0.5 for key in records.keys("a", "train")]
    domain = records.domain("a")
    assert domain.columns == ("x", "y") and domain.std[1] == 0
    np.testing.assert_allclose([domain.mean, domain.std], [training.mean(0), training.std(0)], rtol=1e-5)
    everything, half = records.tuples("train"), records.tuples("train", 0.5)
    assert half.tolist() == everything[: round(len(everything) / 2)].tolist()
    assert len(records.tuples("test", 0)) == records.manifest.tuple_counts["test"] > 0


def test_equal_names_pair_nothing_unasked_and_copies_are_reported(put, run, capsys):
    for name in "ab":
        put(f"train/{name}.csv", table(range(20)))
        put(f"test/{name}.csv", "y,x,id\n7,3.5,t1\n7,99,t2\n")
    records = run(validation_fraction=0)
    assert records.manifest.tuple_counts["train"] == 0
    assert sorted(records.read("a", "test").tolist()) == [[3.5, 7], [99, 7]]
    output = capsys.readouterr().out
    assert "set data.pairing=id" in output and "a: 1 of the test examples are identical" in output


@pytest.mark.parametrize(
    "contents, keys, message",
    [
        ({"a.csv": table([1])}, {}, "at least two domains, and found only a"),
        ({"a.csv": table([1]), "b/notes.pdf": ""}, {}, "Domain b is empty"),
        ({"a.csv": table([1, 2, 2]), "b.csv": table([1])}, {"pairing": "id"}, "a has the duplicate id 'k2'"),
        ({"a.csv": table([1, 2]), "b.csv": table([1])}, {"pairing": "row"}, "a has 2, b has 1"),
        ({"a.csv": table([1]), "b.csv": table([2])}, {"pairing": "id"}, "no id in common"),
        ({"a.csv": ",x\n0,.5\n1,.7\n", "b.csv": table([2])}, {"pairing": "id"}, "only numbers its rows"),
        ({"a.csv": table([1]), "b.csv": table(range(200)) + "z,1,?\n"}, {}, "row 202, column 'y'"),
        ({"a.csv": table([1]), "b.csv": table([1])}, {"group": "donor"}, "neither a column"),
        ({"a.csv": table([1]), "b.csv": table([1])}, {"domains": ["a", "bb"]}, "Did you mean b"),
        ({"train.csv": table([1]), "test.csv": table([2])}, {}, "data.domain_column"),
        (
            {"train/a.csv": table([1, 2]), "train/b.csv": table([1]), "test/b.csv": table([2])},
            {"pairing": "id"},
            "'k2' is training data in a and test data in b",
        ),
    ],
)
def test_bad_data_gets_one_sentence_and_leaves_no_records(
    put, run, tmp_path, caplog, contents, keys, message
):
    for name, content in contents.items():
        put(name, content)
    with pytest.raises(UserError, match=message) as refusal:
        run(**keys)
    assert "\n" not in str(refusal.value) and not caplog.records
    assert not [path for path in tmp_path.glob("records/*") if path.is_dir()]


def test_a_group_column_keeps_donors_whole_in_the_partner_too(put, run):
    put("a.csv", "id,donor,x\n" + "".join(f"k{n},{n // 10},{n}.5\n" for n in range(50)))
    put("b.csv", table(range(50)))
    records = run(pairing="id", group="donor")
    assert records.domain("a").columns == ("x",)
    donors = [{int(key[1:]) // 10 for key in records.keys("b", split)} for split in SPLITS]
    assert sum(map(len, donors)) == 5 and donors[0] and donors[2]


def test_one_table_whose_column_names_the_domain(put, run):
    put("train.csv", "x,site\n1.5,north\n2.5,south\n3.5,north\n")
    put("test.csv", "x,site\n9.5,south\n")
    records = run(domain_column="site", validation_fraction=0)
    assert sorted(records.read("north", "train").ravel()) == [1.5, 3.5]
    assert records.read("south", "test").tolist() == [[9.5]]


def test_sparse_tables_stay_sparse(root, put, run, tmp_path):
    matrix = sparse.random_array((200, 5000), density=0.01, dtype=np.float32, rng=0).tocsr()
    sparse.save_npz(root / "wide.npz", matrix)
    put("narrow.npy", np.arange(200.0)[:, None])
    records = run(pairing="row")
    rows = records.tuples("train")
    wanted = matrix.toarray()[records.read("narrow", "train", rows[:, 0]).ravel().astype(int)]
    np.testing.assert_array_equal(records.read("wide", "train", rows[:, 1]), wanted)
    np.testing.assert_allclose(records.domain("wide").std, wanted.std(axis=0), atol=1e-6)
    assert sum(path.stat().st_size for path in tmp_path.rglob("*.tfrecord")) < wanted.nbytes / 10


@pytest.mark.parametrize(
    "folder", ["{d}", "{d}/train", "train/{d}", "train{d}"], ids=["plain", "inner", "outer", "cyclegan"]
)
def test_folder_layouts(root, put, noise, folder):
    for name in "AB":
        for split in {folder, folder.replace("train", "test")}:
            put(f"{split.format(d=name)}/1.png", noise(4, 4))
    for junk in (".DS_Store", ".ipynb_checkpoints/1.png", "README.txt"):
        put(junk, "junk")
    sources = discover(DataConfig(root=str(root))).sources
    splits = {"train", "test"} if "train" in folder else {"train"}
    assert {name: set(source.splits()) for name, source in sources.items()} == {"A": splits, "B": splits}


def test_an_untidy_folder_of_pictures(put, run, noise, capsys):
    for number in range(12):
        put(f"a/trip 1/cafe\u0301 {number}.JPG", noise(20 + number % 2, 30, 3))
        put(f"b/trip 1/caf\u00e9 {number}.png", noise(20, 30, 3) if number == 5 else noise(20, 30))
    for name in ("a/._x.jpg", "a/Thumbs.db", "a/broken.png", "a/clip.mov"):
        put(name, "not a picture")
    records = run(pairing="id", test_fraction=0)
    assert records.manifest.tuple_counts["train"] == 12
    pictures = records.read("b", "train")
    assert pictures.shape == (12, 20, 30, 3)
    np.testing.assert_allclose(records.domain("b").std, pictures.std(axis=(0, 1, 2)))
    output = capsys.readouterr().out
    assert "skipped 1 unreadable" in output and "broken.png: it is not" in output and "1 .mov" in output
    with pytest.raises(UserError, match="1 of the 13 pictures of a are unreadable"):
        run(max_unreadable_fraction=0.05)


def test_deep_images_label_maps_and_overrides(put, run, noise):
    for number in range(3):
        put(f"scan/{number}.png", noise(16, 16, top=4000, dtype=np.uint16))
        classes = Image.fromarray(np.repeat([[0, 2, 5, 2]], 16, 0).repeat(4, 1).astype(np.uint8))
        put(f"index/{number}.png", classes)
        classes.putpalette(range(18))
        put(f"painted/{number}.png", classes)
    records = run(image_size=(7, 7), test_fraction=0)
    index, painted, scan = records.manifest.domains
    assert (index.kind, index.class_values, index.palette) == ("label_map", (0, 2, 5), None)
    assert painted.palette == ((0, 1, 2), (6, 7, 8), (15, 16, 17))
    assert (scan.kind, scan.dtype) == ("image", "uint16")
    assert scan.value_range[1] == records.read("scan", "train").max()
    adjusted = run(domains={"scan": {"value_range": [0, 4095]}, "index": {"kind": "image"}}).manifest.domains
    assert [domain.kind for domain in adjusted] == ["image", "label_map", "image"]
    assert adjusted[2].value_range == (0, 4095)


def test_side_by_side_pictures_and_a_sketch(put, run, noise):
    square = np.pad(np.full((16, 16, 3), 200, np.uint8), [(8, 8), (8, 8), (0, 0)])
    other = noise(32, 32, 3)
    put("train/1.png", np.hstack([square, other]))
    records = run(side_by_side=["photo", "map"], domains={"sketch": {"derive_from": "photo", "edges": True}})
    assert records.tuples("train").tolist() == [[0, 0, 0]]
    np.testing.assert_array_equal(records.read("map", "train")[0], other)
    sketch = records.read("sketch", "train")[0, 16, :, 0]
    assert sketch[7:9].min() == 0 and sketch[:6].min() == sketch[11:21].min() == 255


def test_crops_keep_the_scale_and_match_between_partners(put, run, noise):
    picture = noise(20, 30, 3)
    put("a/1.png", picture)
    put("b/1.png", picture)
    records = run(pairing="id", fit="crop", image_size=(8, 8))
    crops = records.read("b", "train", np.array([0, 0]), np.array([[0, 0], [0.999, 0.999]]))
    np.testing.assert_array_equal(crops, [picture[:8, :8], picture[-8:, -8:]])
    np.testing.assert_array_equal(records.read("a", "train")[0], picture[6:14, 11:19])
    put("b/1.png", noise(40, 30, 3))
    with pytest.raises(UserError, match="differ in size from their partners"):
        run(pairing="id", fit="crop", image_size=(8, 8))


def test_a_dry_run_writes_nothing(root, put, tmp_path, monkeypatch):
    monkeypatch.setenv("MMI_TF_CACHE", str(tmp_path / "cache"))
    put("a.csv", table([1]))
    text = describe(
        DataConfig(root=str(root), domains={"a": {}, "b": {"source": "tfds", "dataset": "mnist"}})
    )
    assert "a.csv" in text and "TFDS mnist" in text and not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--set", "data.pairng=id"], "Did you mean data.pairing"),
        (["--set", "data.domains.a.rotate=90"], "rotate needs derive_from"),
        (["--runer=DaskRunner"], "Did you mean --runner"),
        (["--runner=DataflowRunner"], "Give a gs:// folder"),
    ],
)
def test_the_command_refuses_with_a_sentence(root, put, capsys, flags, message):
    put("a.csv", table([1]))
    put("b.csv", table([2]))
    with pytest.raises(SystemExit, match="2"):
        main(["--data", str(root), "--output", str(root.parent / "records"), *flags])
    assert message in capsys.readouterr().err
