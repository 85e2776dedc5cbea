"""The compare command and the preference page."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mmi_tf import compare
from mmi_tf.evaluation.config import EvaluateConfig
from mmi_tf.evaluation.pages import data_uri
from mmi_tf.evaluation.preference import render_preference
from mmi_tf.evaluation.scoring import evaluate
from tests.evaluation.fakes import FunctionModel, copy, corner_records, rotate

RECORDS = corner_records()


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scored_run(name, translate, **changes):
    metrics = evaluate(FunctionModel(RECORDS, translate), RECORDS, EvaluateConfig(extractor="none"), 1)
    Path(name).mkdir()
    Path(name, "metrics.json").write_text(json.dumps(metrics | changes))
    return name


def test_runs_are_tabled_beside_the_rivals_and_earlier_pages_are_kept(capsys):
    arguments = [scored_run("turns", rotate), scored_run("<b>$\\copies$", copy), "--trials", "0"]
    compare.main(arguments)
    printed = capsys.readouterr().out
    assert re.search(r"^turns +1\.000 ", printed, re.MULTILINE)
    assert all(words in printed for words in ("rival: ridge", "copies its input"))
    page = Path("comparison/compare.html")
    assert "&lt;b&gt;" in page.read_text(encoding="utf-8")
    assert "<b>" not in page.read_text(encoding="utf-8")

    page.write_text("mine")
    compare.main(arguments)
    with pytest.raises(SystemExit):
        compare.main([*arguments, "--output", "comparison"])
    assert "is not empty" in capsys.readouterr().err
    assert page.read_text() == "mine"
    assert Path("comparison-2/compare.html").exists()


def test_runs_on_different_records_are_flagged(capsys):
    compare.main([scored_run("first", rotate), scored_run("second", rotate, records="others")])
    printed = capsys.readouterr().out
    assert "different records, so their scores are not like for like" in printed
    assert "No preference page" in printed
    assert "rival: ridge" not in printed


@pytest.mark.parametrize(
    ("content", "words"),
    [(None, "has no metrics.json"), ("{", "damaged"), ('{"format_version": 99}', "Upgrade")],
)
def test_unreadable_runs_are_refused_before_anything_is_written(content, words, capsys):
    if content:
        Path("metrics.json").write_text(content)
    with pytest.raises(SystemExit, match="2"):
        compare.main([".", "other"])
    assert words in capsys.readouterr().err
    assert not Path("comparison").exists()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_preference_page_is_blind_and_tallies_the_choices(tmp_path):
    models = {
        "first run": FunctionModel(RECORDS, rotate),
        "</script>blank": FunctionModel(RECORDS, lambda x, *names: np.zeros_like(x)),
    }
    always_picks_the_blank = f"""<script>
        const leaked = /first run|blank/.test(document.body.innerText);
        element("left").click(); element("undo").click();
        let onTheLeft = 0;
        for (let choice = 0; choice < 12; choice++) {{
          const isLeft = element("left").firstChild.src === "{data_uri(Image.new("RGB", (12, 12)))}";
          onTheLeft += isLeft;
          if (isLeft) element("left").click();
          else document.dispatchEvent(new KeyboardEvent("keydown", {{ key: "ArrowRight" }}));
        }}
        document.body.textContent = `leaked ${{leaked}}, left ${{onTheLeft}}, ${{document.body.innerText}}`;
    </script>"""
    page = tmp_path / "preference.html"
    page.write_text(render_preference(models, RECORDS, EvaluateConfig(), 2) + always_picks_the_blank, "utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += [
        "--disable-background-networking",
        "--disable-component-update",
        f"--user-data-dir={tmp_path}/user",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    shown = subprocess.check_output(["chromium", *flags, "--dump-dom", page.as_uri()], encoding="utf-8")
    assert "leaked false, left 6," in shown
    assert "first run\t&lt;/script&gt;blank" in shown
    assert "left to right\t0 of 2 (0%)\t2 of 2 (100%)" in shown
    assert "all directions\t0 of 12 (0%)\t12 of 12 (100%)" in shown
