import functools
from pathlib import Path
from typing import Any, NamedTuple

import pytest

import mmi_tf
from pipeline import backend
from tests.support import image_domain, label_domain, make_run, vector_domain

RESNET = ["model.backbone=resnet"]
MODELS = {
    "mixed": (
        [
            image_domain("photo", (12, 12, 3)),
            label_domain("labels"),
            image_domain("deep scan é", dtype="uint16", value_range=(0, 4095), mean=(2000,)),
            vector_domain("table", columns=("x", "y", "z")),
        ],
        [],
    ),
    "resize": ([image_domain("colour", (24, 24, 3)), image_domain("grey", (24, 24, 1))], RESNET),
    "crop": (
        [image_domain("colour", (24, 24, 3), fit="crop"), image_domain("grey", (24, 24, 1), fit="crop")],
        [*RESNET, "data.fit=crop"],
    ),
    "painting": (
        [image_domain("colour", (24, 24, 3)), image_domain("grey", (24, 24, 1))],
        [*RESNET, "model.copy_path=false"],
    ),
    "cyclegan": ([vector_domain("a"), vector_domain("b", 2)], ["model.method=cyclegan"]),
    "stargan": ([vector_domain("a"), vector_domain("b", 2)], ["model.method=stargan"]),
}


class Export(NamedTuple):
    model: Any
    folder: Path


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """Makes each of MODELS once, as version 1 of a model folder."""
    backend.start()
    from mmi_tf.serving.saved_model import write_saved_model

    @functools.cache
    def make(name):
        folder = tmp_path_factory.mktemp(name)
        model = mmi_tf.load(make_run(folder / "run", *MODELS[name]).path)
        write_saved_model(model, folder / "models/1")
        return Export(model, folder / "models/1")

    return make
