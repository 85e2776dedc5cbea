"""Starts TensorFlow without its start-up noise. Call `start` before importing a module that uses it."""

import functools
import gc
import os
import re
import sys
import tempfile
import threading

# Written by C++ before any log level applies, or to say that a machine with no GPU has no GPU driver.
_NOISE = re.compile(
    rb"^([IW]\d{4} .*|WARNING: All log messages before absl.*|To enable the following instructions.*"
    rb"|.*failed call to cuInit.*(\(303\)|NO_DEVICE).*(\n=== Source Location Trace.*(\n\S+:\d+)*)?|)\n",
    re.MULTILINE,
)
_STARTING = threading.Lock()


def without_noise(log: bytes) -> bytes:
    return _NOISE.sub(b"", log)


def start() -> None:
    with _STARTING:  # two threads swapping standard error at once would lose it
        _start_once()


@functools.cache
def _start_once() -> None:
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")  # errors still show
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    sys.stderr.flush()
    standard_error, collects = os.dup(2), gc.isenabled()
    gc.disable()  # the import frees little, and searching its objects for garbage takes a fifth of its time
    with tempfile.TemporaryFile() as log:
        os.dup2(log.fileno(), 2)
        try:
            import tensorflow as tf

            tf.get_logger().setLevel("ERROR")
            tf.config.list_physical_devices()
        finally:
            if collects:
                gc.enable()
            os.dup2(standard_error, 2)
            os.close(standard_error)
            log.seek(0)
            os.write(2, without_noise(log.read()))
