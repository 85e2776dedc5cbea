import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mmi_tf
from mmi_tf.translation.partners import Partners
from mmi_tf.translation.reading import Part
from pipeline.codecs import sentence_encoder
from pipeline.config import DataConfig
from pipeline.prepare import prepare
from tests.support import make_run
from tests.translation.conftest import Command
from tests.translation.examples import files_in, read_table, write_table

MANY_IDS = [f"r{number}" for number in range(5000)]


def test_a_table_keeps_its_ids_and_its_columns_are_matched_by_name(command):
    translate = command("tables")
    table = write_table("in.csv", "zxy", ids=["007", *MANY_IDS])
    translate("a", "b", "in.csv", "out.csv")
    result = read_table("out.csv")
    assert (list(result.index), list(result.columns)) == (list(table.index), ["p", "q"])
    np.testing.assert_allclose(result, translate.model.translate(table[list("xyz")], "a", "b"), atol=1e-5)


def test_a_folder_keeps_each_files_format_and_survives_a_bad_one(command):
    translate = command("tables")
    table = write_table("in/good.csv")
    np.save("in/array.npy", table.to_numpy())
    Path("in/bad.csv").write_text("x,y,z\n1,2,3\n4,,6\n")
    assert "bad.csv, row 3" in translate.refusal("a", "b", "in", "out")
    assert files_in("out") == ["array.npy", "good.csv"]
    np.testing.assert_allclose(np.load("out/array.npy"), read_table("out/good.csv"), atol=1e-6)


def test_a_late_bad_cell_leaves_the_earlier_output_whole(command):
    translate = command("tables")
    write_table("in.csv", ids=MANY_IDS)
    with open("in.csv", "a") as file:
        file.write("last,1,oops,3\n")
    Path("out.csv").write_text("earlier")
    assert "already exists" in translate.refusal("a", "b", "in.csv", "out.csv")
    assert "'oops' is not a number" in translate.refusal("a", "b", "in.csv", "out.csv", "--overwrite")
    assert (files_in("."), Path("out.csv").read_text()) == (["in.csv", "out.csv"], "earlier")


def test_names_and_ids_stay_text_in_a_spreadsheet(command):
    write_table("in.csv", ids=["=1+1", "b"])
    command("tables")("a", "c", "in.csv", "out.csv")
    header, first, _ = Path("out.csv").read_text().splitlines()
    assert (header, first.split(",")[0]) == ("id,u,'=v", "'=1+1")


def test_sources_are_joined_by_id_and_the_unmatched_are_named(command):
    translate = command("tables")
    a, b = write_table("a.csv", ids=["k", "l", "m"]), write_table("b.csv", "pq", ["m", "n", "k"], seed=1)
    errors = translate.refusal("a,b", "c", "a.csv,b.csv", "out.csv")
    assert "l: it has no partner" in errors
    assert "n: it has no partner" in errors
    expected = translate.model.fuse({"a": a.loc[["k", "m"]], "b": b.loc[["k", "m"]]}, "c")
    np.testing.assert_allclose(read_table("out.csv").loc[["k", "m"]], expected, atol=1e-5)


def test_sources_without_ids_are_joined_row_for_row(command):
    translate = command("tables")
    a, b = np.random.default_rng(0).normal(size=(4, 3)), np.random.default_rng(1).normal(size=(4, 2))
    for name, rows in {"a": a, "b": b, "short": b[:3], "long": np.tile(b, (2, 1))}.items():
        np.save(name, rows)
    translate("a,b", "latent", "a.npy|b.npy", "z.csv")
    expected = (translate.model.encode(a, "a") + translate.model.encode(b, "b")) / 2
    np.testing.assert_allclose(pd.read_csv("z.csv")[[f"z{n}" for n in range(6)]], expected, atol=1e-5)
    assert "short.npy has fewer rows" in translate.refusal("a,b", "c", "a.npy|short.npy", "out.npy")
    assert "a.npy has fewer rows" in translate.refusal("a,b", "c", "a.npy|long.npy", "out.npy")
    assert not Path("out.npy").exists()


