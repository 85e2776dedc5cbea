"""The config's schema. A key left at null is picked from the data (see `defaults`)."""

import copy
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_serializer, model_validator

from mmi_tf.evaluation.config import EvaluateConfig
from mmi_tf.serving.gate_config import GateConfig
from pipeline.config import DataConfig
from pipeline.settings import Section, overridden, read_settings, validate

Share = Annotated[float, Field(ge=0, le=1)]
Decay = Annotated[float, Field(ge=0, lt=1)]
Norm = Literal["l1", "l2"]
Game = Literal["vanilla", "least_squares", "wasserstein"]
Precision = Literal["auto", "float32", "bfloat16", "float16"]


class ModelConfig(Section):
    method: Literal["mmi_ali", "cyclegan", "stargan", "cross_aligned"] = "mmi_ali"
    """MMI-ALI, or one of its rivals on the same networks."""
    backbone: Literal["dense", "dcgan", "resnet"] | None = None
    """`dense` and `dcgan` have a vector latent (`dcgan` gives vectors dense networks); `resnet` has a
    feature map and suits pictures whose layout is kept."""
    latent_size: PositiveInt | None = None
    """The length of a vector latent."""
    width: PositiveInt | None = None
    """Units in each dense hidden layer."""
    depth: PositiveInt | None = None
    """Hidden layers in each dense network."""
    linear_path: bool | None = None
    """Add a linear map beside each dense encoder and decoder."""
    filters: PositiveInt | None = None
    """Filters in the first convolution. They double as the size halves."""
    blocks: PositiveInt = 3
    """Residual blocks in each ResNet encoder and decoder."""
    outer_kernel: PositiveInt | None = None
    """The side of a ResNet's first and last kernels. The paper's is 7."""
    copy_path: bool | None = None
    """Carry the input's pixels past a ResNet, which then paints only what must change. For images of one
    size, grey and RGB or with equal channels. Not in the paper."""
    soft_gate: bool | None = None
    """With `copy_path`, blur its gate, so that it picks regions and can't draw single pixels."""
    pretrained_encoder: bool | None = None
    """Let a ResNet's encoders also read images through the frozen network of `pretrained_critic`. The run
    keeps a copy (11 MB). Not in the paper."""
    pretrained_zoom: Annotated[int, Field(ge=1, le=4)] | None = None
    """How many times `pretrained_encoder` enlarges a picture first, for finer features at a higher cost."""
    pretrained_critic: bool | None = None
    """Let a ResNet's critics also judge through a frozen ImageNet network, from Hugging Face (47 MB). Not in
    the paper."""
    share_layers: bool = False
    """Share the layers next to the latent across domains: the paper's "PS"."""
    common_start: bool = True
    """Start all domains' networks from the same weights, where their shapes agree. Not in the paper."""
    latent_noise: NonNegativeFloat | None = None
    """The deviation of the noise added to each encoded latent in training."""
    prior_noise: NonNegativeFloat = 0.1
    """The deviation of the noise that turns a real feature map into a draw from the prior."""
    extends: str | None = None
    """A trained run to add domains to. Its networks are frozen and only the newcomers' train."""


class DomainWeights(Section):
    condition: NonNegativeFloat = 1.0
    """Multiplies the condition term into this domain."""
    cycle: NonNegativeFloat = 1.0
    """Multiplies the cycles that end in this domain."""
    through: NonNegativeFloat = 1.0
    """Multiplies the cycles that pass through this domain. Lower it for one that loses information."""
    game: NonNegativeFloat = 1.0
    """Multiplies the translators' adversarial terms into this domain, and its share of the fakes that the
    other critics see. Lower it for a domain so small that it is learnt by heart."""
    distance: Norm | None = None
    """Replaces `loss.distance` for this domain. `l2` is picked for pictures that are mostly black or white,
    such as sketches, which `l1` would leave blank."""

    @model_serializer
    def _only_what_was_given(self) -> dict[str, Any]:
        """A factor that is left out may still be picked, so it must not turn into a 1."""
        return {key: value for key, value in self if key in self.model_fields_set and value is not None}


class LossConfig(Section):
    adversarial: Game | None = None
    """The critics' loss. `vanilla` is the non-saturating one. `wasserstein`, with a gradient penalty, is
    StarGAN's alone."""
    game: NonNegativeFloat = 1.0
    """Multiplies the adversarial terms. With 0, MMI-ALI's critics are not run."""
    distance: Norm | None = None
    """The distance in the condition and cycle terms, as a mean per element. Label maps use cross-entropy."""
    gamma: Share | None = None
    """The share of DMAE (eq. 14) against ALI (eq. 2)."""
    beta: NonNegativeFloat = 1.0
    """Multiplies the terms from `condition` to `anchor` (eq. 16)."""
    beta_growth: PositiveFloat | None = None
    """The factor by which `beta` grows over the second half of training. Weak cycles let the critics settle
    what goes where, and strong ones then make it exact. Not in the paper."""
    pi: dict[str, Share] | None = None
    """Each domain's share of the DMAE mixture, summing to 1. Left out, it follows the others' `game`."""
    condition: NonNegativeFloat | None = None
    """The weight of a translation's distance to its partner (eq. 10)."""
    data_cycle: NonNegativeFloat | None = None
    """The weight of the cycle there and back (eq. 11). Picked as 0 when every row is paired."""
    latent_cycle: NonNegativeFloat | None = None
    """The weight of the cycle from the prior back to the latent (eq. 12)."""
    cross_cycle: NonNegativeFloat | None = None
    """The weight of the cycle from the prior through one domain into another (eq. 12)."""
    identity: NonNegativeFloat | None = None
    """The weight of an example's distance to its translation into its own domain. Prevents inverted
    colours. Not in the paper."""
    agreement: NonNegativeFloat | None = None
    """The weight of the distance between partners' latents. Not in the paper."""
    anchor: NonNegativeFloat | None = None
    """The weight of a translation's distance to its own input, which keeps the content. For MMI-ALI on
    domains of one kind, shape, type and encoder. Not in the paper."""
    contrast: NonNegativeFloat | None = None
    """The weight with which the critics also see untranslated inputs as fakes. Translations then overstate
    what sets their target apart. For the same models as `anchor`. Not in the paper."""
    real_pair_gradient: bool | None = None
    """Whether encoders play against the critics through the real pair, as in eq. 2."""
    domains: dict[str, DomainWeights] | None = None
    """Factors on the terms, by domain. Factors left out stay as picked, unless this is `{}`."""

    @model_validator(mode="after")
    def _pi_is_a_distribution(self) -> Self:
        if self.pi is not None and abs(sum(self.pi.values()) - 1) > 1e-3:
            raise ValueError(f"pi must sum to 1, not {sum(self.pi.values()):g}.")
        return self


