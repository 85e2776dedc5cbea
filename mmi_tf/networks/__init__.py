"""Encoders, decoders and critics: plain Keras layers that know no loss and treat examples independently."""

from mmi_tf.config import ModelConfig, picked
from mmi_tf.networks.backbone import Backbone
from mmi_tf.networks.dcgan import DcganBackbone
from mmi_tf.networks.dense import DenseBackbone
from mmi_tf.networks.resnet import ResnetBackbone

_BACKBONES: dict[str, type[Backbone]] = {
    "dense": DenseBackbone,
    "dcgan": DcganBackbone,
    "resnet": ResnetBackbone,
}


def make_backbone(config: ModelConfig, precision: str = "float32") -> Backbone:
    policy = precision if precision == "float32" else f"mixed_{precision}"
    return _BACKBONES[picked(config.backbone)](config, policy)
