"""What evaluation needs from a model, whatever its method."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np

from pipeline.manifest import Domain


class Translator(Protocol):
    """Arrays are batches in the user's units."""

    @property
    def method(self) -> str: ...

    @property
    def domains(self) -> Mapping[str, Domain]: ...

    @property
    def parameter_counts(self) -> Mapping[str, int]: ...

    @property
    def has_latent(self) -> bool: ...

    def translate(self, x: np.ndarray, source: str, target: str, /) -> np.ndarray: ...

    def translate_to_all(self, x: np.ndarray, source: str, /) -> Mapping[str, np.ndarray]: ...

    def fuse(self, sources: dict[str, np.ndarray], target: str, /) -> np.ndarray:
        """Translates from several sources at once. Called only on a model that `has_latent`."""
