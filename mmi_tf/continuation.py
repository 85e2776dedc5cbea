"""Whether a command may go on with an existing run, and how many steps it asks for."""

from mmi_tf.config import Config, picked
from mmi_tf.run_folder import RunFolder, RunState
from pipeline.errors import UserError
from pipeline.manifest import Manifest
from pipeline.records import Records

BUDGET_FOR_STEPS = 0.95
"""The rest of a time budget is left for checkpoints and pictures."""
# These don't change what a step does. The data section is compared through the records that it gives.
_LENGTH_KEYS = ("train.steps", "train.max_minutes", "train.follow_clock")
_FREE_KEYS = (*_LENGTH_KEYS, "train.checkpoint_every", "evaluate.", "gate.", "data.")


def _is_free(key: str) -> bool:
    return key.startswith(_FREE_KEYS) and key != "data.paired_fraction"


def check(run: RunFolder, config: Config, manifest: Manifest) -> None:
    """Refuses another model or other data, naming the difference."""
    state = run.state
    asked, used = state.requested.flat(), state.config.flat()
    factors = config.flat()["loss.domains"]
    # A stored request may spell out the factors of 1 that were left out of it.
    if config.loss.domains == state.requested.loss.domains and all(
        given.items() <= dict(picked(state.config.loss.domains)[name]).items()
        for name, given in (factors or {}).items()
    ):
        asked["loss.domains"] = factors
    changes = [
        f"{key} was {used[key]}, and is now {'left out' if value is None else value}"
        for key, value in config.flat().items()
        if not _is_free(key) and value not in (asked[key], used[key])
    ]
    if manifest.fingerprint != state.manifest.fingerprint:
        changes.insert(0, _data_difference(state, config, manifest))
    if changes:
        raise UserError(f"{run.path} holds another run: {'; '.join(changes)}. Choose a new --run-dir.")


def update(run: RunFolder, config: Config, records: Records) -> None:
    """Stores the keys that may change between commands, such as the gate."""
    free = {key: value for key, value in config.flat().items() if _is_free(key) and key != "train.steps"}
    updated = run.config.replace(free)
    if (updated, records.path) != (run.config, run.state.records):
        run.save(config=updated, records=records.path)


def wanted_steps(state: RunState, config: Config) -> int | None:
    """None while a time budget waits for the speed to be measured."""
    train = config.train
    if train.max_minutes is None:
        return train.steps or picked(state.config.train.steps)
    if state.steps_per_minute is None:
        return None
    affordable = max(int(BUDGET_FOR_STEPS * train.max_minutes * state.steps_per_minute), 1)
    return min(affordable, most_steps(state, config) or affordable)


def most_steps(state: RunState, config: Config) -> int | None:
    """What caps a time budget, if anything does."""
    return config.train.steps or state.useful_steps


def limiting_key(state: RunState, config: Config) -> str:
    """What to raise for more steps."""
    by_time = config.train.max_minutes and wanted_steps(state, config) != most_steps(state, config)
    return "train.max_minutes" if by_time else "train.steps"


def is_finished(run: RunFolder, config: Config) -> bool:
    done = picked(run.config.train.steps)
    wanted = wanted_steps(run.state, config)
    return run.is_current("train", done, run.weights_file) and wanted is not None and wanted <= done


def _data_difference(state: RunState, config: Config, manifest: Manifest) -> str:
    before, after = ({d.name: d for d in each.domains} for each in (state.manifest, manifest))
    if list(before) != list(after):
        return f"the domains were {', '.join(before)}, and are now {', '.join(after)}"
    asked = state.requested.flat()
    for key, value in config.flat().items():
        if key.startswith("data.") and key not in ("data.root", "data.records") and value != asked[key]:
            return f"{key} was {asked[key]}, and is now {value}"
    for name, domain in before.items():
        for field, value in domain:
            if value != (now := getattr(after[name], field)):
                detail = (
                    f"was {value}, and is now {now}" if field in ("kind", "shape", "counts") else "differs"
                )
                return f"the data has changed (in domain '{name}', {field} {detail})"
    return "the data has changed (its files' content or names)"
