"""The time from typing `train` to the end of its first step, with the records cached."""

import multiprocessing
import os
import statistics
import sys

from benchmarks import made_up
from benchmarks.measuring import command, header, row, scratch, seconds
from benchmarks.untrained import PAPERS_RESNET
from mmi_tf import train
from pipeline import backend

REPEATS = 3


def train_one_step(arguments: list[str]) -> None:
    backend.start()
    import keras

    sys.stdout = None
    keras.callbacks.CallbackList.on_train_batch_end = lambda *_: os._exit(0)
    train.main(arguments)
    sys.exit("The run ended without a step.")


def in_new_process(arguments: list[str]) -> None:
    process = multiprocessing.get_context("spawn").Process(target=train_one_step, args=(arguments,))
    process.start()
    process.join()
    if process.exitcode:
        sys.exit(process.exitcode)


def main() -> None:
    header("Run", "To the first step, s", "Target, s")
    with scratch() as folder:
        made_up.photos(folder / "photos", 200, domains=6)
        resnet = ["--data", str(folder / "photos"), "--set", *PAPERS_RESNET, "train.batch_size=1"]
        cases = [
            ("quick start", ["--config", "quickstart"], 15),
            ("the paper's ResNet, 6 domains", resnet, 25),
        ]
        for name, arguments, target in cases:
            command("pipeline.preprocess", *arguments[:2])
            times = [
                seconds(in_new_process, [*arguments, "--run-dir", str(folder / f"{name} {n}")])
                for n in range(REPEATS)
            ]
            row(name, statistics.median(times), target)


if __name__ == "__main__":
    main()
