"""The client, against stand-ins and, where it is installed, the real server."""

import shutil
import socket
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from mmi_tf.serving.client import Client
from mmi_tf.serving.schema import SCHEMA_FILE
from pipeline.codecs import codec_for
from pipeline.errors import UserError
from tests.serving.session_loader import Servable
from tests.serving.stand_ins import grpc_server, rest_server
from tests.support import random_examples

DEPLOY = Path(__file__).parents[2] / "deploy"
DEEP = "deep scan é"


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(scope="module")
def addresses(exported):
    servable = Servable(exported("mixed").folder)
    with rest_server(servable) as rest, grpc_server(servable) as grpc:
        yield {"rest": rest, "grpc": grpc}


@pytest.fixture
def client(exported, addresses):
    with Client(addresses["rest"], exported("mixed").folder) as client:
        yield client


def assert_answers_as_the_run(client, model):
    rows, photos = (random_examples(model.domains[name], 40) for name in ("table", "photo"))
    latents = client.encode(photos, "photo")
    np.testing.assert_allclose(latents, model.encode(photos, "photo"), atol=1e-4)
    np.testing.assert_allclose(client.decode(latents, "table"), model.decode(latents, "table"), atol=1e-4)
    pictures = client.translate(rows, "table", "photo")
    assert pictures.dtype == np.uint8
    np.testing.assert_allclose(pictures.astype(int), model.translate(rows, "table", "photo"), atol=1)
    files = [codec_for("image").encode(photo, model.domains["photo"])[0] for photo in photos[:2]]
    labels = [
        codec_for("label_map").open(png).values for png in client.translate_files(files, "photo", "labels")
    ]
    np.testing.assert_array_equal(labels, model.translate(photos[:2], "photo", "labels"))
    with pytest.raises(UserError, match="neither PNG nor JPEG"):
        client.translate_files([b"text"], "photo", "labels")


@pytest.mark.parametrize("protocol", ["rest", "grpc"])
def test_the_client_answers_as_the_run(exported, addresses, protocol):
    model, folder = exported("mixed")
    with Client(addresses[protocol], folder.parent) as client:
        assert_answers_as_the_run(client, model)


@pytest.mark.parametrize("protocol", ["rest", "grpc"])
def test_a_folder_pins_its_version_and_a_schema_file_does_not(exported, addresses, protocol, tmp_path):
    other = Path(shutil.copytree(exported("mixed").folder, tmp_path / "2"))
    with Client(addresses[protocol], other) as client, pytest.raises(UserError, match="Servable not found"):
        client.encode([[0, 0, 0]], "table")
    with Client(addresses[protocol], other / SCHEMA_FILE) as client:
        assert client.encode([[0, 0, 0]], "table").shape == (1, 6)


def test_deep_images_go_over_grpc(exported, addresses, client):
    model, folder = exported("mixed")
    scans = random_examples(model.domains[DEEP], 2)
    with pytest.raises(UserError, match="grpc://"):
        client.translate(scans, DEEP, "table")
    with Client(addresses["grpc"], folder) as over_grpc:
        rows = over_grpc.translate(scans, DEEP, "table")
    np.testing.assert_allclose(rows, model.translate(scans, DEEP, "table"), atol=1e-4)


def test_columns_are_matched_by_name(client):
    expected = client.encode([[1, 2, 3]], "table")
    frame = pd.DataFrame({"id": ["r1"], "z": [3], "x": [1], "y": [2]})
    np.testing.assert_array_equal(client.encode(frame, "table"), expected)
    np.testing.assert_array_equal(client.encode([[3, 2, 1]], "table", columns=["z", "y", "x"]), expected)


@pytest.mark.parametrize(
    ("values", "source", "message"),
    [
        (pd.DataFrame({"x": [1], "y": [2], "w": [3]}), "table", "needs the column 'z'"),
        ([[1, 2]], "table", "shape"),
        ([[1, 2, np.nan]], "table", "finite"),
        ([[1, 2, 3000]], "table", "Check its units"),
        (np.full((1, 12, 12, 3), 0.5), "photo", "whole numbers"),
        (np.full((1, 12, 12, 1), 60000), DEEP, "from 0 to 4095"),
        (np.full((1, 12, 12, 1), 5), "labels", "no class 5"),
        ([[1, 2, 3]], "tabel", "Did you mean 'table'"),
    ],
)
def test_input_that_contradicts_the_schema_is_refused(client, values, source, message):
    with pytest.raises(UserError, match=message):
        client.encode(values, source)


def test_a_deep_domain_has_no_bytes_route(client):
    with pytest.raises(UserError, match="send tensors"):
        client.translate_files([b""], DEEP, "photo")


def test_the_deployment_batches_as_the_client_expects(client):
    text = (DEPLOY / "batching.config").read_text()
    assert f"max_batch_size {{ value: {client.batch_size} }}" in text
    assert "pad_variable_length_inputs: false" in text
    service = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]["serving"]
    assert service["environment"]["MODEL_NAME"] == client.model
    assert f"--batching_parameters_file={service['volumes'][1]['target']}" in service["command"]


@pytest.mark.skipif(
    not shutil.which("tensorflow_model_server"), reason="tensorflow_model_server is not on the PATH"
)
def test_the_real_server(exported):
    model, folder = exported("mixed")
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        grpc_port, rest_port = first.getsockname()[1], second.getsockname()[1]
    command = [
        "tensorflow_model_server",
        f"--port={grpc_port}",
        f"--rest_api_port={rest_port}",
        "--model_name=mmi",
        f"--model_base_path={folder.parent}",
        "--enable_batching=true",
        f"--batching_parameters_file={DEPLOY / 'batching.config'}",
    ]
    with subprocess.Popen(command) as server:
        try:
            for _ in range(600):  # the REST port opens once the model is loaded and warm
                with socket.socket() as probe:
                    if server.poll() is not None or probe.connect_ex(("127.0.0.1", rest_port)) == 0:
                        break
                time.sleep(0.2)
            for address in (f"http://127.0.0.1:{rest_port}", f"grpc://127.0.0.1:{grpc_port}"):
                with Client(address, folder) as client:
                    assert_answers_as_the_run(client, model)
        finally:
            server.terminate()
