"""TF-GAN's own metric code. The package as a whole can't be imported: it needs `tf.estimator`."""

import builtins
import functools
import importlib.metadata
import importlib.util
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import tensorflow as tf


@functools.cache
def classifier_metrics() -> ModuleType:
    module = unchanged_metrics()
    vars(module)["_symmetric_matrix_square_root"] = _square_root
    return module


def unchanged_metrics() -> ModuleType:
    stand_ins = {
        "tensorflow_gan.python.eval": SimpleNamespace(eval_utils=_run_file("eval_utils", {})),
        # TensorFlow Probability takes seconds to import, and TF-GAN calls this one function of it.
        "tensorflow_probability": SimpleNamespace(stats=SimpleNamespace(covariance=_covariance)),
    }
    return _run_file("classifier_metrics", stand_ins)


def _square_root(matrix: tf.Tensor, eps: float = 1e-10) -> np.ndarray:
    """TF-GAN's root, by LAPACK's symmetric solver: TensorFlow's SVD takes several times as long."""
    values, vectors = np.linalg.eigh(matrix)
    return vectors * np.where(values < eps, values, np.sqrt(np.abs(values))) @ vectors.T


def _covariance(rows: tf.Tensor) -> tf.Tensor:
    centred = rows - tf.reduce_mean(rows, axis=0)
    return tf.matmul(centred, centred, transpose_a=True) / len(rows)


def _run_file(name: str, stand_ins: dict[str, Any]) -> ModuleType:
    """Runs one file with an `import` of its own, so that `sys.modules` never holds a stand-in."""

    def import_or_stand_in(module: str, *arguments: Any) -> Any:
        return stand_ins.get(module) or builtins.__import__(module, *arguments)

    package = importlib.metadata.distribution("tensorflow-gan")
    path = package.locate_file(f"tensorflow_gan/python/eval/{name}.py")
    spec = importlib.util.spec_from_file_location(name, str(path))
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    vars(module)["__builtins__"] = {**vars(builtins), "__import__": import_or_stand_in}
    spec.loader.exec_module(module)
    return module
