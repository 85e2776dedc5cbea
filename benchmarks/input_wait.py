"""The share of training time that is spent waiting for a batch.

"Streamed" stands for records larger than memory: none are kept, and the system is told to drop their pages
before every call.
"""

import os
import time
from pathlib import Path
from typing import Any

from benchmarks import made_up, trainers
from benchmarks.measuring import header, in_new_process, row, scratch
from pipeline import backend
from pipeline.records import Records

SECONDS = 5


def forget_pages(folder: str) -> None:
    for path in Path(folder).glob("*train*.tfrecord"):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure(
    settings: list[str], config_name: str | None, streamed: bool, folder: Path
) -> tuple[float, float]:
    """Milliseconds a step, and the share of that spent waiting."""
    backend.start()
    import tensorflow as tf

    from mmi_tf.training.trainer import steps_per_call, without_op_fusion

    run, records = trainers.new_run(folder, settings, config_name)
    os.sync()  # unwritten pages can't be dropped
    trainer = trainers.trainer_of(run, Records(records.path, memory_budget=0) if streamed else records)
    trainer.model.total_steps.assign(10**9)
    step = tf.function(trainer.model.train_step, jit_compile=run.config.train.compile, autograph=False)
    batches = iter(trainer.dataset(0, 10**9))

    def timed_step(waited: Any) -> list[Any]:
        asked = tf.timestamp()
        with tf.control_dependencies([asked]):
            batch = next(batches)
        with tf.control_dependencies(tf.nest.flatten(batch)):
            waited += tf.timestamp() - asked
        with tf.control_dependencies(list(step(batch).values())):
            return [tf.identity(waited)]

    count = steps_per_call(run)
    call = tf.function(
        lambda: tf.while_loop(
            lambda _: True,
            timed_step,
            [tf.zeros([], tf.float64)],
            parallel_iterations=1,
            maximum_iterations=count,
        )[0],
        autograph=False,
    )
    with without_op_fusion():
        call(), call()
    waited, elapsed, steps = 0.0, 0.0, 0
    while elapsed < SECONDS:
        if streamed:
            forget_pages(records.path)
        start = time.perf_counter()
        with without_op_fusion():
            waited += float(call())
        elapsed += time.perf_counter() - start
        steps += count
    return 1000 * elapsed / steps, waited / elapsed


def main() -> None:
    header("Data", "Records", "Step, ms", "Waiting")
    with scratch() as folder:
        made_up.tables(folder / "tables", 100_000, domains=3, suffix=".npy")
        made_up.photos(folder / "photos", 1000, domains=3)
        cases: dict[str, tuple[list[str], str | None]] = {
            "tables of 50 columns": ([f"data.root={folder / 'tables'}", "data.pairing=row"], None),
            "the quick start": ([], "quickstart"),
            "photographs of 128 px": ([f"data.root={folder / 'photos'}"], None),
        }
        for name, case in cases.items():
            for streamed in (False, True):
                step, share = in_new_process(measure, *case, streamed, folder)
                row(name, "streamed" if streamed else "in memory", step, f"{share:.1%}")


if __name__ == "__main__":
    main()
