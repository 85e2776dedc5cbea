"""The Beam job gives what the local loop gives."""

import shutil
import socket
from pathlib import Path

import apache_beam as beam
import pytest
from distributed import LocalCluster, get_worker

from mmi_tf import storage
from mmi_tf.run_folder import RunFolder
from mmi_tf.translation import job, reading
from pipeline.job import launch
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


def test_the_precision_reaches_the_model_here_and_on_beam(command):
    translate = command("tables")
    write_table("in.csv")
    translate("a", "b", "in.csv", "exact.csv")
    translate("a", "b", "in.csv", "local.csv", "--precision=bfloat16")
    translate("a", "b", "in.csv", "beam.csv", "--precision=bfloat16", ON_BEAM)
    assert Path("beam.csv").read_bytes() == Path("local.csv").read_bytes() != Path("exact.csv").read_bytes()


def test_samples_on_beam_come_from_the_runs_own_prior(command):
    translate = command("tables")
    translate.folder = shutil.copytree(translate.folder, Path("run").resolve())
    wide = {
        name: 3 * array if array.ndim > 1 else array
        for name, array in translate.model.prior._asdict().items()
    }
    storage.write_arrays(RunFolder(translate.folder).prior_file, wide)
    write_table("in.csv")
    translate("a", "b", "in.csv", "local.csv", "--samples=1")
    translate("a", "b", "in.csv", "beam.csv", "--samples=1", ON_BEAM)
    assert Path("beam.sample1.csv").read_bytes() == Path("local.sample1.csv").read_bytes()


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


def test_a_dask_cluster_shares_one_folder_among_its_workers(command, monkeypatch):
    translate, workers, write = command("mixed"), set(), job.write_file
    monkeypatch.setattr(reading, "MOST_FILES", 1)
    monkeypatch.setattr(job, "write_file", lambda *file: workers.add(get_worker().address) or write(*file))
    for number in range(40):
        write_picture(f"in/{number}.png", (12, 12), 1, number)
    translate("photo", "a", "in", "local.csv")
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
    ) as cluster:
        flags = "--runner=DaskRunner", f"--dask_client_address={cluster.scheduler_address}"
        translate("photo", "a", "in", "dask.csv", *flags)
    assert Path("dask.csv").read_bytes() == Path("local.csv").read_bytes()
    assert len(workers) == 2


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


def test_the_dataflow_job_builds_offline_and_writes_nothing(command, monkeypatch):
    translate, bucket, jobs, run = command("tables"), "memorybucket://dataflow", [], beam.Pipeline.run
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("tried to connect"))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("tried to find a host"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setattr(launch, "_SETUP_FILE", Path("absent"))  # preprocessing's tests build the package
    monkeypatch.setattr(beam.Pipeline, "run", lambda *a, **k: jobs.append(run(*a, **k)) or jobs[-1])
    MemoryBucket.objects[f"{bucket}/in.csv"] = b"x,y,z\n1,2,3\n"
    flags = """--runner DataflowRunner --project mmi-test --region us-central1 --temp_location gs://bucket/tmp
        --staging_location gs://bucket/staging --sdk_container_image image --dry_run=True --no_auth"""
    translate("a", "b", f"{bucket}/in.csv", f"{bucket}/out.csv", *flags.split())
    steps = [step.unique_name for step in jobs[-1].job.proto_pipeline.components.transforms.values()]
    assert any("RunInference" in step for step in steps)
    assert [path for path in MemoryBucket.objects if path.startswith(bucket)] == [f"{bucket}/in.csv"]
