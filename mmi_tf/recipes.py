"""Settings that work, for each sort of data."""

import math
from typing import Any, NamedTuple

import numpy as np

from pipeline.colour import are_convertible
from pipeline.manifest import Domain

FEW_PICTURES = 2000
MANY_PAIRS = 1000
FEW_COLUMNS = 8
EMBEDDING_COLUMNS = 64
MOSTLY_BLANK = 0.25
SIMILAR_BRIGHTNESS = 0.1
LEARNT_BY_HEART, SMALL_SHARE = 200, 0.25
SMALLEST_SCENE = 64
"""Below this side, ImageNet's features recognise little."""
IMAGENET_SIDE = 224
TINY_AREA, SMALL_AREA = 32 * 32, 80 * 80


class Situation(NamedTuple):
    method: str
    backbone: str
    domains: tuple[Domain, ...]
    pairs: int
    all_paired: bool
    seeks_partners: bool
    """Whether examples have partners or are mined for them, even if training gets none."""
    extends: bool
    has_gpu: bool
    copy_path: bool | None
    """As the config has it."""


class Recipe(NamedTuple):
    reason: str
    values: dict[str, Any]
    overfits: bool = False
    """Whether training for longer than `train.steps` does harm."""


COMMON = {
    "model.latent_size": 64,
    "model.width": 256,
    "model.depth": 2,
    "model.linear_path": False,
    "model.filters": 16,
    "model.outer_kernel": 7,
    "model.copy_path": False,
    "model.soft_gate": False,
    "model.pretrained_encoder": False,
    "model.pretrained_zoom": 1,
    "model.pretrained_critic": False,
    "model.latent_noise": 0.0,
    "loss.adversarial": "least_squares",
    "loss.distance": "l2",
    "loss.gamma": 0.5,
    "loss.beta_growth": 1.0,
    "loss.identity": 0.0,
    "loss.agreement": 0.0,
    "loss.anchor": 0.0,
    "loss.contrast": 0.0,
    "loss.real_pair_gradient": True,
    "loss.domains": {},
    "train.learning_rate": 1e-3,
    "train.weight_decay": 0.0,
    "train.input_noise": {},
    "train.crop_and_flip": False,
    "train.zoom_pairs": False,
    "train.augment": False,
}
_WITHOUT_PRIOR = {"loss.gamma": 1.0, "loss.latent_cycle": 0.0, "loss.cross_cycle": 0.0}


def are_alike(domains: tuple[Domain, ...]) -> bool:
    return len({(domain.kind, domain.shape) for domain in domains}) == 1


def share_a_space(domains: tuple[Domain, ...]) -> bool:
    return len({domain.space for domain in domains}) == 1


def can_copy(method: str, domains: tuple[Domain, ...]) -> bool:
    images = all(domain.kind == "image" for domain in domains)
    return method != "cross_aligned" and images and are_convertible(*(domain.shape for domain in domains))


def recipe_for(situation: Situation) -> Recipe:
    recipe = _for_the_data(situation)
    values: dict[str, Any] = recipe.values
    if situation.all_paired:
        values["loss.data_cycle"] = 0.0  # eq. 13's supervised case
    if situation.method == "cyclegan" and not are_alike(situation.domains):
        values["loss.identity"] = 0.0
    if situation.method == "cross_aligned" and not values["loss.identity"]:
        values["loss.identity"] = values["loss.condition"]  # its only term for unpaired rows
    # The latent is already settled, but contrast waits for slow critics, which start afresh.
    if situation.extends and not values.get("loss.contrast"):
        values["train.steps"] //= 2
    return recipe._replace(values=values)


def _for_the_data(situation: Situation) -> Recipe:
    domains = situation.domains
    if situation.backbone == "resnet":
        return _photographs(situation)
    if any(len(domain.shape) == 3 for domain in domains):
        return _small_pictures(situation)
    if situation.pairs:
        return (_paired_embeddings if all(map(_is_embedding, domains)) else _paired_vectors)(situation)
    if domains[0].kind == "text" and share_a_space(domains) and not situation.seeks_partners:
        return _styles_of_text(situation)
    narrow = max(domain.shape[0] for domain in domains) <= FEW_COLUMNS
    return (_few_columns if narrow else _unpaired_vectors)(situation)


def _small_pictures(situation: Situation) -> Recipe:
    values: dict[str, Any] = {
        "loss.condition": 100.0,
        "loss.data_cycle": 100.0,
        "loss.latent_cycle": 1.0,
        "loss.cross_cycle": 10.0,
        "loss.identity": 100.0,
        "loss.agreement": 10.0,
        "train.learning_rate": 2e-3,
        "train.batch_size": 32,
        "train.steps": 2000,
    }
    domains = situation.domains
    if all(math.prod(domain.shape[:2]) <= TINY_AREA for domain in domains):
        if situation.pairs:
            values |= _RIVALS_ON_TINY_PAIRS.get(situation.method, {})
        elif situation.method == "mmi_ali" and _look_alike(domains):
            # With least squares and L2 the critics win outright, and the outputs are scribbles.
            values |= {"loss.adversarial": "vanilla", "loss.distance": "l1"}
    return Recipe("pictures with a vector latent", values)


