"""For each kind of domain: its units, its scores, its rivals and its pictures."""

from mmi_tf.evaluation.kinds.base import Kind
from mmi_tf.evaluation.kinds.image import ImageKind
from mmi_tf.evaluation.kinds.label_map import LabelMapKind
from mmi_tf.evaluation.kinds.text import TextKind
from mmi_tf.evaluation.kinds.vector import VectorKind
from pipeline.manifest import Domain, KindName

KINDS: dict[KindName, type[Kind]] = {
    "image": ImageKind,
    "label_map": LabelMapKind,
    "vector": VectorKind,
    "text": TextKind,
}


def kind_of(domain: Domain) -> Kind:
    return KINDS[domain.kind](domain)
