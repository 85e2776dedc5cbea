"""Where training runs."""

import functools

import numpy as np
import tensorflow as tf

from mmi_tf.cluster import Cluster


class Devices:
    """A distribution strategy, and this process's part in it."""

    def __init__(self, strategy: tf.distribute.Strategy, is_chief: bool = True, workers: int = 1) -> None:
        self.strategy = strategy
        self.is_chief = is_chief
        """Only the chief writes files."""
        self.workers = workers
        self.replicas: int = strategy.num_replicas_in_sync
        self._gather = tf.function(self._gather_graph, autograph=False)

    def gather(self, value: float) -> np.ndarray:
        """`value` on every worker, the chief's first. All workers must call this together."""
        return (
            np.array([value]) if self.workers == 1 else self._gather(tf.constant([value], tf.float64)).numpy()
        )

    def _gather_graph(self, value: tf.Tensor) -> tf.Tensor:
        return self.strategy.gather(self.strategy.run(tf.identity, (value,)), axis=0)


@functools.cache
def find_devices() -> Devices:
    """Several workers if TF_CONFIG names them, else all the GPUs, else no strategy: Keras is faster so."""
    cluster = Cluster.from_environment()
    if cluster.workers > 1:
        return Devices(tf.distribute.MultiWorkerMirroredStrategy(), cluster.is_chief, cluster.workers)
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    if len(devices) > 1:
        return Devices(tf.distribute.MirroredStrategy(devices))
    return Devices(tf.distribute.get_strategy())
