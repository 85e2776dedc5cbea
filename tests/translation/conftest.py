import functools

import pytest

import mmi_tf
from mmi_tf import translate
from tests.support import image_domain, label_domain, make_run, vector_domain

RESNET = ["model.backbone=resnet"]
RUNS = {
    "tables": (
        [
            vector_domain("a", columns=("x", "y", "z")),
            vector_domain("b", 2, columns=("p", "q")),
            vector_domain("c", 2, columns=("u", "=v")),
        ],
        [],
    ),
    "pictures": (
        [
            image_domain("photo", (24, 24, 3)),
            label_domain("labels", (24, 24), palette=((0, 0, 0), (255, 0, 0), (0, 0, 255))),
            image_domain("stack", (24, 24, 5), "uint16"),
        ],
        RESNET,
    ),
    "crops": (
        [image_domain(name, (24, 24, 1), fit="crop") for name in ("day", "night")],
        [*RESNET, "data.fit=crop"],
    ),
    "mixed": (
        [image_domain("photo"), vector_domain("a", columns=("x", "y", "z")), vector_domain("b", 2)],
        [],
    ),
    "cyclegan": ([vector_domain("a"), vector_domain("b")], ["model.method=cyclegan"]),
}


class Command:
    """`translate` on one of RUNS, in the test's own folder."""

    def __init__(self, folder, model, capsys):
        self.folder, self.model, self._capsys = folder, model, capsys

    def __call__(self, sources, target, inputs, output, *flags):
        words = ["--from", sources, "--to", target, "--input", *inputs.split("|"), "--output", output]
        translate.main([str(self.folder), *words, *flags])

    def refusal(self, *arguments):
        with pytest.raises(SystemExit) as stop:
            self(*arguments)
        assert stop.value.code == 2
        return self._capsys.readouterr().err


@pytest.fixture(scope="session")
def load_run(tmp_path_factory):
    @functools.cache
    def load(name):
        folder = make_run(tmp_path_factory.mktemp(name), *RUNS[name]).path
        return folder, mmi_tf.load(folder)

    return load


@pytest.fixture
def command(load_run, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda name: Command(*load_run(name), capsys)
