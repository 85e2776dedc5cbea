"""Adding domains to a trained model (`model.extends`), as a new run."""

from mmi_tf.config import Config
from mmi_tf.run_folder import RunFolder
from pipeline.errors import UserError
from pipeline.manifest import Manifest

# What must agree for a trained network to read the new records.
_FIXED_FIELDS = ("kind", "shape", "dtype", "fit", "columns", "encoder", "class_values")
_OWN_KEYS = ("model.extends", "model.pretrained_critic", "model.common_start")


def base_run(config: Config, manifest: Manifest) -> RunFolder | None:
    """The run that `config` extends, checked against the new data."""
    if config.model.extends is None:
        return None
    base = RunFolder(config.model.extends)
    base.require_weights()
    if {base.config.model.method, config.model.method} != {"mmi_ali"}:
        raise UserError("model.extends needs the shared latent of model.method=mmi_ali, in both runs.")
    domains = {domain.name: domain for domain in manifest.domains}
    for old in base.state.domains:
        if old.name not in domains:
            raise UserError(f"The data must include '{old.name}', like every domain of {base.path}.")
        for field in _FIXED_FIELDS:
            if getattr(old, field) != getattr(domains[old.name], field):
                raise UserError(f"Domain '{old.name}' has another {field} than it had in {base.path}.")
    shapes = {(old.kind, old.shape) for old in base.state.domains}
    if base.config.model.copy_path and any((new.kind, new.shape) not in shapes for new in manifest.domains):
        raise UserError(
            f"{base.path} has model.copy_path, so a new domain must be images of the same shape as an old "
            "one. For others, train it again with model.copy_path=false."
        )
    if len(domains) == len(base.state.domains):
        raise UserError(f"The data has no domain that {base.path} lacks, so there is nothing to add.")
    return base


def inherit(base: RunFolder, config: Config) -> Config:
    """`config` with the base run's networks."""
    given, unset = config.flat(), Config().flat()
    networks = {k: v for k, v in base.config.flat().items() if k.startswith("model.") and k not in _OWN_KEYS}
    for key, value in networks.items():
        if given[key] not in (unset[key], value):
            raise UserError(f"{key} is {value} in {base.path}, and a run that extends it can't change that.")
    return config.replace(networks)
