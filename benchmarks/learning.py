"""The time that sampled pairs take to reach the held-out quality of all pairs, on six Gaussian mixtures.

Quality is the mean Wasserstein distance over all 30 directions. The learning rate falls to zero over a run,
so each length is a run of its own, and the time at equal quality is interpolated between them.
"""

import argparse
import contextlib
import itertools
import statistics
from typing import NamedTuple

import numpy as np

from benchmarks import trainers
from benchmarks.measuring import header, row, scratch, seconds
from mmi_tf import storage

DOMAINS = 6
LENGTHS = {"all": (3000,), "sampled": (3000, 4500, 7000)}


class Outcome(NamedTuple):
    seconds: float
    distance: float


def outcomes(pairs: str, seed: int) -> list[Outcome]:
    """One for each length, without the time to compile."""
    with scratch() as folder:
        settings = [*trainers.mixtures(DOMAINS), f"train.pairs={pairs}", f"train.seed={seed}"]
        run, records = trainers.new_run(folder, settings)
        from mmi_tf.evaluation.metrics.wasserstein import wasserstein
        from mmi_tf.inference import TrainedModel

        trainer, model = trainers.trainer_of(run, records), TrainedModel(run.state)
        start = {name: variable.numpy() for name, variable in trainer.model.state().items()}
        with contextlib.redirect_stdout(None):
            trainer.time_calls(0, fewest=0)
        points = {name: records.read(name, "test") for name in model.domains}
        results = []
        for steps in LENGTHS[pairs]:
            storage.assign(trainer.model.state(), start, folder)
            taken = seconds(trainer.train, steps)
            model.set_weights(trainer.model.averaged_weights(), folder)
            distances = [
                wasserstein(model.translate(points[source], source, target), points[target])
                for source, target in itertools.permutations(points, 2)
            ]
            results.append(Outcome(taken, statistics.mean(distances)))
        return results


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(parser.parse_args(argv).seeds)
    header("Pairs", "Steps", "Seconds", "Wasserstein, mean of seeds", "Least", "Most")
    means = {}
    for pairs, lengths in LENGTHS.items():
        table = np.array([trainers.in_new_process(outcomes, pairs, seed) for seed in seeds])
        means[pairs] = table.mean(0)
        for steps, (taken, distances) in zip(lengths, table.transpose(1, 2, 0), strict=True):
            row(pairs, steps, taken.mean(), distances.mean(), distances.min(), distances.max())
    [(baseline, goal)], (times, distances) = means["all"], means["sampled"].T
    if distances.min() > goal:
        print("\nSampled pairs did not reach that quality.")
    else:
        needed = np.interp(-goal, -np.minimum.accumulate(distances), times)
        bound = "at most " * bool(distances[0] <= goal)
        print(f"\nSampled pairs reach that quality in {bound}{needed / baseline:.2f} of the time.")


if __name__ == "__main__":
    main()
