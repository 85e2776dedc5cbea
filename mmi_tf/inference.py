"""A trained model on NumPy arrays, in the user's own units."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import scipy.optimize
import tensorflow as tf
from numpy.typing import ArrayLike

from mmi_tf import storage
from mmi_tf.fitted_prior import Prior
from mmi_tf.inputs import as_batch
from mmi_tf.models import make_translator
from mmi_tf.run_folder import RunFolder, RunState
from mmi_tf.serving.graphs import Graphs
from pipeline.errors import UserError
from pipeline.settings import nearest

BATCH_NUMBERS = 2**19
"""Work goes through the networks in pieces of about this many input or output values."""
VARIETY = 0.2
"""`vary` moves a vector latent by this share of the difference between two draws from the prior."""


class TrainedModel:
    """Translates among a run's domains.

    Arrays are batches: `[N, height, width, channels]` in the domain's integer type for images and label
    maps (a single channel may be left out), and `[N, columns]` for vectors and sentence embeddings.

        model = mmi_tf.load("runs/quickstart")
        turned = model.translate(digits, "upright", "left")
    """

    def __init__(self, state: RunState) -> None:
        """With untrained weights."""
        config, domains = state.config, state.domains
        self.config = config
        self._source_errors = state.source_errors
        self.domains = {domain.name: domain for domain in domains}
        self.method: str = config.model.method
        self.translator = make_translator(config, domains)
        self.graphs = Graphs(self.translator)
        self.has_latent = self.graphs.has_latent
        self.parameter_counts = {
            "translators": self.translator.count_params(),
            "critics": state.critic_parameters,
        }
        vector_latent = self.has_latent and not self.graphs.keeps_size
        self.prior = Prior.standard(self.graphs.latent_spec.shape[-1]) if vector_latent else None
        self._function = functools.cache(self._trace)

    @classmethod
    def from_run(cls, run: RunFolder) -> "TrainedModel":
        run.require_weights()
        model = cls(run.state)
        model.set_weights(storage.read_arrays(run.weights_file), run.weights_file)
        if run.prior_file.exists():
            model.prior = Prior(**storage.read_arrays(run.prior_file))
        return model

    def set_weights(self, arrays: Mapping[str, np.ndarray], origin: Path) -> None:
        storage.assign(self.translator.named_weights(), arrays, origin)

    def translate(self, x: ArrayLike, source: str, target: str) -> np.ndarray:
        return self.fuse({source: x}, target)

    def fuse(self, views: Mapping[str, ArrayLike], target: str) -> np.ndarray:
        """Translates several views of the same examples, row for row, into `target`."""
        if len(views) > 1 or target in views:
            self._require_latent("Translating from several domains, or into the same one,")
        batches = self._batches(views)
        function = self._function("translate", tuple(map(self.index, views)), self.index(target))
        return self._in_pieces(function, batches, target)

    def translate_to_all(self, x: ArrayLike, source: str) -> dict[str, np.ndarray]:
        """`x` in every other domain, encoded once."""
        others = [name for name in self.domains if name != source]
        [batch] = self._batches({source: x})
        if not self.has_latent or batch.shape[1:] != self.domains[source].shape or self.graphs.tiled:
            return {target: self.translate(batch, source, target) for target in others}
        latent = self.encode(batch, source)
        return {target: self.decode(latent, target) for target in others}

    def encode(self, x: ArrayLike, domain: str) -> np.ndarray:
        """The shared latent."""
        self._require_latent("Encoding")
        return self._in_pieces(
            self._function("encode", (), self.index(domain)), self._batches({domain: x}), domain
        )

    def decode(self, z: ArrayLike, domain: str) -> np.ndarray:
        self._require_latent("Decoding")
        latent = np.asarray(z, np.float32)
        if not self.graphs.latent_spec.shape.is_compatible_with(latent.shape):
            raise UserError(f"Latents have the shape {self.graphs.latent_spec.shape}, not {latent.shape}.")
        return self._in_pieces(self._function("decode", (), self.index(domain)), [latent], domain)

    def vary(self, views: Mapping[str, ArrayLike], target: str, samples: int, seed: int = 0) -> np.ndarray:
        """`[samples, N, ...]`: translations from latents with noise added."""
        self._require_latent("Drawing varied outputs")
        batches = self._batches(views)
        latents = [self.encode(x, name) for name, x in zip(views, batches, strict=True)]
        latent: np.ndarray = np.average(
            latents, 0, self._weights(tuple(map(self.index, views)), self.index(target))
        )
        random = np.random.default_rng(seed)

        def noise() -> np.ndarray:
            if self.prior is None:
                return self.config.model.prior_noise * random.standard_normal(np.shape(latent))
            return VARIETY * (self.prior.draw(len(latent), random) - self.prior.draw(len(latent), random))

        outputs = [self.decode(latent + noise(), target) for _ in range(samples)]
        return np.stack([self.graphs.restore_size(y, batches[0], self.index(target)) for y in outputs])

    def sample(self, count: int, seed: int = 0) -> dict[str, np.ndarray]:
        """`count` whole tuples from the joint distribution: draws of z, decoded by every domain."""
        self._require_latent("Sampling")
        if self.prior is None:
            raise UserError(
                "A ResNet's prior lies around real examples. Use vary() on some instead of sample()."
            )
        latent = self.prior.draw(count, np.random.default_rng(seed))
        return {name: self.decode(latent, name) for name in self.domains}

    def index(self, domain: str) -> int:
        if domain not in self.domains:
            raise UserError(
                f"The model has no domain '{domain}'. Did you mean '{nearest(domain, self.domains)}'? "
                f"It has: {', '.join(self.domains)}."
            )
        return list(self.domains).index(domain)

    def _weights(self, sources: tuple[int, ...], target: int) -> list[float]:
        """The mixture of sources with the least expected error; an even one if their errors are unknown."""
        if self._source_errors is None:
            return [1 / len(sources)] * len(sources)
        covariance = np.array(self._source_errors[target])[np.ix_(sources, sources)]
        root = np.linalg.cholesky(covariance + 1e-4 * np.eye(len(sources)))
        weights, _ = scipy.optimize.nnls(root.T, np.linalg.solve(root, np.ones(len(sources))))
        return (weights / weights.sum()).tolist()

    def _require_latent(self, action: str) -> None:
        if not self.has_latent:
            raise UserError(f"{action} needs a shared latent, which {self.method} does not have.")

    def _batches(self, views: Mapping[str, ArrayLike]) -> list[np.ndarray]:
        batches = [as_batch(x, self.translator.kinds[self.index(name)].domain) for name, x in views.items()]
        if len({batch.shape[:-1] if self.graphs.keeps_size else len(batch) for batch in batches}) != 1:
            shapes = ", ".join(f"{name} {batch.shape}" for name, batch in zip(views, batches, strict=True))
            raise UserError(
                f"The sources must be views of the same examples, but their shapes differ: {shapes}."
            )
        return batches

    def _trace(self, action: str, sources: tuple[int, ...], domain: int) -> Callable[..., tf.Tensor]:
        graphs = self.graphs
        function, specs = {
            "translate": (
                lambda *x: graphs.translate(x, sources, domain, self._weights(sources, domain)),
                [graphs.kinds[i].raw_spec for i in sources],
            ),
            "encode": (lambda x: graphs.encode(x, domain), [graphs.kinds[domain].raw_spec]),
            "decode": (lambda z: graphs.decode(z, domain), [graphs.latent_spec]),
        }[action]
        return tf.function(function, input_signature=specs, autograph=False)

    def _in_pieces(
        self, function: Callable[..., tf.Tensor], batches: Sequence[np.ndarray], domain: str
    ) -> np.ndarray:
        numbers = max(math.prod(batches[0].shape[1:]), math.prod(self.domains[domain].shape))
        rows = min(max(BATCH_NUMBERS // numbers, 1), 4096)
        if not len(batches[0]):  # kernels refuse empty batches, so a blank example supplies the shape
            return function(*(np.zeros((1, *x.shape[1:]), x.dtype) for x in batches)).numpy()[:0]
        starts = range(0, len(batches[0]), rows)
        return np.concatenate(
            [function(*(x[start : start + rows] for x in batches)).numpy() for start in starts]
        )
