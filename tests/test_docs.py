"""The manual's examples run, and its links and keys exist."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image

import mmi_tf
from mmi_tf.__main__ import main
from mmi_tf.config import Config, load_config
from mmi_tf.studies.study import Study
from tests.serving.session_loader import Servable
from tests.serving.stand_ins import rest_server

ROOT = Path(__file__).parents[1]
PAGES = {path.stem: path for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}
each_page = pytest.mark.parametrize("page", PAGES)
BRIEFLY = [
    "train.steps=2",
    "train.max_minutes=null",
    "model.filters=2",
    "model.width=8",
    "evaluate.extractor=none",
]
# Synopses with [options], and commands for a cluster or a cloud, which other tests run against stand-ins.
CANNOT_RUN = re.compile(r"\[--|gs://|--runner|/shared/")


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", PAGES[page].read_text(), re.MULTILINE | re.DOTALL)
    return [code for language, code in found if language in languages]


def commands(page):
    lines = "".join(blocks(page, "", "sh")).replace("\\\n", "").splitlines()
    ours = (re.match(r"(?:mmi-tf |python -m (?:mmi_tf|pipeline)\.)(.*)", line) for line in lines)
    return [
        shlex.split(match[1], comments=True) for match in ours if match and not CANNOT_RUN.search(match[1])
    ]


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page].read_text()):
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


@each_page
def test_named_keys_exist(page):
    pattern = rf"(?<![\w./-])(?:{'|'.join(Config.model_fields)})\.[a-z_]+"
    files = {"train.csv", "train.py", "data.md", "model.safetensors"}
    prose = re.sub(r"```python.*?```", "", PAGES[page].read_text(), flags=re.DOTALL)
    assert set(re.findall(pattern, prose)) - files <= Config().flat().keys()


@pytest.mark.parametrize("text", [block for page in PAGES for block in blocks(page, "yaml")])
def test_yaml_examples_are_valid(text):
    settings = yaml.safe_load(text)
    assert Study.model_validate(settings).axes if "axes" in settings else load_config(settings) != Config()


def write_pictures(folder):
    folder.mkdir(parents=True)
    for number, pixels in enumerate(np.random.default_rng(len(folder.name)).integers(0, 256, (12, 28, 28))):
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number}.png")


def write_views(folder, names):
    folder.mkdir(exist_ok=True)
    for width, name in enumerate(names, 2):
        rows = np.random.default_rng(width).normal(size=(40, width))
        header = ",".join(["id", *"abcde"[:width]])
        np.savetxt(folder / f"{name}.csv", np.c_[range(40), rows], "%g", ",", header=header, comments="")


@pytest.fixture(scope="module")
def quickstart(tmp_path_factory):
    return mmi_tf.train_run("quickstart", tmp_path_factory.mktemp("run"), None, [*BRIEFLY, "data.limit=100"])


@pytest.fixture
def workspace(quickstart, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("runs").mkdir()
    Path("runs/quickstart").symlink_to(quickstart)
    write_pictures(Path("digits"))
    return {}


def follow(page, names):
    """Runs a page's commands, then its Python, which may use and add to `names`."""
    for words in commands(page):
        main([*words, "--set", *BRIEFLY] if words[0] == "train" else words)
    for code in blocks(page, "python"):
        exec(code, names)


def test_every_page_with_examples_is_followed_below():
    with_examples = {page for page in PAGES if commands(page) or blocks(page, "python")}
    assert with_examples == {"README", "data", "translating", "method", "serving"}


def test_readme(workspace):
    for folder in ("DIR/horse", "DIR/zebra", "photos"):
        write_pictures(Path(folder))
    follow("README", workspace)
    assert len(list(Path("striped").iterdir())) == 12
    assert Path("models/animals/1/saved_model.pb").exists()


def test_data(workspace):
    for folder in ("DIR/photo", "DIR/sketch"):
        write_pictures(Path(folder))
    follow("data", workspace)
    assert workspace["photos"].shape[1:] == (28, 28, 1)


def test_translating(workspace):
    write_views(Path("views"), ["fou", "kar", "pix"])
    write_views(Path(), ["fou", "kar"])
    mmi_tf.train_run(None, "RUN", "views", [*BRIEFLY, "data.pairing=id"])
    tables = []
    for words in commands("translating"):
        main(words)
        if Path("pix.csv").exists():
            tables.append(Path("pix.csv").read_text())
            Path("pix.csv").unlink()
    assert tables[0] == tables[1]
    [code] = blocks("translating", "python")
    exec(code, workspace)
    assert workspace["varied"].shape == (3, 2, 28, 28, 1)


def test_method(workspace):
    write_views(Path("DIR"), "ab")
    mmi_tf.train_run(None, "OLD", "DIR", [*BRIEFLY, "data.pairing=id"])
    write_views(Path("DIR"), "abc")
    follow("method", workspace)
    assert list(mmi_tf.load("NEW").domains) == ["a", "b", "c"]


def test_serving(workspace):
    Path("digit.png").write_bytes(Path("digits/0.png").read_bytes())
    [words], [code] = commands("serving"), blocks("serving", "python")
    main(words)
    with rest_server(Servable(Path("models/digits/1"))) as address:
        exec(code.replace("http://localhost:8501", address), workspace)
    assert workspace["png"].startswith(b"\x89PNG")