class TrainConfig(Section):
    steps: PositiveInt | None = None
    """How long to train. Raising it, or the `max_minutes` that ended the run, continues a finished run."""
    max_minutes: PositiveFloat | None = None
    """A time budget, turned into steps once from the measured speed. `steps` caps it."""
    follow_clock: bool = False
    """Keep correcting those steps, so that training takes `max_minutes` even if the machine's speed drifts.
    No number of `steps` then repeats the run exactly. Studies set it."""
    batch_size: PositiveInt | None = None
    """Examples from each domain in a step, over all replicas."""
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    """Decides the first weights, the order of the data and all noise."""
    learning_rate: PositiveFloat | None = None
    """Adam's peak rate. It falls to zero along a cosine."""
    critic_learning_rate: PositiveFloat | None = None
    """The same for the critics. Left out, it is at most `learning_rate`."""
    adam_betas: tuple[Decay, Decay] = (0.5, 0.99)
    """Adam's decay rates."""
    weight_decay: NonNegativeFloat | None = None
    """Decoupled weight decay on the encoders and decoders."""
    average_decay: Decay = 0.995
    """The decay of the weights' moving average, which is the model that is scored and exported."""
    input_noise: dict[str, NonNegativeFloat] | None = None
    """By domain, the deviation of the noise on its encoder's real inputs, in scaled units. For vectors it
    is picked by cross-validation on the training pairs."""
    crop_and_flip: bool | None = None
    """Randomly crop and mirror pictures, partners alike. ResNet only."""
    zoom_pairs: bool | None = None
    """With `crop_and_flip`, cut half the tuples from windows of varied size, to make few labels go far."""
    augment: bool | None = None
    """Show the critics pictures with differentiable colour changes and cut-outs. Helps small domains."""
    pairs: Literal["sampled", "all"] = "sampled"
    """`sampled` draws one other domain for each example, at a cost linear in the number of domains.
    `all` is the paper's full sum."""
    mine_pairs: bool = False
    """Find likely partners from each domain's own geometry."""
    precision: Precision = "auto"
    """`auto` picks mixed precision where the hardware and the networks gain from it."""
    compile: bool | None = None
    """Compile the step with XLA. Picked on a GPU, and on a CPU for long runs of narrow dense networks."""
    stack: bool | None = None
    """Train MMI-ALI's dense networks as batched products, for tables of one width. The objective is the same.
    Picked for five or more narrow domains."""
    checkpoint_every: PositiveInt | None = None
    """Steps between checkpoints. Left out, one is saved every two minutes."""


class Config(Section):
    data: DataConfig = Field(default_factory=DataConfig)
    model: ModelConfig = ModelConfig()
    loss: LossConfig = LossConfig()
    train: TrainConfig = TrainConfig()
    evaluate: EvaluateConfig = EvaluateConfig()
    gate: GateConfig = GateConfig()

    @model_validator(mode="after")
    def _has_an_objective(self) -> Self:
        if not (self.loss.game or self.loss.beta):
            raise ValueError("With loss.game and loss.beta both 0, there is nothing to learn.")
        if self.loss.adversarial == "wasserstein" and self.model.method != "stargan":
            raise ValueError("loss.adversarial=wasserstein needs model.method=stargan.")
        return self

    def flat(self) -> dict[str, Any]:
        """Values by `section.key`."""
        sections = self.model_dump(mode="json")
        return {f"{name}.{key}": value for name, keys in sections.items() for key, value in keys.items()}

    def replace(self, values: Mapping[str, Any]) -> Config:
        """A copy with the given `section.key` values."""
        sections = self.model_dump(mode="json")
        for dotted_key, value in values.items():
            name, key = dotted_key.split(".")
            sections[name][key] = value
        return validate(Config, sections)


def load_config(
    config: str | Path | Mapping[str, Any] | Config | None,
    data: str | Path | None = None,
    overrides: Iterable[str] = (),
) -> Config:
    source = config.model_dump(mode="json") if isinstance(config, Config) else config
    if source is None or isinstance(source, str | Path):
        return validate(Config, read_settings(source, data, overrides))
    settings = copy.deepcopy(dict(source))
    return validate(Config, overridden(settings, data, overrides))


def picked(value: Any) -> Any:
    """Reads a key that `defaults.resolve` has filled in."""
    if value is None:
        raise ValueError("The config has not been resolved against the data.")
    return value
