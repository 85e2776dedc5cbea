"""A study of real, tiny runs."""

import os
import re
import shutil

import pytest
import yaml

from mmi_tf import chain, reproduce
from mmi_tf.studies import runner
from mmi_tf.training import callbacks, trainer
from tests.tables import QUICK, write_tables

STUDY = {
    "title": "Tables",
    "config": "base.yaml",
    "minutes": 1,
    "set": {"train.steps": 6, "train.checkpoint_every": 2},
    "axes": {
        "method": {
            "wild": {"train.learning_rate": 1e30},
            "unfit": {"model.backbone": "resnet"},
            "ours": {},
        }
    },
    "tables": [{"title": "Scores", "scores": ["steps", "seconds", "r2"]}],
}


def command(folder, *words):
    study, data, output = (str(folder / name) for name in ("study.yaml", "data", "out"))
    reproduce.main([study, "--data", data, "--output", output, "--set", *QUICK, *words])


def row(folder, name):
    page = (folder / "out/study.md").read_text()
    return re.search(rf"^\| {name} \| (.*) \|$", page, re.MULTILINE)[1].split(" | ")


@pytest.fixture(scope="module")
def stopped(tmp_path_factory):
    """The study, interrupted in its last run."""
    folder = tmp_path_factory.mktemp("study")
    (folder / "data").mkdir()
    write_tables(folder / "data")
    (folder / "base.yaml").write_text("evaluate: {geometry_draws: 0, show_examples: false}")
    (folder / "study.yaml").write_text(yaml.safe_dump(STUDY, sort_keys=False))
    save = callbacks.Saver.after_steps

    def interrupt(saver, logs):
        save(saver, logs)
        if saver.step == 4:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit, match="130"):
        patch.setattr(trainer, "LONGEST_SPEED_TRIAL", 0)
        patch.setattr(callbacks.Saver, "after_steps", interrupt)
        command(folder)
    return folder


@pytest.fixture
def folder(stopped, tmp_path):
    return shutil.copytree(stopped, tmp_path / "moved")


def test_a_study_resumes_carries_on_past_bad_runs_and_then_skips(folder, capsys, monkeypatch):
    assert (row(folder, "wild")[0], row(folder, "ours")[0]) == ("diverged", "missing")
    with pytest.raises(SystemExit, match="2"):
        command(folder)
    printed = capsys.readouterr()
    assert "1 of 3 runs failed. The first was unfit/seed0: A ResNet needs" in printed.err
    assert "Resuming from step 4 of 6" in printed.out
    steps, seconds, r2 = row(folder, "ours")
    assert (steps, row(folder, "unfit")[0]) == ("6", "missing")
    assert 0 < float(seconds) < 600
    assert float(r2) < float(row(folder, "rival: ridge")[2])
    assert not list(folder.glob("out/runs/*/saved_model"))

    monkeypatch.setattr(chain, "train", lambda *_: pytest.fail("trained again"))
    command(folder, "--only", "wild", "ours")
    assert row(folder, "ours") == [steps, seconds, r2]


def test_runs_on_other_data_are_not_reused(folder, capsys):
    (folder / "data/a.npy").rename(folder / "data/renamed.npy")
    with pytest.raises(SystemExit):
        command(folder)
    assert "was trained on other data" in capsys.readouterr().err


def test_a_full_process_hands_over_only_after_progress(folder, monkeypatch):
    handed = []
    monkeypatch.setattr(runner, "MOST_MEMORY", -1)
    monkeypatch.setattr(os, "execv", lambda program, words: handed.append(words))
    with pytest.raises(SystemExit):
        command(folder, "--only", "unfit", "ours", "--set", "model.backbone=resnet")
    assert not handed

    shutil.rmtree(folder / "out")
    monkeypatch.setattr(runner, "_run", lambda job, *_: runner.Ending(diverged=True).save(job))
    command(folder)
    assert [words[1:4] for words in handed] == [["-m", "mmi_tf.reproduce", str(folder / "study.yaml")]]
    assert (row(folder, "wild")[0], row(folder, "unfit")[0]) == ("diverged", "missing")