_RIVALS_ON_TINY_PAIRS: dict[str, dict[str, float]] = {
    "cyclegan": {"loss.identity": 0.0, "train.learning_rate": 4e-3},
    # About as many weights as MMI-ALI has at three domains.
    "stargan": {"loss.identity": 0.0, "model.width": 768, "model.latent_size": 128},
}
"""An identity term would give one generator a second task. Larger layers go blank at CycleGAN's rate."""


def _photographs(situation: Situation) -> Recipe:
    domains, on_gpu = situation.domains, situation.has_gpu
    few = min(domain.counts["train"] for domain in domains) < FEW_PICTURES
    copies = situation.copy_path
    if copies is None:
        # A grey sketch keeps none of a colour photograph's pixels.
        copies = can_copy(situation.method, domains) and (
            are_alike(domains) or not any(map(_is_mostly_blank, domains))
        )
    is_scene = min(domains[0].shape[:2]) >= SMALLEST_SCENE and any(d.kind == "image" for d in domains)
    values = {
        "model.filters": 64 if on_gpu else 16,
        "model.outer_kernel": 7 if on_gpu else 3,
        "model.copy_path": copies,
        "model.soft_gate": copies,
        "model.pretrained_encoder": is_scene,
        "model.pretrained_critic": is_scene,
        "loss.adversarial": "vanilla",
        "loss.distance": "l1",
        # A feature map's prior is real latents with noise, so its three terms nearly repeat DMAE and the
        # data cycle, for half as much time again.
        **_WITHOUT_PRIOR,
        "loss.condition": 30.0,
        # A copy closes every cycle, so with the copy path a strong cycle would forbid any change.
        "loss.data_cycle": 2.0 if copies else 5.0,
        "loss.identity": 0.0 if situation.pairs else 0.5 if copies else 2.0,
        "loss.real_pair_gradient": False,
        "loss.domains": {d.name: weights for d in domains if (weights := _domain_weights(d, situation))},
        "train.batch_size": 2 if math.prod(domains[0].shape[:2]) <= SMALL_AREA else 1,
        "train.learning_rate": 2e-4 if on_gpu else 1e-3 if situation.pairs else 6e-4,
        "train.critic_learning_rate": 2e-4 if on_gpu else 5e-4,
        "train.steps": 40_000 if on_gpu else 10_000,
        "train.crop_and_flip": True,
        "train.augment": few,
    }
    has_labels = situation.pairs and any(domain.kind == "label_map" for domain in domains)
    if is_scene and has_labels:
        values["train.zoom_pairs"] = situation.pairs < MANY_PAIRS
        if min(domains[0].shape[:2]) <= IMAGENET_SIDE // 2:
            values["model.pretrained_zoom"] = 2  # or a car is smaller than one cell of the features
    return Recipe("photographs" + (", few of them" * few) + (" on a GPU" if on_gpu else " on a CPU"), values)


def _domain_weights(domain: Domain, situation: Situation) -> dict[str, Any]:
    weights: dict[str, Any] = {}
    share = domain.counts["train"] / max(other.counts["train"] for other in situation.domains)
    if domain.counts["train"] < LEARNT_BY_HEART and share < SMALL_SHARE:
        # Its critic always wins, and its few translations would teach the other critics the wrong faults.
        weights["game"] = round(math.sqrt(share), 2)
    if domain.kind == "label_map":
        if situation.all_paired:
            weights["condition"] = 5.0  # or the critic buys likely maps with wrong pixels
        return weights | {"through": 0.1}
    # L1 fits each pixel's median. In a sketch that is the paper, where tanh is flat and learning stops.
    return weights | ({"distance": "l2"} if _is_mostly_blank(domain) else {})


def _brightness(domain: Domain) -> float:
    black, white = domain.value_range or (0, 255)
    return float((np.mean(domain.mean) - black) / (white - black))


def _is_mostly_blank(domain: Domain) -> bool:
    return min(_brightness(domain), 1 - _brightness(domain)) < MOSTLY_BLANK


def _look_alike(domains: tuple[Domain, ...]) -> bool:
    """Images of one shape and about one brightness, so that none is a sketch of the others."""
    images = are_alike(domains) and domains[0].kind == "image"
    return images and bool(np.ptp([_brightness(domain) for domain in domains]) < SIMILAR_BRIGHTNESS)


def _is_embedding(domain: Domain) -> bool:
    """Many columns, and rows of unit length."""
    squared_length = np.square(domain.mean).sum() + np.square(domain.std).sum()
    return domain.shape[0] >= EMBEDDING_COLUMNS and bool(abs(squared_length - 1) < 0.01)


