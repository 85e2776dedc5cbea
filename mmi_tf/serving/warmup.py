"""Requests that TensorFlow Serving runs before it takes traffic. They are blank, so they reveal no data."""

import itertools
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_log_pb2

from mmi_tf.serving.schema import Schema, Signature

WARMUP_FILE = "assets.extra/tf_serving_warmup_requests"
MOST_REQUESTS = 1000
"""The server refuses a model that has more."""


def write_warmup(schema: Schema, folder: Path) -> None:
    """One request for each signature, because the server prepares each on its first use."""
    with tf.io.TFRecordWriter(str(folder / WARMUP_FILE)) as writer:
        for signature in itertools.islice(schema.signatures(), MOST_REQUESTS):
            request = predict_pb2.PredictRequest(
                model_spec={"signature_name": schema.name_of(signature)},
                inputs={signature.input_key: _blank_input(schema, signature)},
            )
            writer.write(
                prediction_log_pb2.PredictionLog(predict_log={"request": request}).SerializeToString()
            )


def _blank_input(schema: Schema, signature: Signature) -> object:
    """A tensor proto repeats its last value to fill its shape, which keeps these to a few bytes each."""
    if signature.route == "decode":
        return tf.make_tensor_proto(0, tf.float32, [1, *(schema.latent_shape or ())])
    domain = schema.domain(signature.source)
    if signature.route == "bytes":
        return tf.make_tensor_proto([tf.io.encode_png(np.zeros(domain.shape, np.uint8)).numpy()])
    return tf.make_tensor_proto(0, domain.dtype, [1, *domain.shape])
