"""A blind side-by-side test of two models, as in the paper's Table 3. The page tallies the choices."""

from collections.abc import Mapping

from mmi_tf.evaluation.config import EvaluateConfig
from mmi_tf.evaluation.kinds import kind_of
from mmi_tf.evaluation.pages import data_uri, render
from mmi_tf.evaluation.pictures import as_images
from mmi_tf.evaluation.samples import ScoredSample
from mmi_tf.evaluation.translator import Translator
from pipeline.records import Records


def render_preference(
    models: Mapping[str, Translator], records: Records, config: EvaluateConfig, trials_per_direction: int
) -> str:
    """The page shuffles trials and sides each time it is opened, so not even its maker knows them."""
    kinds = {domain.name: kind_of(domain) for domain in records.manifest.domains}
    trials = []
    for source, inputs in ScoredSample(records, config, trials_per_direction).examples.items():
        if not len(inputs):
            continue
        outputs = [model.translate_to_all(inputs, source) for model in models.values()]
        for target in outputs[0]:
            if not kinds[target].is_point:
                pictures = [list(map(data_uri, as_images(kinds[target], each[target]))) for each in outputs]
                trials += [
                    {"source": source, "target": target, "pictures": pair}
                    for pair in zip(*pictures, strict=True)
                ]
    return render("preference.html", runs=list(models), trials=trials)
