"""The time that sampled pairs take to reach the held-out quality of all pairs, with six domains.

The learning rate falls to zero over a run, so each length is a run of its own, and the time at equal quality
is interpolated between them.
"""

import argparse
import itertools
import statistics
from typing import NamedTuple

import numpy as np

from benchmarks import trainers
from benchmarks.measuring import header, in_new_process, row, scratch, seconds
from mmi_tf import storage
from mmi_tf.evaluation.metrics.squared_error import mse

DOMAINS = 6


class Task(NamedTuple):
    error: str
    settings: list[str]
    lengths: dict[str, tuple[int, ...]]
    seeds: int


_TURNED = [f"data.domains.d{n}={{derive_from: d0, rotate: {60 * n}}}" for n in range(1, DOMAINS)]
TASKS = {
    "mixtures": Task(
        "Wasserstein", trainers.mixtures(DOMAINS), {"all": (3000,), "sampled": (3000, 4500, 7000)}, 3
    ),
    "digits": Task(
        "MSE",
        ["data={pairing: row, paired_fraction: 0.1, domains: {d0: {source: digits}}}", *_TURNED],
        {"all": (200,), "sampled": (200, 300)},
        1,
    ),
}


def outcomes(task: Task, pairs: str, seed: int) -> list[tuple[float, float]]:
    """For each length, the seconds without compiling, and the mean error over all directions."""
    with scratch() as folder:
        run, records = trainers.new_run(
            folder, [*task.settings, f"train.pairs={pairs}", f"train.seed={seed}"]
        )
        from mmi_tf.evaluation.metrics.wasserstein import wasserstein
        from mmi_tf.inference import TrainedModel

        trainer, model = trainers.trainer_of(run, records), TrainedModel(run.state)
        start = {name: variable.numpy() for name, variable in trainer.model.state().items()}
        trainer.time_calls(0, fewest=0)
        tuples = records.tuples("test")
        held_out = {
            name: records.read(name, "test", rows if len(rows) else None)
            for name, rows in zip(model.domains, tuples.T, strict=True)
        }

        def error(source: str, target: str) -> float:
            outputs, real = model.translate(held_out[source], source, target), held_out[target]
            return mse(outputs / 255, real / 255) if len(tuples) else wasserstein(outputs, real)

        results = []
        for steps in task.lengths[pairs]:
            storage.assign(trainer.model.state(), start, folder)
            taken = seconds(trainer.train, steps)
            model.set_weights(trainer.model.averaged_weights(), folder)
            results.append(
                (taken, statistics.mean(itertools.starmap(error, itertools.permutations(held_out, 2))))
            )
        return results


def compare(name: str, task: Task) -> None:
    header(f"Pairs, on {name}", "Steps", "Seconds", f"{task.error}, median of {task.seeds}", "Least", "Most")
    medians = {}  # one seed can settle on the wrong modes, and would decide a mean
    for pairs, lengths in task.lengths.items():
        table = np.array([in_new_process(outcomes, task, pairs, seed) for seed in range(task.seeds)])
        medians[pairs] = np.median(table, 0)
        for steps, (taken, median), errors in zip(lengths, medians[pairs], table[..., 1].T, strict=True):
            row(pairs, steps, taken, *(f"{value:.3g}" for value in (median, errors.min(), errors.max())))
    [(baseline, goal)], (times, errors) = medians["all"], medians["sampled"].T
    if errors.min() > goal:
        print("\nSampled pairs did not reach that quality.\n")
    else:
        needed = np.interp(-goal, -np.minimum.accumulate(errors), times)
        bound = "at most " * bool(errors[0] <= goal)
        print(f"\nSampled pairs reach that quality in {bound}{needed / baseline:.2f} of the time.\n")


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", choices=TASKS, nargs="+", default=list(TASKS))
    for name in parser.parse_args(argv).tasks:
        compare(name, TASKS[name])


if __name__ == "__main__":
    main()
