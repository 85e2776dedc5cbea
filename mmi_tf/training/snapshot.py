"""The averaged model in the middle of training, as users would get it."""

import functools

import numpy as np
from threadpoolctl import threadpool_limits

from mmi_tf import storage
from mmi_tf.evaluation.pictures import direction_grid
from mmi_tf.fitted_prior import MAX_LATENTS, Prior
from mmi_tf.inference import TrainedModel
from mmi_tf.models.adversarial import AdversarialModel
from mmi_tf.run_folder import RunFolder
from pipeline.manifest import Domain, Split
from pipeline.records import Records

GRID_PICTURES, GRID_POINTS = 6, 256
ROWS_PER_READ = 256


class Snapshot:
    def __init__(self, run: RunFolder, records: Records, model: AdversarialModel) -> None:
        self.run = run
        self.records = records
        self.model = model

    def save(self) -> None:
        """The prior goes first, so that no kill leaves weights without one."""
        weights = self.model.averaged_weights()
        if self._copy.prior is not None:
            self._copy.set_weights(weights, self.run.path)
            latents = self._training_latents()
            if np.isfinite(latents).all():  # otherwise the next step reports the divergence
                with threadpool_limits(1):
                    storage.write_arrays(self.run.prior_file, Prior.fit(latents)._asdict())
        storage.write_arrays(self.run.weights_file, weights)

    def draw(self) -> np.ndarray | None:
        """Fixed examples in all directions."""
        if not self.run.config.evaluate.show_examples:
            return None
        self._copy.set_weights(self.model.averaged_weights(), self.run.path)
        examples = {domain.name: self._grid_examples(domain) for domain in self.records.manifest.domains}
        return direction_grid(self._copy, examples)

    @functools.cached_property
    def _copy(self) -> TrainedModel:
        """Built late, so that the first step need not wait for it."""
        return TrainedModel(self.run.state)

    def _training_latents(self) -> np.ndarray:
        domains = self.records.manifest.domains
        latents = []
        for domain in domains:
            rows = np.arange(min(domain.counts["train"], max(MAX_LATENTS // len(domains), 1)))
            for piece in np.array_split(rows, len(rows) // ROWS_PER_READ + 1):
                latents.append(self._copy.encode(self.records.read(domain.name, "train", piece), domain.name))
        return np.concatenate(latents)

    def _grid_examples(self, domain: Domain) -> np.ndarray:
        split: Split = "validation" if domain.counts["validation"] else "train"
        count = GRID_PICTURES if len(domain.shape) == 3 else GRID_POINTS
        return self.records.read(domain.name, split, np.arange(min(count, domain.counts[split])))
