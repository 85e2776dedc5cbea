"""The whole chain on small tables: what it learns, skips, continues and refuses."""

import errno
import json
import shutil

import numpy as np
import pytest

import mmi_tf
from mmi_tf import UserError, evaluate, storage
from mmi_tf.run_folder import RunFolder
from tests.tables import QUICK, assert_same_arrays, last_checkpoint, write_tables

SETTINGS = (*QUICK, "train.steps=600", "train.checkpoint_every=200", "train.learning_rate=0.01")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_tables(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def finished(tmp_path_factory, data):
    return mmi_tf.train_run(None, tmp_path_factory.mktemp("runs") / "run", data, SETTINGS)


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "moved")


def times(folder):
    return {
        path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file() and path.name != ".lock"
    }


def test_a_short_run_learns_and_leaves_every_artifact(finished, data):
    metrics = json.loads((finished / "metrics.json").read_text())
    assert metrics["split"] == "test"
    assert min(direction["r2"] for direction in metrics["directions"].values()) > 0.85
    a, b = np.load(data / "a.npy"), np.load(data / "b.npy")
    assert np.abs(mmi_tf.load(finished).translate(a, "a", "b") - b).mean() < 0.3 * b.std()
    for name in ("config.yaml", "report.html", "saved_model/saved_model.pb"):
        assert (finished / name).stat().st_size
    [events] = (finished / "logs").iterdir()
    assert all(
        f"loss/{term}".encode() in events.read_bytes() for term in ("ali", "dmae", "condition", "critic")
    )


@pytest.fixture
def crashed(tmp_path, data, monkeypatch):
    """A run that ends with no chance to tidy up, some steps after a checkpoint."""

    def crash(guard, logs):
        if guard.step > 450:
            raise MemoryError

    monkeypatch.setattr("mmi_tf.training.callbacks.DivergenceGuard.after_steps", crash)
    with pytest.raises(MemoryError):
        mmi_tf.train_run(None, tmp_path / "run", data, SETTINGS)
    return tmp_path / "run"


@pytest.mark.parametrize("ending", ["finished", "crashed"])
def test_sampled_tuples_look_like_the_data_and_belong_together(request, ending, data):
    drawn = mmi_tf.load(request.getfixturevalue(ending)).sample(2000)
    real = {name: np.load(data / f"{name}.npy") for name in "ab"}
    np.testing.assert_allclose(drawn["a"].std(0), real["a"].std(0), rtol=0.2)
    correlations = [np.corrcoef(each["a"], each["b"], rowvar=False) for each in (drawn, real)]
    np.testing.assert_allclose(*correlations, atol=0.15)


def test_a_finished_run_does_nothing_even_from_its_own_config(run, data, capsys):
    before = times(run)
    mmi_tf.train_run(None, run, data, SETTINGS)
    mmi_tf.train_run(run / "config.yaml", run)
    assert times(run) == before
    assert capsys.readouterr().out.count("Training is finished, at 600 steps. Raise train.steps") == 2


def test_a_gate_given_to_a_finished_run_is_stored(run, data):
    mmi_tf.train_run(None, run, data, [*SETTINGS, "gate.thresholds.r2=0.5"])
    assert RunFolder(run).config.gate.thresholds == {"r2": 0.5}


def test_more_steps_continue_and_renew_the_later_stages(run, data, capsys):
    before = (run / "metrics.json").read_text()
    mmi_tf.train_run(None, run, data, [*SETTINGS, "train.steps=630"])
    assert "Resuming from step 600 of 630" in capsys.readouterr().out
    assert last_checkpoint(run)["step"] == 630
    assert (run / "metrics.json").read_text() != before


def test_weights_without_a_checkpoint_are_not_trained_over(run, data):
    shutil.rmtree(run / "checkpoints")
    before = (run / "weights.npz").read_bytes()
    with pytest.raises(UserError, match="no checkpoint"):
        mmi_tf.train_run(None, run, data, [*SETTINGS, "train.steps=630"])
    assert (run / "weights.npz").read_bytes() == before


