"""The Beam job gives what the local loop gives."""

from pathlib import Path

import pytest

from mmi_tf.translation import reading
from tests.serving.bucket import MemoryBucket
from tests.translation.examples import files_in, write_picture, write_table

ON_BEAM = "--runner=DirectRunner"


def test_a_table_of_many_batches_stays_row_for_row(command):
    translate = command("tables")
    write_table("in.csv", ids=[f"r{number}" for number in range(13_000)])
    translate("a", "b", "in.csv", "local.csv")
    translate("a", "b", "in.csv", "beam.csv", ON_BEAM)
    assert Path("beam.csv").read_bytes() == Path("local.csv").read_bytes()
    assert files_in(".") == ["beam.csv", "in.csv", "local.csv"]


def test_pictures_go_from_bucket_to_bucket_and_a_bad_one_is_named(command, monkeypatch):
    translate, bucket = command("crops"), "memorybucket://translate"
    monkeypatch.setattr(reading, "MOST_FILES", 2)
    for number in range(3):
        write_picture(f"in/sub/{number}.png", (30, 25 + number), 1, number)
    translate("day", "night", "in", "out")
    MemoryBucket.objects |= {f"{bucket}/in/{name}": Path("in", name).read_bytes() for name in files_in("in")}
    MemoryBucket.objects[f"{bucket}/in/bad.png"] = b"text"
    assert "in/bad.png: it is not" in translate.refusal(
        "day", "night", f"{bucket}/in", f"{bucket}/out", ON_BEAM
    )
    written = {
        path: data
        for path, data in MemoryBucket.objects.items()
        if path.startswith(bucket) and "/in/" not in path
    }
    assert written == {f"{bucket}/out/{name}": Path("out", name).read_bytes() for name in files_in("out")}
    assert "already exists" in translate.refusal("day", "night", f"{bucket}/in", f"{bucket}/out")


def test_a_table_goes_to_a_bucket(command):
    write_table("in.csv")
    for output in ("out.parquet", "memorybucket://tables/out.parquet"):
        command("tables")("a", "b", "in.csv", output)
    assert MemoryBucket.objects["memorybucket://tables/out.parquet"] == Path("out.parquet").read_bytes()


def test_a_bad_table_is_one_sentence(command):
    Path("in.csv").write_text("x,y,z\n1,2,3\n1,oops,3\n")
    errors = command("tables").refusal("a", "b", "in.csv", "out.csv", ON_BEAM)
    assert "'oops' is not a number" in errors
    assert "Traceback" not in errors
    assert files_in(".") == ["in.csv"]


@pytest.mark.parametrize(
    ("output", "message"), [("out.csv", "can't write"), ("memorybucket://x/out.csv", "can't read")]
)
def test_dataflow_is_refused_paths_on_this_machine(command, output, message):
    write_table("in.csv")
    flags = ("--runner=DataflowRunner", "--no_auth", "--dry_run=True")
    assert message in command("tables").refusal("a", "b", "in.csv", output, *flags)
