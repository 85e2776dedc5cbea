import shutil
import socket
import subprocess
import sys
from pathlib import Path

import apache_beam as beam
import numpy as np
import pytest
from apache_beam.io.filesystem import FileMetadata
from apache_beam.io.filesystems import FileSystems
from apache_beam.io.localfilesystem import LocalFileSystem
from distributed import LocalCluster

from pipeline import files
from pipeline.config import DataConfig
from pipeline.errors import UserError
from pipeline.job import launch
from pipeline.prepare import prepare
from pipeline.preprocess import main


@pytest.fixture(autouse=True)
def mixed_data(put, noise):
    for number in range(20):
        put(f"photo/k{number}.png", noise(8, 8, 3))
    put("table.csv", "id,x\n" + "".join(f"k{number},{number}.5\n" for number in range(20)))


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    """Makes gs://bucket stand for `tmp_path`, and fails any connection."""

    def local(path):
        return path.replace("gs://bucket", str(tmp_path))

    class Bucket(LocalFileSystem):
        def _path_open(self, path, *arguments):
            return super()._path_open(local(path), *arguments)

        def create(self, path, *arguments):
            return super().create(local(path), *arguments)

        def exists(self, path):
            return Path(local(path)).is_file()

        def checksum(self, path):
            return files.checksum(local(path))

        def delete(self, paths):
            super().delete(list(map(local, paths)))

        def has_dirs(self):
            return False

        def _list(self, prefix):
            for path in filter(Path.is_file, tmp_path.rglob("*")):
                if str(path).startswith(local(prefix)):
                    name = f"gs://bucket/{path.relative_to(tmp_path)}"
                    yield FileMetadata(name, path.stat().st_size, path.stat().st_mtime)

    def refuse(*arguments):
        pytest.fail(f"tried to reach {arguments}")

    real = FileSystems.get_filesystem
    monkeypatch.setattr(FileSystems, "get_filesystem", lambda p: Bucket(None) if "://" in p else real(p))
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def test_a_bucket_holds_the_same_records(bucket, run, tmp_path):
    local = run(pairing="id")
    remote = prepare(DataConfig(root="gs://bucket/data", pairing="id"), "gs://bucket/remote")
    assert contents(tmp_path / "remote" / remote.manifest.fingerprint) == contents(local.path)
    np.testing.assert_array_equal(remote.read("photo", "train"), local.read("photo", "train"))


def test_a_dask_cluster_writes_the_same_records_and_reports_faults(root, run, put, tmp_path):
    config = DataConfig(root=str(root), pairing="id")
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        flags = ["--runner=DaskRunner", f"--dask_client_address={cluster.scheduler_address}"]
        on_dask = prepare(config, str(tmp_path / "dask"), flags)
        assert contents(on_dask.path) == contents(run(pairing="id").path)
        put("table.csv", "id,x\nk1,1\nk1,2\n")
        with pytest.raises(UserError, match=r"^Domain table has the duplicate id 'k1'"):
            prepare(config, str(tmp_path / "dask"), flags)


def test_the_dataflow_job_builds_offline_with_the_code_and_without_the_data(bucket, tmp_path, monkeypatch):
    checkout, copy = launch._SETUP_FILE.parent, tmp_path / "checkout"
    for name in ("pipeline", "configs"):  # A copy, because building the package writes beside setup.py.
        shutil.copytree(checkout / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.py", "README.md"):
        shutil.copy(checkout / name, copy)
    monkeypatch.setattr(launch, "_SETUP_FILE", copy / "setup.py")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    results, real_run = [], beam.Pipeline.run
    monkeypatch.setattr(
        beam.Pipeline, "run", lambda *a, **k: results.append(real_run(*a, **k)) or results[-1]
    )
    command = """--data gs://bucket/data --output gs://bucket/out --runner DataflowRunner --project mmi-test
        --region us-central1 --temp_location gs://bucket/tmp --staging_location gs://bucket/staging
        --max_num_workers 7 --dry_run=True --no_auth"""
    main(command.split())
    job = results[-1].job
    graph = job.proto_pipeline.components
    steps = {transform.unique_name for transform in graph.transforms.values()}
    assert {"WriteRecords/JoinAndSplit", "WriteRecords/DecodeAndWrite", "WriteRecords/WriteManifest"} <= steps
    assert job.options.get_all_options()["max_num_workers"] == 7
    staged = [each.role_payload for place in graph.environments.values() for each in place.dependencies]
    assert any(b"workflow.tar.gz" in name for name in staged)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("absent", "flags", "message"),
    [
        ("google.cloud.storage", ["--output=gs://bucket/out"], 'pip install "apache-beam[gcp]"'),
        ("distributed", ["--runner=DaskRunner"], 'pip install "dask[distributed]'),
    ],
)
def test_a_missing_extra_is_named(bucket, root, monkeypatch, capsys, absent, flags, message):
    monkeypatch.setitem(sys.modules, absent, None)
    with pytest.raises(SystemExit):
        main([f"--data={root}", *flags])
    assert message in capsys.readouterr().err


def test_an_unknown_scheme_is_a_clear_error():
    with pytest.raises(UserError, match="Can't reach nowhere://data"):
        files.walk("nowhere://data")


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_a_misspelt_flag_is_refused_when_no_job_would_run(root, capsys, flags):
    main([f"--data={root}"])
    with pytest.raises(SystemExit):
        main([f"--data={root}", "--ouptut=records", *flags])
    assert "Did you mean --output?" in capsys.readouterr().err


def test_beam_does_not_warn_of_the_missing_gcp_extra():
    script = "import sys; sys.modules['apitools'] = None; import pipeline.job.launch"
    assert (
        b"apitools"
        not in subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stderr
    )
