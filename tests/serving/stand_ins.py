"""Loopback stand-ins for TensorFlow Serving's Predict API, with its documented requests and replies."""

import base64
import contextlib
import http.server
import json
import threading
from concurrent import futures

import grpc
import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc


@contextlib.contextmanager
def rest_server(servable):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path not in ("/v1/models/mmi:predict", "/v1/models/mmi/versions/1:predict"):
                return self.reply(404, error="Servable not found for request")
            [key] = servable.signatures[request["signature_name"]].inputs
            values = [
                base64.b64decode(each["b64"]) if isinstance(each, dict) else each
                for each in request["instances"]
            ]
            try:
                [(key, outputs)] = servable.run(request["signature_name"], {key: values}).items()
            except tf.errors.OpError as error:
                return self.reply(400, error=error.message)
            if key.endswith("_bytes"):
                outputs = np.array([{"b64": base64.b64encode(each).decode()} for each in outputs])
            return self.reply(200, predictions=outputs.tolist())

        def reply(self, status, **body):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@contextlib.contextmanager
def grpc_server(servable):
    class Service(prediction_service_pb2_grpc.PredictionServiceServicer):
        def Predict(self, request, context):
            spec = request.model_spec
            if spec.name != "mmi" or (spec.HasField("version") and spec.version.value != 1):
                context.abort(grpc.StatusCode.NOT_FOUND, "Servable not found for request")
            try:
                inputs = {key: tf.make_ndarray(tensor) for key, tensor in request.inputs.items()}
                outputs = servable.run(spec.signature_name, inputs)
            except tf.errors.OpError as error:
                context.abort(grpc.StatusCode.INVALID_ARGUMENT, error.message[-1000:])
            return predict_pb2.PredictResponse(
                outputs={k: tf.make_tensor_proto(v) for k, v in outputs.items()}
            )

    server = grpc.server(futures.ThreadPoolExecutor(1))
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(Service(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    yield f"grpc://127.0.0.1:{port}"
    server.stop(None)
