"""The export command: versions, the gate, and what stays out of an export."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import mmi_tf
from mmi_tf import evaluate, export, storage
from mmi_tf.run_folder import RunFolder
from mmi_tf.serving.schema import read_schema
from mmi_tf.serving.versions import ModelDir
from pipeline.errors import UserError
from tests.serving.bucket import MemoryBucket
from tests.serving.session_loader import Servable, warmup_requests
from tests.support import TINY, make_run, vector_domain

MARKER = "zq7marker"
MARKED_VALUE = np.float32(0.7431592)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    root = tmp_path_factory.mktemp(MARKER)
    (root / "data").mkdir()
    rows = np.random.default_rng(0).normal(size=(200, 3)).astype(np.float32)
    rows[::10, 0] = MARKED_VALUE
    ids = pd.Index([f"{MARKER}{number}" for number in range(len(rows))], name="id")
    for name, values in (("a", rows), ("b", rows[:, ::-1] * 2)):
        pd.DataFrame(values, ids, list("xyz")).to_csv(root / f"data/{name}.csv")
    overrides = [*TINY, "data.pairing=id", "train.steps=200", "evaluate.geometry_draws=0"]
    return mmi_tf.train_run(None, root / "run", root / "data", overrides)


@pytest.fixture
def untrained(tmp_path):
    return make_run(tmp_path / "untrained", [vector_domain("a"), vector_domain("b")]).path


def publish(run, to, *overrides):
    export.main([str(run), "--to", str(to), *(f"--set={override}" for override in overrides)])


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        publish(*arguments)
    assert stop.value.code == 2
    return capsys.readouterr().err


def versions(folder):
    return sorted(path.name for path in folder.glob("[0-9]*"))


def write_stand_in(folder):
    (folder / "variables").mkdir(parents=True)
    for name in ("saved_model.pb", "variables/variables.index"):
        (folder / name).write_text(name)


def test_a_gate_written_into_the_runs_config_file_is_not_passed_over(trained, tmp_path, capsys):
    run = shutil.copytree(trained, tmp_path / "run")
    settings = yaml.safe_load((run / "config.yaml").read_text()) | {"gate": {"thresholds": {"r2": 1}}}
    (run / "config.yaml").write_text(yaml.safe_dump(settings))
    evaluate.main([str(run), "--set=evaluate.split=validation"])
    assert "is not yet the run's" in refusal(capsys, run, tmp_path / "models")
    mmi_tf.train_run(run / "config.yaml", run)
    assert "failed the gate" in refusal(capsys, run, tmp_path / "models")
    assert not versions(tmp_path / "models")


def test_versions_count_up_from_the_weights_alone(untrained, tmp_path):
    (untrained / "saved_model").mkdir()
    (untrained / "saved_model/saved_model.pb").write_text("someone else's program")
    (tmp_path / "models/9").mkdir(parents=True)
    (tmp_path / "models/notes.txt").write_text("mine")
    publish(untrained, tmp_path / "models")
    publish(untrained, tmp_path / "models")
    assert versions(tmp_path / "models") == ["10", "11", "9"]
    assert (tmp_path / "models/notes.txt").read_text() == "mine"
    x = np.ones((2, 3), np.float32)
    served = Servable(tmp_path / "models/11").run("a_to_b", {"inputs": x})["outputs"]
    np.testing.assert_allclose(served, mmi_tf.load(untrained).translate(x, "a", "b"), atol=1e-5)


def test_an_export_holds_no_samples_ids_or_paths(trained, tmp_path):
    publish(trained, tmp_path / MARKER, "gate.thresholds.r2=-100")
    markers = [MARKER, str(MARKED_VALUE), str(Path(mmi_tf.__file__).parent), sys.prefix]
    for version in (tmp_path / MARKER / "1", trained / "saved_model"):
        content = b"".join(path.read_bytes() for path in version.rglob("*") if path.is_file())
        assert b"a_to_b" in content
        assert [each for each in (*map(str.encode, markers), MARKED_VALUE.tobytes()) if each in content] == []
        tensors = [request.inputs["inputs"] for request in warmup_requests(version)]
        assert {value for tensor in tensors for value in tensor.float_val} == {0}


def test_a_model_under_a_threshold_is_not_published(trained, tmp_path, capsys):
    assert "must be at least 1" in refusal(capsys, trained, tmp_path / "models", "gate.thresholds.r2=1")
    assert not (tmp_path / "models").exists()


def test_a_worse_model_is_not_published_whatever_its_old_scores_say(trained, tmp_path, capsys):
    gate = "gate.no_worse_than_served=[r2, foscttm]"
    publish(trained, tmp_path / "models", gate)
    publish(trained, tmp_path / "models", gate)
    worse = RunFolder(shutil.copytree(trained, tmp_path / "worse"))
    weights = storage.read_arrays(worse.weights_file)
    storage.write_arrays(worse.weights_file, {name: weight * 0 for name, weight in weights.items()})
    assert "against the served version's" in refusal(capsys, worse.path, tmp_path / "models", gate)
    assert versions(tmp_path / "models") == ["1", "2"]


def test_stored_scores_from_another_extractor_are_not_compared(trained, tmp_path):
    gate = "gate.no_worse_than_served=r2"
    run = RunFolder(shutil.copytree(trained, tmp_path / "run"))
    publish(run.path, tmp_path / "models", gate)
    metrics = json.loads(run.metrics_file.read_text())
    metrics["extractors"], metrics["mean"]["r2"] = {"a": "another"}, -9
    for direction in metrics["directions"].values():
        direction["r2"] = -9
    run.metrics_file.write_text(json.dumps(metrics))
    publish(run.path, tmp_path / "models", gate)
    assert versions(tmp_path / "models") == ["1", "2"]


def test_a_served_version_of_other_data_is_not_compared(trained, exported, capsys):
    models = exported("cyclegan").folder.parent
    assert "differs in its columns" in refusal(capsys, trained, models, "gate.no_worse_than_served=r2")


def test_user_errors(untrained, exported, tmp_path, capsys):
    assert "--records" in refusal(capsys, untrained, tmp_path / "models", "gate.thresholds.r2=0")
    assert "Only gate.*" in refusal(capsys, untrained, tmp_path / "models", "train.steps=1")
    assert "is a file" in refusal(capsys, untrained, untrained / "run.json")
    assert "itself a SavedModel" in refusal(capsys, untrained, exported("cyclegan").folder)
    assert "not a run folder" in refusal(capsys, tmp_path, tmp_path / "models")


def test_a_killed_export_leaves_no_version_and_the_next_one_tidies_up(tmp_path):
    script = (
        "import os, signal, sys\n"
        "from mmi_tf.serving.versions import ModelDir\n"
        "def write(folder):\n"
        "    folder.mkdir()\n"
        "    (folder / 'saved_model.pb').write_text('half')\n"
        "    os.kill(os.getpid(), signal.SIGKILL)\n"
        "ModelDir(sys.argv[1]).publish(write)\n"
    )
    result = subprocess.run([sys.executable, "-c", script, tmp_path], cwd=Path(mmi_tf.__file__).parents[1])
    assert result.returncode == -signal.SIGKILL
    assert versions(tmp_path) == []
    ModelDir(tmp_path).publish(write_stand_in)
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["1"]


def test_a_failed_write_leaves_the_served_version(tmp_path):
    def fail(folder):
        write_stand_in(folder)
        raise UserError("No space left on device")

    models = ModelDir(tmp_path)
    first = models.publish(write_stand_in)
    with pytest.raises(UserError):
        models.publish(fail)
    assert models.served() == first
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["1"]


def test_a_bucket_gets_the_graph_last_and_is_compared_with(trained, capsys):
    models = "memorybucket://export/models"
    MemoryBucket.objects[f"{models}/1/variables/variables.index"] = b"an upload that was cut short"
    publish(trained, models, "gate.no_worse_than_served=r2")
    assert list(MemoryBucket.objects)[-1] == f"{models}/2/saved_model.pb"
    assert read_schema(f"{models}/2").method == "mmi_ali"
    publish(trained, models, "gate.no_worse_than_served=r2")
    assert f"Scoring {models}/2" in capsys.readouterr().out
    assert ModelDir(models).served() == f"{models}/3"
