"""Runs SavedModels as TensorFlow Serving does: in a session, with none of mmi-tf's code.

As a script, for each version folder: replays its warm-up requests, then answers requests.npz beside it.
"""

import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2


class Servable:
    def __init__(self, folder):
        self.session = tf.compat.v1.Session(graph=tf.Graph())
        with self.session.graph.as_default():
            self.signatures = tf.compat.v1.saved_model.load(
                self.session, ["serve"], str(folder)
            ).signature_def

    def run(self, name, inputs):
        if name not in self.signatures:
            raise KeyError(name)
        signature = self.signatures[name]
        assert signature.method_name == "tensorflow/serving/predict"
        assert set(inputs) == set(signature.inputs)
        feeds = {signature.inputs[key].name: value for key, value in inputs.items()}
        return self.session.run({key: tensor.name for key, tensor in signature.outputs.items()}, feeds)


def warmup_requests(folder):
    records = tf.data.TFRecordDataset(str(folder / "assets.extra/tf_serving_warmup_requests"))
    return [prediction_log_pb2.PredictionLog.FromString(each.numpy()).predict_log.request for each in records]


def main():
    for folder in map(Path, sys.argv[1:]):
        servable = Servable(folder)
        warmed = {"serving_default"}
        for request in warmup_requests(folder):
            name = request.model_spec.signature_name
            servable.run(name, {key: tf.make_ndarray(tensor) for key, tensor in request.inputs.items()})
            warmed.add(name)
        assert warmed == {name for name in servable.signatures if not name.startswith("__")}
        with np.load(folder.parent / "requests.npz") as requests:
            replies = {name: servable.run(name, {"inputs": x})["outputs"] for name, x in requests.items()}
        np.savez(folder.parent / "replies.npz", **replies)
    assert not {"mmi_tf", "pipeline"} & set(sys.modules)


if __name__ == "__main__":
    main()
