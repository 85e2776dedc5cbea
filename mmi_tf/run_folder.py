"""What a run stores. It is all JSON, YAML and plain arrays, so opening a run executes nothing from it."""

import contextlib
import hashlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import filelock
import pydantic
import yaml

from mmi_tf import storage
from mmi_tf.cluster import Cluster
from mmi_tf.config import Config, load_config
from mmi_tf.evaluation.config import NAMED_EXTRACTORS
from pipeline.cache import cache_folder
from pipeline.errors import UserError, refuse_newer_format
from pipeline.manifest import Domain, Manifest
from pipeline.records import Records

FORMAT_VERSION = 2
_WHERE_ABSENT = {
    "model": {
        "outer_kernel": 7,
        "copy_path": False,
        "soft_gate": False,
        "pretrained_encoder": False,
        "pretrained_zoom": 1,
        "pretrained_critic": False,
    },
    "train": {"stack": False, "zoom_pairs": False},
}
"""How an older run behaves, in the picked keys that it lacks."""
_CONFIG_HEADING = "# Edits take effect when you pass this file to train as --config.\n"


class RunState(pydantic.BaseModel):
    """run.json"""

    model_config = pydantic.ConfigDict(use_attribute_docstrings=True)

    format_version: int = FORMAT_VERSION
    requested: Config
    """The config as the user gave it."""
    config: Config
    """The same with every default picked."""
    manifest: Manifest
    domains: tuple[Domain, ...]
    """The manifest's, except that those taken over from an extended run keep that run's scaling."""
    records: str
    steps_per_minute: float | None = None
    useful_steps: int | None = None
    """Where more steps would only overfit, the most that a time budget buys."""
    source_errors: list[list[list[float]]] | None = None
    """For weighing several sources: see `cross_validation.source_errors`."""
    critic_parameters: int = 0
    stages: dict[str, str] = {}
    """For each finished stage, a fingerprint of what it was made from."""


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        if "://" in str(path):
            raise UserError(f"A run folder must be on a local or mounted disk, not at {path}.")
        self.path = Path(path)
        self.state_file = self.path / "run.json"
        self.config_file = self.path / "config.yaml"
        self.weights_file = self.path / "weights.npz"
        self.base_weights_file = self.path / "frozen_weights.npz"
        self.prior_file = self.path / "prior.npz"
        self.mined_file = self.path / "mined_pairs.npz"
        self.history_file = self.path / "history.json"
        self.metrics_file = self.path / "metrics.json"
        self.report_file = self.path / "report.html"
        self.checkpoints = self.path / "checkpoints"
        self.logs = self.path / "logs"
        self.saved_model = self.path / "saved_model"
        self._state: RunState | None = None

    @property
    def exists(self) -> bool:
        return self.state_file.exists()

    @property
    def state(self) -> RunState:
        if self._state is None:
            self._state = self._read_state()
        return self._state

    @property
    def config(self) -> Config:
        return self.state.config

    def config_with(self, overrides: Sequence[str]) -> Config:
        """The config for a later command. A feature extractor in a folder is a program that the run's maker
        chose, so it is used only if `overrides` name it again.
        """
        config, extractor = self.config, self.config.evaluate.extractor
        is_named_again = any(text.startswith("evaluate.extractor") for text in overrides)
        if extractor not in NAMED_EXTRACTORS and not is_named_again:
            print(f"Any scores use evaluate.extractor=auto. If you trust {extractor}, name it with --set.")
            config = config.replace({"evaluate.extractor": "auto"})
        return load_config(config, overrides=overrides)

    def reload(self) -> None:
        self._state = None

    def refuse_foreign_files(self) -> None:
        """A folder that is not yet a run must hold nothing that a run would write over."""
        ours = [path for path in vars(self).values() if isinstance(path, Path) and path.parent == self.path]
        if taken := [path.name for path in ours if path != self.path and path.exists()]:
            raise UserError(
                f"{self.path} is not a run folder but holds {taken[0]}. Choose another --run-dir."
            )

    def save(self, state: RunState | None = None, **changes: Any) -> None:
        """Stores a new state, or changes to it. Workers other than the chief only remember them."""
        before = None if state else self.config
        self._state = (state or self.state).model_copy(update=changes)
        if not Cluster.from_environment().is_chief:
            return
        storage.write_text(self.state_file, self._state.model_dump_json(indent=1))
        if self.config != before or not self.config_file.exists():  # otherwise a user's edits stay
            settings = yaml.safe_dump(self.config.model_dump(mode="json"), sort_keys=False)
            storage.write_text(self.config_file, _CONFIG_HEADING + settings)

    def is_current(self, stage: str, made_from: Any, *outputs: Path) -> bool:
        return self.state.stages.get(stage) == _fingerprint(made_from) and all(map(Path.exists, outputs))

    @contextlib.contextmanager
    def stage(self, stage: str, made_from: Any) -> Iterator[None]:
        """Marks a stage as stale while its outputs are written, and as current afterwards."""
        self.mark_stale(stage)
        yield
        self.mark_current(stage, made_from)

    def mark_stale(self, stage: str) -> None:
        self.save(stages={name: mark for name, mark in self.state.stages.items() if name != stage})

    def mark_current(self, stage: str, made_from: Any) -> None:
        self.save(stages={**self.state.stages, stage: _fingerprint(made_from)})

    def require_weights(self) -> None:
        if self.state and not self.weights_file.exists():
            raise UserError(f"{self.path} has no trained weights yet. Run its train command again.")

    def weights_digest(self) -> str:
        self.require_weights()
        with self.weights_file.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def history(self) -> list[dict[str, float]]:
        return json.loads(self.history_file.read_bytes()) if self.history_file.exists() else []

    def records(self, path: str | None = None) -> Records:
        """The records that the run trained on: at `path`, where they were then, or in the cache."""
        fingerprint = self.state.manifest.fingerprint
        places = (
            [f"{path}/{fingerprint}", path]
            if path
            else [self.state.records, cache_folder() / "records" / fingerprint]
        )
        for place in places:
            with contextlib.suppress(UserError):
                records = Records(str(place))
                if records.manifest.fingerprint == fingerprint:
                    return records
        raise UserError(
            f"This needs the run's records, which are not at {places[0]}. Give their folder with --records, "
            "or make them again with python -m pipeline.preprocess."
        )

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other writers out. The system drops the lock when its holder dies."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout:
            raise UserError(f"Another process is writing to {self.path}.") from None
        with lock:
            self.reload()
            yield

    def _read_state(self) -> RunState:
        if not self.exists:
            raise UserError(f"{self.path} is not a run folder: it has no run.json.")
        try:
            stored = json.loads(self.state_file.read_bytes())
            refuse_newer_format(f"The run in {self.path}", stored["format_version"], FORMAT_VERSION)
            for section, values in _WHERE_ABSENT.items():
                stored["config"][section] = values | stored["config"][section]
            return RunState.model_validate(stored | {"format_version": FORMAT_VERSION})
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{self.state_file} is damaged: {str(error).splitlines()[0]}") from None


def _fingerprint(made_from: Any) -> str:
    return hashlib.sha256(json.dumps(made_from, sort_keys=True).encode()).hexdigest()[:16]
