"""MMI-ALI and its rivals. Each method is a `Translator` and the `AdversarialModel` that trains it."""

from collections.abc import Sequence

from mmi_tf.config import Config
from mmi_tf.kinds import kind_of
from mmi_tf.models.adversarial import AdversarialModel
from mmi_tf.models.cross_aligned import CrossAligned, StyledAutoencoder
from mmi_tf.models.cyclegan import CycleGan, PairGenerators
from mmi_tf.models.ensemble import Ensemble
from mmi_tf.models.mmi_ali import MmiAli
from mmi_tf.models.stacked import StackedMmiAli
from mmi_tf.models.stargan import StarGan, StarGenerator
from mmi_tf.models.translator import Translator
from mmi_tf.networks import make_backbone
from pipeline.manifest import Domain

_METHODS: dict[str, tuple[type[Translator], type[AdversarialModel]]] = {
    "mmi_ali": (Ensemble, MmiAli),
    "cyclegan": (PairGenerators, CycleGan),
    "stargan": (StarGenerator, StarGan),
    "cross_aligned": (StyledAutoencoder, CrossAligned),
}


def make_translator(config: Config, domains: Sequence[Domain], precision: str = "float32") -> Translator:
    translator_class, _ = _METHODS[config.model.method]
    return translator_class([kind_of(domain) for domain in domains], make_backbone(config.model, precision))


def make_model(config: Config, translator: Translator) -> AdversarialModel:
    _, model_class = _METHODS[config.model.method]
    return (StackedMmiAli if config.train.stack else model_class)(translator, config)
