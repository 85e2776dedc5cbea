"""Settings that work, for each sort of data."""

from typing import Any, NamedTuple

import numpy as np

from pipeline.manifest import Domain

FEW_PICTURES = 2000


class Situation(NamedTuple):
    method: str
    backbone: str
    domains: tuple[Domain, ...]
    pairs: int
    all_paired: bool
    mines: bool
    extends: bool
    has_gpu: bool


class Recipe(NamedTuple):
    reason: str
    values: dict[str, Any]
    overfits: bool = False
    """Whether training for longer than `train.steps` does harm."""


_COMMON = {
    "model.latent_size": 64,
    "model.width": 256,
    "model.depth": 2,
    "model.linear_path": False,
    "model.filters": 16,
    "model.latent_noise": 0.0,
    "loss.adversarial": "least_squares",
    "loss.distance": "l2",
    "loss.gamma": 0.5,
    "loss.identity": 0.0,
    "loss.agreement": 0.0,
    "loss.real_pair_gradient": True,
    "loss.domains": {},
    "train.learning_rate": 1e-3,
    "train.weight_decay": 0.0,
    "train.input_noise": 0.0,
    "train.crop_and_flip": False,
    "train.augment": False,
}


def are_alike(domains: tuple[Domain, ...]) -> bool:
    return len({(domain.kind, domain.shape) for domain in domains}) == 1


def recipe_for(situation: Situation) -> Recipe:
    if situation.backbone == "resnet":
        recipe = _photographs(situation)
    elif any(len(domain.shape) == 3 for domain in situation.domains):
        recipe = _small_pictures(situation)
    else:
        recipe = _vectors(situation)
    values = _COMMON | recipe.values
    if situation.all_paired:
        values["loss.data_cycle"] = 0.0  # eq. 13's supervised case
    if situation.method == "cyclegan" and not are_alike(situation.domains):
        values["loss.identity"] = 0.0
    if situation.extends:
        values["train.steps"] //= 2  # the latent is already settled
    return recipe._replace(values=values)


def _small_pictures(situation: Situation) -> Recipe:
    values = {
        "loss.condition": 100.0,
        "loss.data_cycle": 100.0,
        "loss.latent_cycle": 1.0,
        "loss.cross_cycle": 10.0,
        "train.batch_size": 32,
        "train.steps": 2500,
    }
    return Recipe("pictures with a vector latent", values)


def _photographs(situation: Situation) -> Recipe:
    few = min(domain.counts["train"] for domain in situation.domains) < FEW_PICTURES
    lossy = [domain.name for domain in situation.domains if domain.kind == "label_map"]
    values = {
        "model.filters": 64 if situation.has_gpu else 16,
        "loss.distance": "l1",
        "loss.gamma": 0.89,
        "loss.condition": 11.0,
        "loss.data_cycle": 11.0,
        "loss.latent_cycle": 1.0,
        "loss.cross_cycle": 5.0,
        "loss.identity": 0.0 if situation.pairs else 5.0,
        "loss.real_pair_gradient": False,
        "loss.domains": {name: {"through": 0.1} for name in lossy},
        "train.batch_size": 1,
        "train.learning_rate": 2e-4 if situation.has_gpu else 6e-4,
        "train.steps": 40_000 if situation.has_gpu else 10_000,
        "train.crop_and_flip": True,
        "train.augment": few,
    }
    return Recipe(
        "photographs" + (", few of them" * few) + (" on a GPU" if situation.has_gpu else " on a CPU"), values
    )


def _vectors(situation: Situation) -> Recipe:
    widest = max(domain.shape[0] for domain in situation.domains)
    values = {
        "model.latent_size": int(np.clip(widest, 2, 64)),
        "model.width": 128,
        "loss.condition": 30.0,
        "loss.data_cycle": 10.0,
        "loss.latent_cycle": 1.0,
        "loss.cross_cycle": 1.0,
        "train.batch_size": 64,
        "train.steps": 4000,
    }
    return Recipe("vectors", values, overfits=True)
