import subprocess
import sys

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from mmi_tf import UserError, train
from mmi_tf.config import Config, load_config
from mmi_tf.config_reference import reference
from pipeline.settings import SHIPPED_CONFIGS

KEYS = sorted(Config().flat())


@pytest.mark.parametrize("path", sorted(SHIPPED_CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_shipped_configs_load_and_open_with_their_command(path):
    assert load_config(path.stem) != Config()
    assert f"--config {path.stem}" in "".join(path.read_text().splitlines()[:3])


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("train.setps=5", "Unknown key train.setps. Did you mean train.steps?"),
        ("trian.steps=5", "Did you mean train?"),
        ("model.gamma=0.5", "Did you mean loss.gamma?"),
        ("data.domains.left.rotat=90", "Did you mean data.domains.left.rotate?"),
        ("model.method=cylegan", "Did you mean cyclegan?"),
        ("loss.gamma=1.5", "loss.gamma can't be 1.5"),
        ("train.steps=0", "train.steps can't be 0"),
        ("train.steps=true", "train.steps: this is not a true-or-false key"),
        ("train.learning_rate=.nan", "train.learning_rate can't be nan"),
        ("loss.pi={left: 0.2}", "pi must sum to 1"),
        ("loss.adversarial=wasserstein", "needs model.method=stargan"),
        ("loss={game: 0, beta: 0}", "nothing to learn"),
        ("train.steps", "key=value"),
    ],
)
def test_mistakes_are_named(override, message):
    with pytest.raises(UserError) as error:
        load_config("quickstart", overrides=[override])
    assert message in str(error.value)


def test_a_repeated_section_is_refused(tmp_path):
    (tmp_path / "twice.yaml").write_text("train: {steps: 5}\ntrain: {seed: 1}\n")
    with pytest.raises(UserError, match="'train' appears twice"):
        load_config(tmp_path / "twice.yaml")


def test_exponents_without_a_point_are_numbers():
    assert load_config(None, overrides=["train.learning_rate=1e-3"]).train.learning_rate == 0.001


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(KEYS), st.text(max_size=12) | st.integers().map(str) | st.floats().map(str))
def test_any_value_is_refused_cleanly_or_survives_a_round_trip(key, value):
    try:
        config = load_config("quickstart", overrides=[f"{key}={value}"])
    except UserError as error:
        assert key.split(".")[0] in str(error)
    else:
        assert load_config(yaml.safe_load(yaml.safe_dump(config.model_dump(mode="json")))) == config


def test_a_dry_run_shows_the_config_and_writes_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    train.main(["--config", "quickstart", "--set", "train.steps=7", "--set", "train.seed=3", "--dry-run"])
    shown = load_config(yaml.safe_load(capsys.readouterr().out))
    assert (shown.train.steps, shown.train.seed, shown.data.paired_fraction) == (7, 3, 0.1)
    assert not list(tmp_path.iterdir())


def test_help_and_config_errors_do_not_import_tensorflow():
    script = """
import contextlib, sys
from mmi_tf.__main__ import COMMANDS, main
for words in [[name, "--help"] for name in COMMANDS] + [["train", "--config", "quickstart", "--set", "a=1"]]:
    with contextlib.suppress(SystemExit):
        main(words)
sys.exit("tensorflow" in sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stderr.startswith("error: Unknown key a.")


def test_the_reference_page_is_current():
    assert (SHIPPED_CONFIGS.parent / "docs" / "configuration.md").read_text() == reference()
