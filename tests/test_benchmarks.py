"""The benchmarks' command and inputs. Nothing here is timed."""

import subprocess

import pytest

from benchmarks import __main__ as command
from benchmarks import sources
from pipeline.config import DataConfig
from pipeline.prepare import prepare


def test_a_failed_benchmark_is_named_after_the_others_have_run(monkeypatch):
    started = []

    def run(words, check):
        started.append(words[-1])
        return subprocess.CompletedProcess(words, len(started) == 1)

    monkeypatch.setattr(subprocess, "run", run)
    with pytest.raises(SystemExit, match=r"Failed: export$"):
        command.main(["export", "metrics"])
    assert started == ["benchmarks.export", "benchmarks.metrics"]


@pytest.mark.parametrize(
    ("name", "kind"),
    [("JPEG", "image"), ("label maps", "label_map"), (".h5ad", "vector"), (".npz", "vector")],
)
def test_made_up_data_is_taken_for_what_it_stands_for(name, kind, tmp_path):
    write, _ = sources.FILES[name]
    write(tmp_path / "data", 12)
    domains = prepare(DataConfig(root=str(tmp_path / "data"), pairing="row")).manifest.domains
    assert [(domain.kind, sum(domain.counts.values())) for domain in domains] == [(kind, 12)] * 2