def test_partners_in_order_are_not_read_ahead():
    parts = iter([Part(np.array([[number]]), [str(number)]) for number in range(3)])
    assert Partners("b.csv", parts, by_id=True).take("0") == [0]
    assert len(list(parts)) == 2


def test_samples_follow_their_seed(command):
    translate = command("tables")
    write_table("in.csv")
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        translate("a", "b", "in.csv", f"{name}.csv", "--samples=2", f"--seed={seed}")
    first = read_table("first.sample1.csv")
    assert first.equals(read_table("again.sample1.csv"))
    assert not first.equals(read_table("first.sample2.csv"))
    assert not first.equals(read_table("other.sample1.csv"))


@pytest.mark.parametrize(
    ("run", "arguments", "message"),
    [
        ("tables", ("aa", "b", "in.csv", "out.csv"), "Did you mean 'a'"),
        ("tables", ("a,a", "b", "in.csv|in.csv", "out.csv"), "twice"),
        ("tables", ("a,b", "c", "in.csv", "out.csv"), "for each source"),
        ("tables", ("a", "b", "none.csv", "out.csv"), "missing"),
        ("tables", ("b", "a", "in.csv", "out.csv"), "in.csv"),
        ("tables", ("a", "b", "in.csv", "out.xlsx"), ".parquet"),
        ("tables", ("a", "b", "in.csv", "in.csv", "--overwrite"), "also an input"),
        ("tables", ("a", "b", "in.csv", ".", "--overwrite"), "also an input"),
        ("tables", ("a", "b", "in.csv", "in.csv/out.csv"), "Can't write"),
        ("tables", ("a", "latent", "in.csv", "out.csv", "--samples=2"), "--samples"),
        ("tables", ("a", "b", "in.csv", "out.csv", "--overwirte"), "unrecognized"),
        ("mixed", ("a", "photo", "in.csv", "out.png"), "must be a folder"),
        ("cyclegan", ("a", "latent", "in.csv", "out.csv"), "shared latent"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(command, run, arguments, message):
    write_table("in.csv")
    assert message in command(run).refusal(*arguments)
    assert files_in(".") == ["in.csv"]


def test_a_bad_table_is_reported_without_tensorflow(command):
    Path("in.csv").write_text("x,y\n1,2\n")
    words = [str(command("tables").folder), "--from=a", "--to=b"]
    words += [f"--input={Path('in.csv').absolute()}", f"--output={Path('out.csv').absolute()}"]
    script = "import sys; sys.modules['tensorflow'] = None; import mmi_tf.translate as t; t.main()"
    root = Path(mmi_tf.__file__).parents[1]
    result = subprocess.run([sys.executable, "-c", script, *words], cwd=root, capture_output=True, text=True)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)


class HashingEncoder:
    def embed(self, sentences):
        rows = np.array(
            [np.random.default_rng(zlib.crc32(each.encode())).normal(size=8) for each in sentences]
        )
        return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


def test_text_comes_back_as_the_targets_nearest_sentences(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sentence_encoder, "_load_once", lambda name: HashingEncoder())
    sentences = {
        mood: [f"I am {mood} for reason {number}." for number in range(30)] for mood in ("glad", "sad")
    }
    for name in ("data", "encoder"):
        Path(name).mkdir()
    for mood, lines in sentences.items():
        Path(f"data/{mood}.txt").write_text("\n".join(lines))
    records = prepare(DataConfig(root="data", encoder="./encoder"), "records")
    run = make_run(tmp_path / "run", records.manifest.domains)
    run.save(manifest=records.manifest.model_copy(), records="moved")
    translate = Command(run.path, mmi_tf.load(run.path), capsys)
    assert "--records" in translate.refusal("glad", "sad", "data/glad.txt", "out.txt")
    translate("glad", "sad", "data/glad.txt", "out.txt", "--records=records")
    embeddings = translate.model.translate(HashingEncoder().embed(sentences["glad"]), "glad", "sad")
    nearest = np.argmax(embeddings @ HashingEncoder().embed(sentences["sad"]).T, axis=1)
    assert Path("out.txt").read_text().splitlines() == [sentences["sad"][row] for row in nearest]
