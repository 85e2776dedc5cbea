"""What this machine offers, and how its cores are used. Importing this does not start TensorFlow."""

import concurrent.futures
import os
from collections.abc import Callable, Iterable
from pathlib import Path

INFERENCE_PRECISIONS = ("float32", "bfloat16", "auto")
SIDE_BY_SIDE = 2
_THREADS_OF_AN_OPERATION = "TF_NUM_INTRAOP_THREADS"


def has_gpu() -> bool:
    import tensorflow as tf

    return bool(tf.config.list_physical_devices("GPU"))


def fastest_precision() -> str:
    """The narrowest type that this hardware multiplies natively."""
    import tensorflow as tf

    if gpus := tf.config.list_physical_devices("GPU"):
        capability = min(
            tf.config.experimental.get_device_details(gpu).get("compute_capability", (0, 0)) for gpu in gpus
        )
        return "bfloat16" if capability >= (8, 0) else "float16" if capability >= (7, 0) else "float32"
    processor = Path("/proc/cpuinfo")
    flags = set(processor.read_text().split()) if processor.exists() else set()
    return "bfloat16" if flags & {"avx512_bf16", "amx_bf16"} else "float32"


def inference_precision() -> str:
    """float16 is left out: without training's loss scale, nothing would notice its overflows."""
    return "bfloat16" if fastest_precision() == "bfloat16" else "float32"


def run_operations_side_by_side() -> None:
    """On two cores, gives each operation one of them. It must be called before TensorFlow first computes.

    A step has several networks to run at once, and their convolutions are too small to split well. With
    more cores the step would not fill them.
    """
    if _cores() == SIDE_BY_SIDE:
        os.environ.setdefault(_THREADS_OF_AN_OPERATION, "1")


def map_batches[Batch, Output](network: Callable[[Batch], Output], batches: Iterable[Batch]) -> list[Output]:
    """A lone network has nothing to run side by side but its batches."""
    if os.environ.get(_THREADS_OF_AN_OPERATION) != "1" or _cores() != SIDE_BY_SIDE or has_gpu():
        return list(map(network, batches))
    with concurrent.futures.ThreadPoolExecutor(SIDE_BY_SIDE) as pool:
        return list(pool.map(network, batches))


def _cores() -> int | None:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
