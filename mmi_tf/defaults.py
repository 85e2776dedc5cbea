"""Picks what the config leaves open from the data and the machine, and says why."""

import math
import textwrap
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from mmi_tf import cross_validation, recipes
from mmi_tf.config import Config, picked
from pipeline.errors import UserError
from pipeline.manifest import Manifest
from pipeline.records import Records
from pipeline.settings import nearest

SMALL_PICTURE = 40
"""Up to this side, a vector latent holds a whole picture."""
SMALLEST_RESNET_PICTURE = 24
LAYOUT_SAMPLE = 64
NARROW, LONG_RUN, MANY_DOMAINS = 1024, 2000, 5


class Machine(NamedTuple):
    replicas: int = 1
    has_gpu: bool = False
    fastest_precision: str = "float32"
    has_imagenet_features: Callable[[], bool] = lambda: False
    """Asked only when they are wanted, because the answer may take a download."""


class Choice(NamedTuple):
    config: Config
    reasons: list[str]
    useful_steps: int | None
    """Where more steps would only overfit, the most that a time budget should buy."""


def resolve(config: Config, records: Records, machine: Machine, mined: np.ndarray | None = None) -> Choice:
    manifest = records.manifest
    pairs = records.tuples("train", config.data.paired_fraction)
    backbone, why = _pick_backbone(config, records, pairs)
    usable = pairs if mined is None else np.concatenate([pairs, mined])
    situation = recipes.Situation(
        method=config.model.method,
        backbone=backbone,
        domains=manifest.domains,
        pairs=len(usable),
        all_paired=bool((pairs >= 0).all())
        and all(d.counts["train"] == len(pairs) for d in manifest.domains),
        seeks_partners=manifest.pairing != "none" or config.train.mine_pairs,
        extends=config.model.extends is not None,
        has_gpu=machine.has_gpu,
        copy_path=config.model.copy_path,
    )
    recipe = recipes.recipe_for(situation)
    values: dict[str, Any] = {**recipes.COMMON, **recipe.values, "model.backbone": backbone}
    values["train.batch_size"] = math.ceil(values["train.batch_size"] / machine.replicas) * machine.replicas
    given = config.flat()
    if config.model.method == "mmi_ali" and "train.input_noise" not in recipe.values:
        values["train.input_noise"] = cross_validation.noise_by_domain(records, usable)
    rate = given["train.learning_rate"] or values["train.learning_rate"]
    values["train.critic_learning_rate"] = min(rate, values.get("train.critic_learning_rate", rate))
    values["train.compile"] = machine.has_gpu or _compiling_pays(
        situation, config.train.steps or values["train.steps"]
    )
    many = len(manifest.domains) >= MANY_DOMAINS
    values["train.stack"] = many and _is_narrow(situation) and _can_stack(config, manifest)
    by_domain = _with_given_domains(values["loss.domains"], given["loss.domains"])
    values = {key: value for key, value in values.items() if given[key] is None}
    if given["loss.domains"]:
        values["loss.domains"] = by_domain
    if config.train.precision == "auto":
        # Dense networks spend their time between the multiplications, and vectors need float32's digits.
        coarse = all(domain.dtype == "uint8" for domain in manifest.domains)
        gains = backbone == "resnet" or (backbone == "dcgan" and (machine.has_gpu or coarse))
        values["train.precision"] = machine.fastest_precision if gains else "float32"

    reasons = [f"Picked model.backbone={backbone}: {why}."] if why else []
    pretrained = [key for key in ("model.pretrained_encoder", "model.pretrained_critic") if values.get(key)]
    if pretrained and not machine.has_imagenet_features():
        values |= dict.fromkeys(pretrained, False)
        reasons.append(f"Hugging Face can't be reached, so training goes without {' and '.join(pretrained)}.")
    reasons += _explain(config, situation, recipe, values)
    return Choice(config.replace(values), reasons, recipe.values["train.steps"] if recipe.overfits else None)


def _with_given_domains(recipe: dict[str, dict], given: dict[str, dict] | None) -> dict[str, dict]:
    """Setting one factor leaves all the others as they are picked."""
    return recipe | {name: recipe.get(name, {}) | weights for name, weights in (given or {}).items()}


def _explain(
    config: Config, situation: recipes.Situation, recipe: recipes.Recipe, values: dict[str, Any]
) -> Iterator[str]:
    sizes = sorted({f"{d.shape[0]}x{d.shape[1]}" for d in situation.domains if len(d.shape) == 3})
    if sizes and situation.backbone != "resnet":
        yield f"With a vector latent, every picture is resized to {', '.join(sizes)}."
    # config.yaml has the rest, which is the same for all data.
    telling = {*recipe.values, "train.precision", "train.input_noise"} & values.keys()
    if config.train.max_minutes:
        telling.discard("train.steps")
    if shown := ", ".join(f"{key}={values[key]}" for key in sorted(telling) if values[key] != {}):
        yield textwrap.fill(f"Picked for {recipe.reason}: {shown}.", 110, subsequent_indent="  ")


