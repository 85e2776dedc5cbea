"""What an export holds, and that it answers as the run does."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from mmi_tf.serving.saved_model import write_saved_model
from mmi_tf.serving.schema import SCHEMA_FILE, Signature, describe, read_schema
from pipeline.errors import UserError
from tests.serving import session_loader
from tests.serving.conftest import MODELS
from tests.support import image_domain, random_examples, vector_domain


def expected_calls(model, schema):
    """Each tensor signature's input, with pictures at an odd size, and what the run makes of it."""
    calls = {}
    for signature in schema.signatures():
        route, source, target = signature
        domain = model.domains[source or target]
        size = (31, 45, domain.shape[-1]) if len(domain.shape) == 3 else domain.shape
        x = random_examples(domain.model_copy(update={"shape": size}), 3)
        if route == "tensor":
            calls[schema.name_of(signature)] = x, model.translate(x, source, target)
        elif route == "encode":
            calls[schema.name_of(signature)] = x, model.encode(x, source)
        elif route == "decode":
            z = model.encode(x, target)
            calls[schema.name_of(signature)] = z, model.decode(z, target)
    return {"serving_default": next(iter(calls.values())), **calls}


def assert_same(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    np.testing.assert_allclose(actual.astype(float), expected, atol=1e-4 if actual.dtype.kind == "f" else 1)


def test_every_signature_answers_as_the_run_in_a_process_without_our_code(exported, tmp_path):
    calls = {}
    for model, folder in map(exported, MODELS):
        calls[folder] = expected_calls(model, read_schema(folder))
        np.savez(folder.parent / "requests.npz", **{name: x for name, (x, _) in calls[folder].items()})
    command = [sys.executable, "-I", session_loader.__file__, *calls]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    for folder, expected in calls.items():
        with np.load(folder.parent / "replies.npz") as replies:
            for name, (_, outputs) in expected.items():
                assert_same(replies[name], outputs)


def test_signatures_have_their_documented_names(exported):
    def names(model):
        return {name for name in session_loader.Servable(exported(model).folder).signatures if name[0] != "_"}

    assert names("cyclegan") == names("stargan") == {"serving_default", "a_to_b", "b_to_a"}
    mixed = names("mixed")
    assert {"deep_scan_e_to_table", "encode_photo", "decode_labels"} < mixed
    assert {name for name in mixed if name.endswith("_bytes")} == {"photo_to_labels_bytes"}


@pytest.mark.parametrize("name", ["resize", "crop"])
def test_an_example_does_not_depend_on_its_batch(exported, name):
    model, folder = exported(name)
    servable = session_loader.Servable(folder)
    x = random_examples(model.domains["colour"], 6)
    x[1:] //= 4
    together, alone = (servable.run("colour_to_grey", {"inputs": batch})["outputs"] for batch in (x, x[:1]))
    assert together[0].std() > 1
    assert_same(alone, together[:1])


def test_weights_stand_once_and_nothing_is_compiled(exported):
    model, folder = exported("mixed")
    stored = [shape for name, shape in tf.train.list_variables(str(folder / "variables/variables")) if shape]
    assert sum(map(np.prod, stored)) == model.parameter_counts["translators"]
    assert b"_XlaMustCompile\x12\x02(\x01" not in (folder / "saved_model.pb").read_bytes()


def test_the_schema_gives_types_ranges_and_column_order(exported):
    domains = json.loads((exported("mixed").folder / SCHEMA_FILE).read_bytes())["domains"]
    assert [domain["dtype"] for domain in domains] == ["uint8", "uint8", "uint16", "float32"]
    assert (domains[1]["class_values"], domains[2]["value_range"]) == ([0, 3, 7], [0, 4095])
    assert domains[3]["columns"] == ["x", "y", "z"]


@pytest.mark.parametrize(
    "names",
    [["a b", "a_b"], ["a", "b", "b_bytes"], ["a", "a_to_b", "b_to_a"], ["猫", "犬"], ["encode", "x", "to_x"]],
)
def test_signature_names_are_safe_and_distinct(names):
    schema = describe([image_domain(name) for name in names], "mmi_ali", (4,), False)
    signatures = [schema.name_of(signature) for signature in schema.signatures()]
    assert len(set(signatures)) == len(signatures)
    with tf.Graph().as_default():
        assert [tf.constant(0, name=name).op.name for name in signatures] == signatures


def test_the_schema_names_an_encoder_without_its_path():
    encoders = {"a": "/home/ada/encoders/mini", "b": "owner/model"}
    domains = [vector_domain(name, kind="text", encoder=encoder) for name, encoder in encoders.items()]
    schema = describe(domains, "mmi_ali", (4,), False)
    assert [domain.encoder for domain in schema.domains] == ["mini", "owner/model"]
    assert schema.name_of(Signature("decode", target="b")) == "decode_b"


@pytest.mark.parametrize(("text", "message"), [('{"format_version": 99}', "Upgrade"), ("{", "damaged")])
def test_a_newer_or_damaged_schema_is_refused(exported, tmp_path, text, message):
    folder = Path(shutil.copytree(exported("cyclegan").folder, tmp_path / "1"))
    (folder / SCHEMA_FILE).write_text(text)
    with pytest.raises(UserError, match=message):
        read_schema(folder)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_a_user_error(exported, tmp_path):
    (tmp_path / "assets.extra").mkdir()
    (tmp_path / "assets.extra/tf_serving_warmup_requests").symlink_to("/dev/full")
    with pytest.raises(UserError, match="No space left on device"):
        write_saved_model(exported("cyclegan").model, tmp_path)
