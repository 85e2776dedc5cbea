"""The all-directions picture and report.html."""

import re

import numpy as np
import pytest

from mmi_tf.evaluation.config import EvaluateConfig
from mmi_tf.evaluation.pictures import direction_grid
from mmi_tf.evaluation.report import render_report
from mmi_tf.evaluation.scoring import evaluate
from tests.evaluation.fakes import FunctionModel, MemoryRecords, copy, corner_records, rotate, text_records


def grid(records, translate, **options):
    model = FunctionModel(records, translate)
    return direction_grid(model, {name: records.read(name, "test") for name in model.domains}, **options)


def report(records, translate, history=(), **settings):
    model, config = FunctionModel(records, translate), EvaluateConfig(extractor="none", **settings)
    return render_report(evaluate(model, records, config, 1), model, records, config, list(history))


def points(columns, names=("a", "b")):
    random = np.random.default_rng(0)
    return MemoryRecords(
        {name: random.normal(size=(60, columns)).astype("f4") for name in names}, (30, 0, 30)
    )


def test_the_grid_has_a_row_for_each_source_and_a_column_for_each_target():
    def marks_one_direction(x, source, target):
        return np.full_like(x, 251) if (source, target) == ("upright", "right") else rotate(x, source, target)

    records = corner_records()
    picture = grid(records, marks_one_direction)
    assert (picture.dtype, picture.shape[2]) == (np.uint8, 3)
    rows, columns = np.nonzero((picture != grid(records, rotate)).any(axis=2))
    assert rows.max() < picture.shape[0] * 0.4
    assert columns.min() > picture.shape[1] * 0.6


def test_points_are_drawn_in_two_dimensions_or_when_projected():
    assert (grid(points(2), copy) != grid(points(2), lambda x, *names: x * np.nan)).any()
    assert grid(points(5), copy) is None
    assert grid(points(5), copy, project=True).ndim == 3


def test_the_report_holds_scores_findings_pictures_and_curves_and_links_to_nothing():
    history = [{"step": 1, "cycle": 2.0}, {"step": 2, "cycle": 0.01, "critic": float("nan")}]
    page = report(corner_records(), copy, history)
    assert all(words in page for words in ("upright to left", "SSIM", "ridge", "copies its input"))
    assert [link[:14] for link in re.findall(r'(?:src|href)="([^"]*)', page)] == ["data:image/png"] * 2


@pytest.mark.parametrize("records", [text_records(), points(2, ("<script>$\\a$", "b"))])
def test_the_users_text_stays_text(records):
    page = report(records, copy, [{"step": 1, "<script>$\\a$": 1.0}])
    assert "&lt;script&gt;" in page
    assert "<script" not in page


def test_nearest_sentences_come_from_the_target():
    rows = re.findall(r"<tr><td>(\w+) .*?<td>(\w+) .*?<td>(\w+) ", report(text_records(), copy))
    assert set(rows) == {("joy", "anger", "anger"), ("anger", "joy", "joy")}


@pytest.mark.parametrize("records", [text_records(), corner_records()])
def test_examples_can_be_kept_out(records):
    page = report(records, copy, show_examples=False)
    assert "<img" not in page
    assert "document.title" not in page
