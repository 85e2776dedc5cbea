"""A trained model on NumPy arrays, in the user's own units."""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import cast

import numpy as np
import scipy.optimize
from numpy.typing import ArrayLike

from mmi_tf import storage
from mmi_tf.fitted_prior import Prior
from mmi_tf.hardware import INFERENCE_PRECISIONS, inference_precision, map_batches
from mmi_tf.inputs import as_batch, require_domain, require_latent
from mmi_tf.models import make_translator
from mmi_tf.models.ensemble import Ensemble
from mmi_tf.run_folder import RunFolder, RunState
from mmi_tf.serving.graphs import Graph, Graphs, traced_once
from pipeline.errors import UserError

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

    def __init__(self, state: RunState, precision: str = "float32") -> None:
        """With untrained weights. The networks compute in `precision`."""
        config, domains = state.config, state.domains
        self.config = config
        self._source_errors = state.source_errors
        self.domains = {domain.name: domain for domain in domains}
        self.method: str = config.model.method
        self.translator = make_translator(config, domains, precision)
        self.graphs = Graphs(self.translator)
        self.has_latent = self.graphs.has_latent
        self.parameter_counts = {
            "translators": sum(math.prod(weight.shape) for weight in self.translator.trainable_weights),
            "critics": state.critic_parameters,
        }
        vector_latent = self.has_latent and not self.graphs.keeps_size
        self.prior = Prior.standard(self.graphs.latent_spec.shape[-1]) if vector_latent else None
        self._decoder = functools.cache(self._trace_decoder)
        self._direction = functools.cache(self._trace_direction)

    @classmethod
    def from_run(cls, run: RunFolder, precision: str = "float32") -> TrainedModel:
        """`precision` is float32, bfloat16, or auto for bfloat16 where the hardware has it."""
        if precision not in INFERENCE_PRECISIONS:
            raise UserError(f"The precision must be float32, bfloat16 or auto, not '{precision}'.")
        if precision == "auto":
            precision = inference_precision()
        run.require_weights()
        model = cls(run.state, precision)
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
            require_latent("Translating from several domains, or into the same one,", self.method)
        return self._translate(views, [target])[target]

    def translate_to_all(self, x: ArrayLike, source: str) -> dict[str, np.ndarray]:
        """`x` in every other domain, encoded once."""
        return self._translate({source: x}, [name for name in self.domains if name != source])

    def encode(self, x: ArrayLike, domain: str) -> np.ndarray:
        """The shared latent."""
        require_latent("Encoding", self.method)
        return self._in_pieces(self._encoder(domain), self._batches({domain: x}), domain)

    def decode(self, z: ArrayLike, domain: str) -> np.ndarray:
        require_latent("Decoding", self.method)
        latent = np.asarray(z, np.float32)
        if not self.graphs.latent_spec.shape.is_compatible_with(latent.shape):
            raise UserError(f"Latents have the shape {self.graphs.latent_spec.shape}, not {latent.shape}.")
        return self._in_pieces(self._decoder(domain), [latent], domain)

    def vary(self, views: Mapping[str, ArrayLike], target: str, samples: int, seed: int = 0) -> np.ndarray:
        """`[samples, N, ...]`: translations from latents with noise added."""
        require_latent("Drawing varied outputs", self.method)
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

        add_noise = cast(Ensemble, self.translator).add_noise
        outputs = [self.decode(add_noise(latent, noise()), target) for _ in range(samples)]
        return np.stack([self.graphs.restore_size(y, batches[0], self.index(target)) for y in outputs])

    def sample(self, count: int, seed: int = 0) -> dict[str, np.ndarray]:
        """`count` whole tuples from the joint distribution: draws of z, decoded by every domain."""
        require_latent("Sampling", self.method)
        if self.prior is None:
            raise UserError(
                "A ResNet's prior lies around real examples. Use vary() on some instead of sample()."
            )
        latent = self.prior.draw(count, np.random.default_rng(seed))
        return {name: self.decode(latent, name) for name in self.domains}

    def index(self, domain: str) -> int:
        require_domain(domain, self.domains)
        return list(self.domains).index(domain)

    def _translate(self, views: Mapping[str, ArrayLike], targets: Sequence[str]) -> dict[str, np.ndarray]:
        batches, sources = self._batches(views), tuple(map(self.index, views))
        [source, *others] = views
        if others or not self.has_latent or batches[0].shape[1:] != self.domains[source].shape:
            functions = {name: self._direction(sources, self.index(name)) for name in targets}
            return {name: self._in_pieces(function, batches, name) for name, function in functions.items()}
        # With nothing to resize or tile, no direction needs a trace, and one latent serves all targets.
        decoders = {name: self._decoder(name) for name in targets}
        encoder = self._encoder(source)

        def into_all(pieces: list[np.ndarray]) -> dict[str, np.ndarray]:
            latent = encoder(*pieces)
            # Only a model that trained on crops leaves its padding on.
            return {
                name: decoder(latent).numpy()[:, *map(slice, self.domains[name].shape)]
                for name, decoder in decoders.items()
            }

        outputs = map_batches(into_all, self._pieces(batches, targets))
        return {
            name: np.concatenate([each.pop(name) for each in outputs])[: len(batches[0])] for name in targets
        }

    def _weights(self, sources: tuple[int, ...], target: int) -> list[float]:
        """The mixture of sources with the least expected error; an even one if their errors are unknown."""
        if self._source_errors is None:
            return [1 / len(sources)] * len(sources)
        covariance = np.array(self._source_errors[target])[np.ix_(sources, sources)]
        root = np.linalg.cholesky(covariance + 1e-4 * np.eye(len(sources)))
        weights, _ = scipy.optimize.nnls(root.T, np.linalg.solve(root, np.ones(len(sources))))
        return (weights / weights.sum()).tolist()

    def _batches(self, views: Mapping[str, ArrayLike]) -> list[np.ndarray]:
        batches = [as_batch(x, self.translator.kinds[self.index(name)].domain) for name, x in views.items()]
        if len({batch.shape[:-1] if self.graphs.keeps_size else len(batch) for batch in batches}) != 1:
            shapes = ", ".join(f"{name} {batch.shape}" for name, batch in zip(views, batches, strict=True))
            raise UserError(
                f"The sources must be views of the same examples, but their shapes differ: {shapes}."
            )
        return batches

    def _encoder(self, domain: str) -> Graph:
        return self.graphs.encoder(self.index(domain))

    def _trace_decoder(self, domain: str) -> Graph:
        index = self.index(domain)
        return traced_once(lambda latent: self.graphs.decode(latent, index), self.graphs.latent_spec)

    def _trace_direction(self, sources: tuple[int, ...], target: int) -> Graph:
        return traced_once(
            lambda *x: self.graphs.translate(x, sources, target, self._weights(sources, target)),
            *(self.graphs.kinds[source].raw_spec for source in sources),
        )

    def _in_pieces(self, function: Graph, batches: Sequence[np.ndarray], domain: str) -> np.ndarray:
        outputs = map_batches(lambda pieces: function(*pieces).numpy(), self._pieces(batches, [domain]))
        return np.concatenate(outputs)[: len(batches[0])]

    def _pieces(self, batches: Sequence[np.ndarray], targets: Sequence[str]) -> Iterator[list[np.ndarray]]:
        shapes = [batches[0].shape[1:], *(self.domains[name].shape for name in targets)]
        rows = min(max(BATCH_NUMBERS // max(map(math.prod, shapes)), 1), 4096)
        if not len(batches[0]):  # kernels refuse empty batches, so a blank example supplies the shape
            yield [np.zeros((1, *x.shape[1:]), x.dtype) for x in batches]
        for start in range(0, len(batches[0]), rows):
            yield [x[start : start + rows] for x in batches]
