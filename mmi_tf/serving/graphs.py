"""Translation from raw values to raw values. `mmi_tf.load` and the SavedModel run these same graphs."""

import functools
from collections.abc import Callable, Sequence
from typing import cast

import tensorflow as tf

from mmi_tf.models.ensemble import Ensemble
from mmi_tf.models.translator import Translator
from mmi_tf.serving.tiles import map_tiles, pad_to

Graph = Callable[..., tf.Tensor]


def traced_once(function: Graph, *specs: tf.TensorSpec) -> Graph:
    return tf.function(lambda *inputs: function(*inputs), input_signature=specs, autograph=False)


class Graphs:
    """Each network is traced once, and every direction calls those traces.

    With a vector latent, pictures are resized to the training size and come out at that size. With a
    feature map they come out at the size that they went in, and the networks work at the training scale:
    on a resized copy if training resized, on tiles if it cropped.
    """

    def __init__(self, translator: Translator) -> None:
        self.translator = translator
        self.kinds = translator.kinds
        self.has_latent = isinstance(translator, Ensemble)
        self.keeps_size = translator.backbone.has_feature_map
        self.tiled = self.keeps_size and self.kinds[0].domain.fit == "crop"
        latent_shape = translator.latent_shape(self.kinds[0].shape)
        self.latent_spec = tf.TensorSpec([None] * len(latent_shape) + [latent_shape[-1]], tf.float32)
        self.encoder = functools.cache(self._trace_encoder)
        self._decoder = functools.cache(self._trace_decoder)

    def encode(self, raw: tf.Tensor, source: int) -> tf.Tensor:
        return self.encoder(source)(raw)

    def decode(self, latent: tf.Tensor, target: int) -> tf.Tensor:
        logits = self._decoder(target)(latent)
        return self.kinds[target].unscale(logits if self.tiled else self._without_padding(logits, target))

    def translate(
        self, raws: Sequence[tf.Tensor], sources: Sequence[int], target: int, weights: Sequence[float] = (1,)
    ) -> tf.Tensor:
        """Translates one source, or several views of the same examples by weighing their latents."""

        def logits_of(views: Sequence[tf.Tensor]) -> tf.Tensor:
            if not self.has_latent:
                logits = self.translator.translate(self._sample(views[0], sources[0]), sources[0], target)
            else:
                latents = [self.encode(view, source) for view, source in zip(views, sources, strict=True)]
                logits = self._decoder(target)(
                    tf.add_n([z * weight for z, weight in zip(latents, weights, strict=True)])
                )
            return self._without_padding(logits, target)

        if not self.tiled:
            return self.restore_size(self.kinds[target].unscale(logits_of(raws)), raws[0], target)
        channels = [raw.shape[-1] for raw in raws]
        together = tf.concat([tf.cast(raw, tf.float32) for raw in raws], -1) if len(raws) > 1 else raws[0]

        def tile_logits(tiles: tf.Tensor) -> tf.Tensor:
            views = zip(tf.split(tiles, channels, -1), raws, strict=True)
            return logits_of([tf.cast(view, raw.dtype) for view, raw in views])

        return map_tiles(tile_logits, together, self.kinds[target])

    def restore_size(self, output: tf.Tensor, like: tf.Tensor, target: int) -> tf.Tensor:
        """A decoded batch at the size of the input `like`, where this model keeps sizes."""
        if not self.keeps_size:
            return output
        size = tf.shape(like)[1:3]
        return output[:, : size[0], : size[1]] if self.tiled else self._resized(output, size, target)

    def _sample(self, raw: tf.Tensor, source: int) -> tf.Tensor:
        kind = self.kinds[source]
        if len(kind.shape) == 3 and not self.tiled:
            raw = tf.ensure_shape(self._resized(raw, kind.shape[:2], source), [None, *kind.domain.shape])
        multiple = self.translator.backbone.size_multiple
        if (self.tiled and multiple > 1) or any(side % multiple for side in kind.shape[:-1]):
            raw = pad_to(raw, *tf.unstack((tf.shape(raw)[1:3] + multiple - 1) // multiple * multiple))
        return kind.scale(raw)

    def _resized(self, raw: tf.Tensor, size: tf.Tensor | tuple[int, ...], domain: int) -> tf.Tensor:
        fits = tf.reduce_all(tf.shape(raw)[1:3] == size)
        return tf.cond(fits, lambda: raw, lambda: self.kinds[domain].resize(raw, size))

    def _without_padding(self, logits: tf.Tensor, target: int) -> tf.Tensor:
        shape = self.kinds[target].shape
        return logits[:, : shape[0], : shape[1]] if self.keeps_size else logits

    def _trace_encoder(self, source: int) -> Graph:
        ensemble = cast(Ensemble, self.translator)
        return traced_once(
            lambda raw: ensemble.encode(self._sample(raw, source), source), self.kinds[source].raw_spec
        )

    def _trace_decoder(self, target: int) -> Graph:
        ensemble = cast(Ensemble, self.translator)
        return traced_once(lambda latent: ensemble.decode(latent, target), self.latent_spec)
