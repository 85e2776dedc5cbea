"""Writes a trained model as a SavedModel that needs none of our code."""

from pathlib import Path

import tensorflow as tf

from mmi_tf.inference import TrainedModel
from mmi_tf.serving.schema import SCHEMA_FILE, Schema, describe
from mmi_tf.serving.signatures import Signatures
from mmi_tf.serving.warmup import write_warmup
from pipeline.errors import UserError


def schema_of(model: TrainedModel) -> Schema:
    latent_shape = model.translator.latent_shape(model.graphs.kinds[0].shape)
    return describe(
        list(model.domains.values()),
        model.method,
        latent_shape if model.has_latent else None,
        model.graphs.keeps_size,
    )


def write_saved_model(model: TrainedModel, folder: Path) -> None:
    schema = schema_of(model)
    # Bare variables: tracking the Keras layers would store their configs and trace their calls again.
    root = tf.Module()
    root.weights = [weight.value for weight in model.translator.named_weights().values()]
    signatures = Signatures(model.graphs, schema).by_name()
    try:
        tf.saved_model.save(
            root, str(folder), signatures, tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        )
        (folder / SCHEMA_FILE).parent.mkdir(exist_ok=True)
        (folder / SCHEMA_FILE).write_bytes(schema.model_dump_json(indent=1).encode())
        write_warmup(schema, folder)
    except (OSError, tf.errors.OpError) as error:
        reason = str(error).splitlines()[0].rpartition("; ")[2].partition(" [Op:")[0]
        raise UserError(f"Can't write the SavedModel to {folder}: {reason}.") from None