def test_a_damaged_checkpoint_falls_back_and_ends_with_the_same_weights(run, finished, data, capsys):
    newest = max((run / "checkpoints").iterdir())
    newest.write_bytes(newest.read_bytes()[:-500])
    RunFolder(run).save(stages={})
    mmi_tf.train_run(None, run, data, SETTINGS)
    printed = capsys.readouterr()
    assert "Resuming from step 400" in printed.out
    assert f"warning: {newest}" in printed.err
    assert_same_arrays(last_checkpoint(run), last_checkpoint(finished))


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.width=24", "model.width was 16, and is now 24"),
        ("data.paired_fraction=0.2", "data.paired_fraction was 0.5"),
        ("data.test_fraction=0.3", "data.test_fraction was 0.1, and is now 0.3"),
    ],
)
def test_another_model_or_split_is_refused(run, data, override, message):
    before = times(run)
    with pytest.raises(UserError, match=message):
        mmi_tf.train_run(None, run, data, [*SETTINGS, override])
    assert times(run) == before


def test_a_stored_request_with_every_factor_spelt_out_goes_on(run, data):
    state = json.loads((run / "run.json").read_text())
    factors = {"a": {"condition": 2, "cycle": 1, "through": 1, "game": 1, "distance": None}}
    state["requested"]["loss"]["domains"] = state["config"]["loss"]["domains"] = factors
    (run / "run.json").write_text(json.dumps(state))
    mmi_tf.train_run(None, run, data, [*SETTINGS, "loss.domains.a.condition=2"])
    with pytest.raises(UserError, match=r"loss\.domains was"):
        mmi_tf.train_run(None, run, data, [*SETTINGS, "loss.domains.a.cycle=1"])


def test_changed_data_is_refused_and_a_copy_is_not(run, data, tmp_path):
    copy = shutil.copytree(data, tmp_path / "copy")
    mmi_tf.train_run(None, run, copy, SETTINGS)
    np.save(copy / "b.npy", np.load(copy / "b.npy") + 1)
    with pytest.raises(UserError, match=r"data has changed .*'b'"):
        mmi_tf.train_run(None, run, copy, SETTINGS)


def test_two_processes_cannot_share_a_folder(run, data):
    with RunFolder(run).locked(), pytest.raises(UserError, match="Another process"):
        mmi_tf.train_run(None, run, data, SETTINGS)


def test_a_users_own_files_are_not_overwritten(tmp_path, data):
    (tmp_path / "config.yaml").write_text("mine")
    with pytest.raises(UserError, match=r"holds config\.yaml"):
        mmi_tf.train_run(None, tmp_path, data, SETTINGS)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("config.yaml", "mine")]


@pytest.mark.parametrize(
    "override",
    ["model.backbone=resnet", "loss.pi={z: 1}", "loss={game: 0, beta: 0}", "model.extends=nowhere"],
)
def test_a_config_that_cannot_fit_the_data_writes_nothing(tmp_path, data, override):
    with pytest.raises(UserError):
        mmi_tf.train_run(None, tmp_path / "run", data, [*SETTINGS, override])
    assert not (tmp_path / "run").exists()


def test_a_newer_format_is_refused(run):
    state = json.loads((run / "run.json").read_text())
    (run / "run.json").write_text(json.dumps({**state, "format_version": 99}))
    with pytest.raises(UserError, match="format version 99"):
        mmi_tf.load(run)


def test_opening_a_run_unpickles_nothing(run, tmp_path):
    class Payload:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    np.savez(run / "weights.npz", **{"encoder/a/0": np.array([Payload()])})
    with pytest.raises(UserError, match="damaged"):
        mmi_tf.load(run)
    assert not (tmp_path / "ran").exists()


def test_a_stored_extractor_folder_is_not_run_unasked(run, capsys):
    folder = RunFolder(run)
    folder.save(config=folder.config.replace({"evaluate.extractor": "./someone-elses"}))
    assert RunFolder(run).config_with([]).evaluate.extractor == "auto"
    assert "./someone-elses" in capsys.readouterr().out
    assert RunFolder(run).config_with(["evaluate.extractor=./mine"]).evaluate.extractor == "./mine"


