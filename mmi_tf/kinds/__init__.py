"""What differs between kinds of domain on the model's side: scaling, output layer and distance."""

from mmi_tf.kinds.base import Kind
from mmi_tf.kinds.image import ImageKind
from mmi_tf.kinds.label_map import LabelMapKind
from mmi_tf.kinds.text import TextKind
from mmi_tf.kinds.vector import VectorKind
from pipeline.manifest import Domain

_KINDS: dict[str, type[Kind]] = {
    "image": ImageKind,
    "label_map": LabelMapKind,
    "vector": VectorKind,
    "text": TextKind,
}


def kind_of(domain: Domain) -> Kind:
    return _KINDS[domain.kind](domain)
