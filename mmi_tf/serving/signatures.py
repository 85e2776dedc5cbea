"""The functions that an export serves. What belongs to one domain is traced once, and pairs only call it."""

import functools

import tensorflow as tf

from mmi_tf.serving import image_bytes
from mmi_tf.serving.graphs import Graph, Graphs, traced_once
from mmi_tf.serving.schema import Schema, Signature

FILE = tf.TensorSpec([], tf.string)
FILES = tf.TensorSpec([None], tf.string)
SIZES = tf.TensorSpec([None, 2], tf.int32)


class Signatures:
    def __init__(self, graphs: Graphs, schema: Schema) -> None:
        self._graphs, self._schema = graphs, schema
        self._index = {domain.name: index for index, domain in enumerate(schema.domains)}
        self._decode_file = traced_once(image_bytes.decode, FILE)
        self._pair = functools.cache(self._trace_pair)
        self._reader = functools.cache(self._trace_reader)
        self._writer = functools.cache(self._trace_writer)

    def by_name(self) -> dict[str, Graph]:
        functions = {self._schema.name_of(each): self._function(each) for each in self._schema.signatures()}
        return {"serving_default": next(iter(functions.values())), **functions}

    def _function(self, signature: Signature) -> Graph:
        graphs = self._graphs
        source, target = (self._index.get(name, 0) for name in (signature.source, signature.target))
        function, spec = {
            "tensor": (lambda x: self._pair(source, target)(x), graphs.kinds[source].raw_spec),
            "bytes": (lambda files: self._translate_files(files, source, target), FILES),
            "encode": (lambda x: graphs.encode(x, source), graphs.kinds[source].raw_spec),
            "decode": (lambda z: graphs.decode(z, target), graphs.latent_spec),
        }[signature.route]
        named = tf.TensorSpec.from_spec(spec, signature.input_key)
        return traced_once(lambda inputs: {signature.output_key: function(inputs)}, named)

    def _translate_files(self, files: tf.Tensor, source: int, target: int) -> tf.Tensor:
        translate = self._pair(source, target)
        if not self._graphs.tiled:  # at the training size, files of any sizes make one batch
            batch, sizes = self._reader(source)(files)
            return self._writer(target)(translate(batch), sizes)

        def translate_one(file: tf.Tensor) -> tf.Tensor:
            return image_bytes.encode(translate(self._read(file, source))[0])

        return tf.map_fn(translate_one, files, parallel_iterations=1)

    def _read(self, file: tf.Tensor, source: int) -> tf.Tensor:
        return image_bytes.in_channels(self._decode_file(file), self._schema.domains[source].shape[-1])[None]

    def _trace_pair(self, source: int, target: int) -> Graph:
        graphs = self._graphs
        return traced_once(lambda x: graphs.translate([x], [source], target), graphs.kinds[source].raw_spec)

    def _trace_reader(self, source: int) -> Graph:
        kind = self._graphs.kinds[source]

        def read(file: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            picture = self._read(file, source)
            return kind.resize(picture, kind.shape[:2])[0], tf.shape(picture)[1:3]

        return traced_once(
            lambda files: tf.map_fn(read, files, fn_output_signature=(tf.uint8, tf.int32)), FILES
        )

    def _trace_writer(self, target: int) -> Graph:
        def write(example: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
            picture, size = example
            sized = self._graphs.restore_size(picture[None], tf.zeros([0, size[0], size[1], 0]), target)
            return image_bytes.encode(sized[0])

        return traced_once(
            lambda *batch: tf.map_fn(write, batch, fn_output_signature=tf.string),
            self._graphs.kinds[target].raw_spec,
            SIZES,
        )
