"""Trainers on made-up data, set up as the train command would."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks import made_up
from benchmarks.untrained import PAPERS_RESNET, run_without_weights
from mmi_tf import chain, defaults
from mmi_tf.config import load_config
from mmi_tf.run_folder import RunFolder
from pipeline import backend
from pipeline.records import Records

if TYPE_CHECKING:
    from mmi_tf.training.trainer import Trainer

# The terms and networks of the authors' code, which has none of our additions.
_AS_THE_AUTHORS = (
    "model={blocks: 3, copy_path: false, pretrained_encoder: false, pretrained_critic: false}",
    "loss={adversarial: least_squares, gamma: 0.89, identity: 0, latent_cycle: 5.6, cross_cycle: 11}",
    "train={batch_size: 1, crop_and_flip: false, augment: false}",
)


def mixtures(domains: int) -> list[str]:
    return [f"data.domains.d{index}={{source: mixture, index: {index}}}" for index in range(domains)]


def papers_resnet(folder: Path, domains: int) -> list[str]:
    made_up.photos(folder / "photos", 16, domains)
    return [f"data.root={folder / 'photos'}", *_AS_THE_AUTHORS, *PAPERS_RESNET]


def new_run(folder: Path, overrides: Sequence[str], name: str | None = None) -> tuple[RunFolder, Records]:
    config = load_config(name, overrides=["evaluate.show_examples=false", *overrides])
    with contextlib.redirect_stdout(None):
        records = chain.prepare_for_training(config)
    backend.start()
    from mmi_tf.training.stage import this_machine

    config = defaults.resolve(config, records, this_machine(replicas=1)).config
    return run_without_weights(folder, config, records.manifest), records


def trainer_of(run: RunFolder, records: Records) -> Trainer:
    from mmi_tf.training.batches import Pairing
    from mmi_tf.training.devices import find_devices
    from mmi_tf.training.trainer import Trainer

    known = records.tuples("train", run.config.data.paired_fraction)
    return Trainer(run, records, Pairing(known, known[:0]), find_devices())
