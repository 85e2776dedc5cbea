"""TensorFlow Serving's Predict call, over REST and over gRPC. Encoded files travel as arrays of objects."""

import base64
import urllib.parse
from typing import NamedTuple

import numpy as np
import requests

from pipeline import backend
from pipeline.errors import UserError


class Call(NamedTuple):
    model: str
    version: int | None
    signature: str
    input_key: str
    output_key: str
    inputs: np.ndarray
    output_dtype: np.dtype


class Rest:
    def __init__(self, address: str, timeout: float) -> None:
        self._address, self._timeout = address.rstrip("/"), timeout
        self._session = requests.Session()

    def predict(self, call: Call) -> np.ndarray:
        if np.dtype(np.uint16) in (call.inputs.dtype, call.output_dtype):
            raise UserError("TensorFlow Serving's REST API has no 16-bit images. Use a grpc:// address.")
        values = call.inputs.tolist()
        is_files = call.inputs.dtype == object
        if is_files:
            values = [{"b64": base64.b64encode(file).decode()} for file in values]
        version = "" if call.version is None else f"/versions/{call.version}"
        try:
            response = self._session.post(
                f"{self._address}/v1/models/{urllib.parse.quote(call.model)}{version}:predict",
                json={"signature_name": call.signature, "instances": values},
                timeout=self._timeout,
            )
            reply = response.json()
        except requests.RequestException as error:
            raise UserError(f"TensorFlow Serving did not answer at {self._address}: {error}") from None
        if "predictions" not in reply:
            raise UserError(f"The server refused {call.signature}: {reply.get('error', response.reason)}")
        outputs = reply["predictions"]
        return np.array(
            [base64.b64decode(file["b64"]) for file in outputs] if is_files else outputs, call.output_dtype
        )

    def close(self) -> None:
        self._session.close()


class Grpc:
    def __init__(self, address: str, timeout: float) -> None:
        backend.start()  # the messages' definitions import TensorFlow
        import grpc
        from tensorflow_serving.apis import prediction_service_pb2_grpc

        scheme, _, target = address.rstrip("/").partition("://")
        options = [("grpc.max_receive_message_length", -1)]  # the default of 4 MB is one small photo
        self._channel = (
            grpc.secure_channel(target, grpc.ssl_channel_credentials(), options)
            if scheme == "grpcs"
            else grpc.insecure_channel(target, options)
        )
        self._stub = prediction_service_pb2_grpc.PredictionServiceStub(self._channel)
        self._timeout = timeout

    def predict(self, call: Call) -> np.ndarray:
        import grpc
        import tensorflow as tf
        from tensorflow_serving.apis import predict_pb2

        request = predict_pb2.PredictRequest(
            model_spec={"name": call.model, "signature_name": call.signature},
            inputs={call.input_key: tf.make_tensor_proto(call.inputs)},
        )
        if call.version is not None:
            request.model_spec.version.value = call.version
        try:
            reply = self._stub.Predict(request, timeout=self._timeout)
        except grpc.RpcError as error:
            raise UserError(
                f"The call to {call.signature} failed ({error.code().name}): {error.details()}"
            ) from None
        return tf.make_ndarray(reply.outputs[call.output_key])

    def close(self) -> None:
        self._channel.close()


def connect(address: str, timeout: float) -> Rest | Grpc:
    if address.startswith(("http://", "https://")):
        return Rest(address, timeout)
    if address.startswith(("grpc://", "grpcs://")):
        return Grpc(address, timeout)
    raise UserError(
        f"A server's address starts with http://, https://, grpc:// or grpcs://, unlike '{address}'."
    )