def check_fit(config: Config, manifest: Manifest) -> None:
    """Refuses a config that can't work on this data."""
    names = [domain.name for domain in manifest.domains]
    for key in ("loss.pi", "loss.domains", "train.input_noise"):
        if unknown := sorted(set(config.flat()[key] or ()) - set(names)):
            raise UserError(
                f"{key} names no domain '{unknown[0]}'. Did you mean '{nearest(unknown[0], names)}'?"
            )
    if config.model.backbone == "resnet" and not _fits_resnet(manifest):
        raise UserError(
            f"A ResNet needs pictures of one size, at least {SMALLEST_RESNET_PICTURE} px a side, "
            "in every domain. Set data.image_size, or model.backbone=dcgan."
        )
    if _needs_resnet(config, manifest) and not (
        config.model.backbone in (None, "resnet") and _fits_resnet(manifest)
    ):
        raise UserError(
            "data.fit=crop, train.crop_and_flip, model.copy_path, model.pretrained_encoder and "
            "model.pretrained_critic need a ResNet, and pictures in every domain."
        )
    if config.model.method == "stargan" and len({domain.shape[:-1] for domain in manifest.domains}) > 1:
        raise UserError(
            "StarGAN's one generator needs domains that are all vectors or all pictures of one size."
        )
    if config.model.method == "cross_aligned" and not recipes.are_alike(manifest.domains):
        raise UserError("The cross-aligned autoencoder's one encoder needs domains of one kind and shape.")
    can_compare = config.model.method == "mmi_ali" and recipes.share_a_space(manifest.domains)
    if (config.loss.anchor or config.loss.contrast) and not can_compare:
        raise UserError(
            "loss.anchor and loss.contrast need MMI-ALI, on domains of one kind, shape, type and encoder."
        )
    if config.model.copy_path and not recipes.can_copy(config.model.method, manifest.domains):
        raise UserError(
            "model.copy_path needs images of one size in every domain, grey and RGB or with equal channels, "
            "and not cross_aligned."
        )
    if config.train.stack and not _can_stack(config, manifest):
        raise UserError(
            "train.stack needs MMI-ALI on tables of one width, with one distance and without model.extends."
        )
    if config.model.method == "cyclegan" and config.loss.identity and not recipes.are_alike(manifest.domains):
        raise UserError("CycleGAN's loss.identity needs domains of one kind and shape.")


def check_batch(config: Config, replicas: int) -> None:
    if picked(config.train.batch_size) % replicas:
        raise UserError(
            f"train.batch_size={config.train.batch_size} does not divide among {replicas} replicas."
        )


def _compiling_pays(situation: recipes.Situation, steps: int) -> bool:
    """On a CPU, XLA takes seconds to start, gains only by fusing small operations, and slows convolutions."""
    return _is_narrow(situation) and steps >= LONG_RUN


def _is_narrow(situation: recipes.Situation) -> bool:
    widest = max(math.prod(domain.shape) for domain in situation.domains)
    return situation.backbone == "dense" and widest <= NARROW


def _can_stack(config: Config, manifest: Manifest) -> bool:
    own_distances = any(weights.distance for weights in (config.loss.domains or {}).values())
    tables = manifest.domains[0].kind == "vector" and recipes.are_alike(manifest.domains)
    return config.model.method == "mmi_ali" and tables and not (config.model.extends or own_distances)


def _needs_resnet(config: Config, manifest: Manifest) -> bool:
    model = config.model
    switches = (
        config.train.crop_and_flip,
        model.copy_path,
        model.pretrained_encoder,
        model.pretrained_critic,
    )
    return any(switches) or any(domain.fit == "crop" for domain in manifest.domains)


def _fits_resnet(manifest: Manifest) -> bool:
    [size, *others] = {domain.shape[:-1] for domain in manifest.domains}
    return not others and len(size) == 2 and min(size) >= SMALLEST_RESNET_PICTURE


def _pick_backbone(config: Config, records: Records, pairs: np.ndarray) -> tuple[str, str]:
    domains = records.manifest.domains
    if config.model.backbone:
        return config.model.backbone, ""
    if all(len(domain.shape) == 1 for domain in domains):
        return "dense", "every domain holds vectors"
    if not _fits_resnet(records.manifest):
        return "dcgan", "the domains are too small or too unlike in shape to share a feature map"
    if _needs_resnet(config, records.manifest):
        return "resnet", "the config crops or copies the pictures, or asks for pretrained features"
    if max(domains[0].shape[:2]) <= SMALL_PICTURE:
        return "dcgan", "the pictures are small enough for a vector latent, which can also move their parts"
    if any(domain.rotation % 360 for domain in domains) or not _partners_line_up(records, pairs):
        return "dcgan", "partners' edges don't line up, and a feature map can't move things"
    return "resnet", "the pictures are large, and a feature map keeps their layout and detail"


def _partners_line_up(records: Records, pairs: np.ndarray) -> bool:
    """Whether partners have edges in the same places more than strangers do. True if too few are known."""
    edges = {}
    for index, domain in enumerate(records.manifest.domains):
        places = np.flatnonzero(pairs[:LAYOUT_SAMPLE, index] >= 0)
        if len(places):
            pictures = records.read(domain.name, "train", pairs[places, index]).astype(np.float32)
            strength = np.abs(np.array(np.gradient(pictures, axis=(1, 2)))).sum(axis=(0, 4)) ** 0.5
            strength = (strength - strength.mean(0)).reshape(len(places), -1)
            unit = strength / (np.linalg.norm(strength, axis=1, keepdims=True) + 1e-9)
            edges[index] = dict(zip(places, unit, strict=True))
    for first, second in zip(edges.values(), list(edges.values())[1:], strict=False):
        if len(both := sorted(first.keys() & second.keys())) >= 8:
            similarity = np.stack([first[n] for n in both]) @ np.stack([second[n] for n in both]).T
            beaten = (similarity > np.diag(similarity)[:, None]).mean()
            if beaten > 0.15:  # the share of strangers that fit better than the partner; chance is 0.5
                return False
    return True