def test_evaluate_scores_another_split_and_asks_for_lost_records(run, monkeypatch, tmp_path, capsys):
    evaluate.main([str(run), "--set", "evaluate.split=validation"])
    assert json.loads((run / "metrics.json").read_text())["split"] == "validation"
    records = RunFolder(run).state.records
    RunFolder(run).save(records="gone")
    monkeypatch.setenv("MMI_TF_CACHE", str(tmp_path / "empty"))
    with pytest.raises(SystemExit):
        evaluate.main([str(run)])
    assert "--records" in capsys.readouterr().err
    evaluate.main([str(run), "--records", records])
    assert json.loads((run / "metrics.json").read_text())["split"] == "test"


def test_divergence_names_the_term_and_keeps_the_last_checkpoint(run, data):
    folder = RunFolder(run)
    folder.save(
        config=folder.config.replace({"train.learning_rate": 1e30, "train.compile": True})
    )  # 50 steps a call
    kept = last_checkpoint(run), (run / "weights.npz").read_bytes()
    with pytest.raises(UserError, match=r"the \w+ loss is not finite at step 602"):
        mmi_tf.train_run(None, run, data, [*SETTINGS, "train.steps=1000"])
    assert_same_arrays(last_checkpoint(run), kept[0])
    assert (run / "weights.npz").read_bytes() == kept[1]


def test_a_full_disk_loses_nothing(run, monkeypatch):
    def fill(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = times(run)
    monkeypatch.setattr(storage.os, "fsync", fill)
    with pytest.raises(UserError, match="No space left"):
        storage.write_arrays(run / "weights.npz", {"a": np.zeros(3)})
    assert times(run) == before


def test_a_truncated_record_is_a_clear_error(run, data, tmp_path):
    records = shutil.copytree(RunFolder(run).state.records, tmp_path / "records")
    shard = min(records.rglob("*train*.tfrecord*"))
    shard.write_bytes(shard.read_bytes()[:-9])
    with pytest.raises(UserError, match="are damaged"):
        mmi_tf.train_run(None, run, data, [*SETTINGS, f"data.records={records}", "train.steps=700"])
    assert last_checkpoint(run)["step"] == 600


def test_a_time_budget_becomes_steps_once(tmp_path, data, capsys, monkeypatch):
    monkeypatch.setattr("mmi_tf.training.trainer.SPEED_TRIAL_SECONDS", 0.2)
    budget = [*QUICK, "train.compile=false", "train.max_minutes=0.002"]
    run = RunFolder(mmi_tf.train_run(None, tmp_path / "timed", data, budget))
    steps = run.config.train.steps
    assert steps == max(int(0.95 * 0.002 * run.state.steps_per_minute), 1)
    mmi_tf.train_run(None, run.path, data, budget)
    assert f"Training is finished, at {steps} steps. Raise train.max_minutes" in capsys.readouterr().out
    # Measuring the speed leaves no trace in the weights.
    counted = mmi_tf.train_run(None, tmp_path / "counted", data, [*QUICK, f"train.steps={steps}"])
    assert_same_arrays(last_checkpoint(run.path), last_checkpoint(counted))


def test_a_new_domain_is_learnt_and_the_old_directions_stay_bit_for_bit(finished, tmp_path):
    data = write_tables(tmp_path / "data", names="abcd")
    np.save(data / "a.npy", np.load(data / "a.npy") + 0.5)  # new statistics must not reach the old networks
    extended = mmi_tf.train_run(None, tmp_path / "run", data, [*SETTINGS, f"model.extends={finished}"])
    old, new = mmi_tf.load(finished), mmi_tf.load(extended)
    a = np.load(data / "a.npy")
    np.testing.assert_array_equal(new.translate(a, "a", "c"), old.translate(a, "a", "c"))
    scores = json.loads((extended / "metrics.json").read_text())["directions"]
    assert min(scores["a_to_d"]["r2"], scores["d_to_b"]["r2"]) > 0.8
