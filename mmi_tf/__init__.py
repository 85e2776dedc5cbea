"""MMI-ALI: one model that translates among many domains.

Importing this package is cheap. TensorFlow starts when a function needs it.
"""

# Or inspect.signature would evaluate the types that only a type checker imports.
from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipeline.errors import UserError

if TYPE_CHECKING:
    from mmi_tf.config import Config
    from mmi_tf.inference import TrainedModel

__all__ = ["UserError", "load", "train_run"]


def train_run(
    config: str | Path | Mapping[str, Any] | Config | None = None,
    run_dir: str | Path | None = None,
    data: str | Path | None = None,
    overrides: Iterable[str] = (),
) -> Path:
    """Preprocesses, trains, evaluates and exports, as `python -m mmi_tf.train` does. Returns the run folder.

    `config` is a shipped config's name, a YAML file, or its sections as a dictionary.
    """
    from mmi_tf import chain
    from mmi_tf.config import load_config

    checked = load_config(config, data, overrides)
    folder = Path(run_dir or chain.default_run_dir(config, checked))
    chain.run_all(checked, folder)
    return folder


def load(run_dir: str | Path, precision: str = "float32") -> TrainedModel:
    """The model in a run folder, with `translate`, `encode`, `decode` and `sample` on NumPy arrays.

    `precision="auto"` computes in bfloat16 where the hardware has it, which is faster and less exact.
    """
    from mmi_tf.run_folder import RunFolder
    from pipeline import backend

    run = RunFolder(run_dir)
    run.require_weights()
    backend.start()
    from mmi_tf.inference import TrainedModel

    return TrainedModel.from_run(run, precision)
