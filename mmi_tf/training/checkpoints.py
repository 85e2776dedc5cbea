"""Saves and restores all of a model's training state."""

import sys
from collections.abc import Mapping
from pathlib import Path

import keras
import numpy as np

from mmi_tf import storage
from mmi_tf.training.divergence import Diverged
from pipeline.errors import UserError

KEPT = 2


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def save(self, state: Mapping[str, keras.Variable]) -> None:
        arrays = {name: variable.numpy() for name, variable in state.items()}
        step = int(arrays["step"])
        for name, array in arrays.items():
            if not np.isfinite(array).all():
                raise Diverged(
                    f"Training diverged by step {step}: {name} is not finite. The last checkpoint is kept."
                )
        path = self.folder / f"step-{step:09d}.npz"
        storage.write_arrays(path, arrays)
        # One from a later step is one that could not be restored.
        kept = [each for each in self._paths() if each <= path][:KEPT]
        for stale in {*self._paths(), *self.folder.glob(".step-*.partial")} - set(kept):
            stale.unlink()

    def restore(self, state: Mapping[str, keras.Variable]) -> None:
        """Restores the newest checkpoint that is whole, if there are any."""
        paths = self._paths()
        for path in paths:
            try:
                arrays = storage.read_arrays(path)
                storage.assign(state, arrays, path)
            except UserError as error:
                if path == paths[-1]:
                    raise UserError(
                        f"{error} There is no earlier checkpoint; train into a new folder."
                    ) from None
                print(f"warning: {error} Going back to the checkpoint before it.", file=sys.stderr)
            else:
                return

    def _paths(self) -> list[Path]:
        return sorted(self.folder.glob("step-*.npz"), reverse=True)
