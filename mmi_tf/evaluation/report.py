"""report.html: one file that needs no server and no network."""

from collections.abc import Mapping, Sequence
from typing import Any

from PIL import Image

from mmi_tf.evaluation import tables
from mmi_tf.evaluation.catalog import RIVALS
from mmi_tf.evaluation.charts import loss_curves
from mmi_tf.evaluation.config import EvaluateConfig
from mmi_tf.evaluation.kinds import kind_of
from mmi_tf.evaluation.pages import data_uri, render
from mmi_tf.evaluation.pictures import direction_grid
from mmi_tf.evaluation.samples import ScoredSample
from mmi_tf.evaluation.sentences import nearest_sentences
from mmi_tf.evaluation.translator import Translator
from pipeline.records import Records


def render_report(
    metrics: Mapping[str, Any],
    model: Translator,
    records: Records,
    config: EvaluateConfig,
    history: Sequence[Mapping[str, float]],
) -> str:
    """`history` has a row for each logged step: `{"step": n, "<loss term>": value, ...}`."""
    grid, sentences = None, {}
    if config.show_examples:
        sample = ScoredSample(records, config)
        grid = direction_grid(model, sample.examples, project=True)
        sentences = nearest_sentences(model, sample)
    curves = loss_curves(history)
    directions = metrics["directions"].values()
    return render(
        "report.html",
        metrics=metrics,
        mean=tables.beside_rivals(metrics["mean"]),
        overview=tables.by_direction(metrics),
        directions=[(tables.direction_label(each), tables.beside_rivals(each), each) for each in directions],
        fusion=tables.fusion_table(metrics),
        rivals={
            name: text for name, text in RIVALS.items() if any(name in each["rivals"] for each in directions)
        },
        show_examples=config.show_examples,
        grid=None if grid is None else data_uri(Image.fromarray(grid)),
        has_points=any(kind_of(domain).is_point for domain in model.domains.values()),
        sentences=sentences,
        curves=data_uri(curves) if curves else None,
    )