def _paired_embeddings(situation: Situation) -> Recipe:
    """Embedding spaces are close to rotations of each other, so the cycles can teach what few pairs can't."""
    recipe = _paired_vectors(situation)
    values = recipe.values | {
        "model.latent_size": min(max(domain.shape[0] for domain in situation.domains), 384),
        "model.width": 64,
        "loss.data_cycle": 90.0,
        "train.learning_rate": 1e-3,
        "train.weight_decay": 0.0,
        "train.input_noise": {},
    }
    return recipe._replace(reason=f"embeddings with {situation.pairs} tuples", values=values)


def _paired_vectors(situation: Situation) -> Recipe:
    widest = max(domain.shape[0] for domain in situation.domains)
    # Few pairs can't align many directions.
    latent_size = min(max(widest, 8), int(np.clip(situation.pairs // 2, 64, 256)))
    values = {
        "model.latent_size": latent_size,
        "model.width": max(latent_size, 128),
        "model.depth": 1 if situation.pairs < MANY_PAIRS else 2,
        "model.linear_path": True,
        "loss.condition": 90.0,
        "loss.data_cycle": 5.0,
        "loss.latent_cycle": 3.0,
        "loss.cross_cycle": 3.0,
        "loss.identity": 30.0,
        "loss.agreement": 3.0,
        "train.learning_rate": 3e-3 * 128 / max(latent_size, 128, widest // 4),
        "train.weight_decay": 0.5 if situation.pairs < MANY_PAIRS else 0.05,
        "train.batch_size": 48,
        "train.steps": int(np.clip(situation.pairs // 2, 2000, 10_000)),
    }
    return Recipe(f"vectors with {situation.pairs} tuples", values, overfits=True)


def _unpaired_vectors(situation: Situation) -> Recipe:
    widest = max(domain.shape[0] for domain in situation.domains)
    latent_size = min(widest, 256)
    values = {
        "model.latent_size": latent_size,
        "model.width": max(latent_size, 64),
        "model.depth": 1,
        "model.linear_path": True,
        "loss.condition": 0.0,
        "loss.data_cycle": 30.0,
        "loss.latent_cycle": 1.0,
        "loss.cross_cycle": 1.0,
        "loss.identity": 30.0,
        "train.learning_rate": 1e-3 * 256 / max(256, widest // 4),
        "train.batch_size": 64,
        "train.steps": 2000,
    }
    return Recipe("vectors without pairs", values, overfits=True)


def _styles_of_text(situation: Situation) -> Recipe:
    """Styles overlap, so outputs that only match the target's distribution hardly move."""
    recipe = _unpaired_vectors(situation)
    values = recipe.values | {"loss.data_cycle": 3.0, "loss.identity": 1.0, "train.steps": 1000}
    by_method: dict[str, dict[str, Any]] = {
        "mmi_ali": {
            **_WITHOUT_PRIOR,
            "loss.adversarial": "vanilla",
            "loss.anchor": 0.25,
            "loss.contrast": 20.0,
            "loss.real_pair_gradient": False,
            # A slow critic learns what the style's sentences share, and not the sentences by heart.
            "train.critic_learning_rate": 3e-5,
        },
        "cross_aligned": {"loss.identity": 0.75},  # less weight loses the content
    }
    return recipe._replace(reason="styles of text", values=values | by_method.get(situation.method, {}))


def _few_columns(situation: Situation) -> Recipe:
    """Here the critics can judge the whole distribution, so they lead."""
    values = _unpaired_vectors(situation).values | {
        "model.depth": 2,
        "model.linear_path": False,
        "loss.data_cycle": 1.0,
        "loss.latent_cycle": 0.3,
        "loss.cross_cycle": 0.3,
        "loss.identity": 1.0,
        "train.learning_rate": 2e-3,
        "train.batch_size": 128,
        "train.steps": 10_000,
    }
    # No cycle closes through a narrower domain, and a heavy one would only bend the outputs.
    if len({np.count_nonzero(domain.std) for domain in situation.domains}) == 1:
        values |= _REVERSIBLE.get(situation.method, {})
    return Recipe("a few columns without pairs", values)


_EXACT_CYCLES = {"model.linear_path": True, "loss.adversarial": "vanilla", "loss.data_cycle": 0.5}
_REVERSIBLE: dict[str, dict[str, Any]] = {
    "mmi_ali": {
        **_EXACT_CYCLES,
        # Clusters that must fill a Gaussian prior get cliffs between them, which no cycle climbs back.
        **_WITHOUT_PRIOR,
        "loss.identity": 0.1,
        "loss.beta_growth": 1000.0,
        "train.learning_rate": 6e-3,
    },
    "cyclegan": {
        **_EXACT_CYCLES,
        "loss.identity": 0.0,
        "loss.beta_growth": 100.0,
        "train.learning_rate": 8e-3,
    },
    # Its generator is not told the source, so only a strong cycle keeps overlapping domains apart.
    "stargan": {
        "model.latent_size": 16,
        "loss.data_cycle": 30.0,
        "loss.identity": 0.0,
        "train.learning_rate": 4e-3,
    },
}
"""By method, for a few columns of which equally many vary in each domain."""
