"""MMI-ALI on tables of one width, trained as if they were a single domain (`train.stack`).

The objective is `MmiAli`'s, on lists of one [rows, domains, columns] tensor. The graph then has one size for
any number of domains. What is stored, scored and exported is a plain `Ensemble`.
"""

from collections.abc import Callable, Sequence

import keras
import numpy as np
import tensorflow as tf

from mmi_tf.config import Config, picked
from mmi_tf.kinds.base import distance
from mmi_tf.kinds.vector import VectorKind
from mmi_tf.models import objective
from mmi_tf.models.ensemble import Ensemble
from mmi_tf.models.mmi_ali import MmiAli
from mmi_tf.models.translator import Translator, built
from mmi_tf.networks.stacked import stack


class StackedEnsemble(Ensemble):
    def __init__(self, ensemble: Ensemble) -> None:
        Translator.__init__(self, ensemble.kinds, ensemble.backbone)  # it makes no networks of its own
        self.encoders, self.decoders = [stack(ensemble.encoders)], [stack(ensemble.decoders)]
        self.code_size = ensemble.code_size

    def networks(self) -> dict[str, keras.Layer]:
        return {"encoder": self.encoders[0], "decoder": self.decoders[0]}


class StackedMmiAli(MmiAli):
    def __init__(self, ensemble: Ensemble, config: Config) -> None:
        super().__init__(StackedEnsemble(ensemble), config)
        domains = [kind.domain for kind in self.kinds]
        statistics = {name: [getattr(domain, name) for domain in domains] for name in ("mean", "std")}
        self.stacked_kind = VectorKind(domains[0].model_copy(update=statistics))

    def averaged_weights(self) -> dict[str, np.ndarray]:
        return {
            stacked_name.replace("/", f"/{name}/"): values[domain % len(values)]
            for stacked_name, values in super().averaged_weights().items()
            for domain, name in enumerate(self.names)
        }

    def new_critics(self) -> list[keras.Layer]:
        shape = self.kinds[0].shape
        shapes = ((len(self.kinds), *each) for each in (shape, self.translator.latent_shape(shape)))
        return [built(stack(super().new_critics()), *shapes)]

    def scale(self, raws: Sequence[tf.Tensor]) -> list[tf.Tensor]:
        return [self.stacked_kind.scale(tf.stack(raws, 1))] if raws else []

    def activate(self, logits: Sequence[tf.Tensor]) -> list[tf.Tensor]:
        return [self.stacked_kind.activate(logits[0])]

    def distances(self, logits: Sequence[tf.Tensor], targets: Sequence[tf.Tensor]) -> tf.Tensor:
        target = tf.stop_gradient(objective.repeat_rows(targets[0], logits[0].shape[0]))
        norm = picked(self.settings.loss.distance)
        return self.per_example(lambda a, b: distance(a, b, norm), self.activate(logits), [target])

    def input_noise(self) -> list[np.ndarray]:
        return [np.stack(super().input_noise())[:, None]]

    def as_table(self, values: Sequence[tf.Tensor]) -> tf.Tensor:
        return tf.transpose(values[0], [1, 0, 2])

    def from_table(self, table: tf.Tensor) -> list[tf.Tensor]:
        return [tf.transpose(table, [1, 0, 2])]

    def per_example(self, loss: Callable[..., tf.Tensor], *values: Sequence[tf.Tensor]) -> tf.Tensor:
        rows = (tf.reshape(table, [-1, table.shape[-1]]) for table in map(self.as_table, values))
        return tf.reshape(loss(*rows), [len(self.kinds), -1])
