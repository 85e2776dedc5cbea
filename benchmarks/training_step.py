"""The training step as the number of domains grows, against `train.pairs=all` in float32."""

import argparse
import math
import resource
import statistics
import time
from typing import Any, NamedTuple

import numpy as np

from benchmarks import trainers
from benchmarks.measuring import header, in_new_process, median_seconds, row, scratch
from pipeline import backend

ALL_PAIRS, FLOAT32 = "train.pairs=all", "train.precision=float32"
# The defaults for the mixtures leave terms out, which would flatter the step.
EVERY_TERM = (
    "loss={adversarial: least_squares, gamma: 0.5, latent_cycle: 0.3, cross_cycle: 0.3, beta_growth: 1}",
    "model.linear_path=false",
)
CASES: dict[str, list[tuple[str, tuple[str, ...], tuple[int, ...]]]] = {
    "resnet": [
        ("all pairs, float32", (ALL_PAIRS, FLOAT32), (3, 6)),
        ("sampled, float32", (FLOAT32,), (3, 6)),
        ("sampled, precision picked", (), (3, 6, 12, 24)),
    ],
    "dense": [
        ("all pairs, no XLA", (ALL_PAIRS, "train.compile=false"), (3,)),
        ("sampled", (), (3, 12, 24)),
    ],
}
"""By networks: variants, the baseline first, each with its settings and its numbers of domains."""
SECONDS, FEWEST_CALLS = 3, 3
MATRIX_SIDE = 3072
_TRANSPOSES = {"MatMul": "transpose_a", "BatchMatMulV2": "adj_x"}


class Timing(NamedTuple):
    step: float
    first_call: float
    peak_gb: float
    operations: int
    precision: str


def measure(networks: str, domains: int, overrides: tuple[str, ...]) -> Timing:
    with scratch() as folder:
        if networks == "dense":
            settings = [*trainers.mixtures(domains), *EVERY_TERM]
        else:
            settings = trainers.papers_resnet(folder, domains)
        run, records = trainers.new_run(folder, [*settings, *overrides])
        started = time.perf_counter()
        trainer = trainers.trainer_of(run, records)
        times = trainer.time_calls(SECONDS, FEWEST_CALLS)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        seconds, steps = np.diff(times[1:], axis=0).T
        step, first_call = statistics.median(seconds / steps), times[0][0] - started
        return Timing(step, first_call, peak, count_operations(trainer), run.config.train.precision)


def count_operations(trainer: Any) -> int:
    """The multiplications and additions in the convolutions and matrix products that the gradients need."""
    import tensorflow as tf

    batch = trainer.dataset(0, 1).element_spec
    graph = tf.function(trainer.model.gradients, autograph=False).get_concrete_function(batch, 0).graph
    needed, waiting = set(), [tensor.op for tensor in graph.outputs]
    while waiting:
        if (op := waiting.pop()) not in needed:
            needed.add(op)
            waiting.extend(tensor.op for tensor in op.inputs)
    total = 0
    for op in needed:
        if op.type in _TRANSPOSES:
            inner = op.inputs[0].shape[-2 if op.get_attr(_TRANSPOSES[op.type]) else -1]
            total += 2 * inner * math.prod(op.outputs[0].shape)
        elif op.type.startswith("Conv2D"):
            kernel = op.outputs[0] if op.type == "Conv2DBackpropFilter" else op.inputs[1]
            places = op.outputs[0] if op.type == "Conv2D" else op.inputs[2]
            total += 2 * math.prod(kernel.shape) * math.prod(places.shape[:-1])
    return total


def peak_operations_a_second(precision: str) -> float:
    backend.start()
    import tensorflow as tf

    matrix = tf.cast(tf.random.normal([MATRIX_SIDE, MATRIX_SIDE]), precision)
    return 2 * MATRIX_SIDE**3 / median_seconds(lambda: tf.matmul(matrix, matrix).numpy(), repeats=7)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", choices=CASES, nargs="+", default=list(CASES))
    parser.add_argument("--most-domains", type=int, default=24, help="the ResNet needs 10 GB at 24")
    arguments = parser.parse_args(argv)
    peaks: dict[str, float] = {}
    titles = ("Step, ms", "Speed-up", "Over 3 domains", "First call, s", "Peak GB", "GFLOP", "Of matmul peak")
    header("Networks", "Variant", "Domains", *titles)
    for networks in arguments.networks:
        baseline: dict[int, float] = {}
        for name, overrides, counts in CASES[networks]:
            steps: dict[int, float] = {}
            for domains in (count for count in counts if count <= arguments.most_domains):
                timing = in_new_process(measure, networks, domains, overrides)
                if timing.precision not in peaks:
                    peaks[timing.precision] = in_new_process(peak_operations_a_second, timing.precision)
                steps[domains] = timing.step
                if ALL_PAIRS in overrides:
                    baseline[domains] = timing.step
                speed_up = baseline[domains] / timing.step if domains in baseline else ""
                share = timing.operations / timing.step / peaks[timing.precision]
                costs = (timing.first_call, timing.peak_gb, timing.operations / 1e9, f"{share:.0%}")
                row(networks, name, domains, 1000 * timing.step, speed_up, timing.step / steps[3], *costs)
    print("\nMatmul peak, GFLOP/s:", ", ".join(f"{name} {peak / 1e9:.0f}" for name, peak in peaks.items()))


if __name__ == "__main__":
    main()
