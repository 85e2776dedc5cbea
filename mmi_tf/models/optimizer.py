"""Adam in one fused kernel, with a moving average of the weights."""

import math
from collections.abc import Sequence

import keras
import tensorflow as tf

WARM_UP_STEPS = 30


class CosineSchedule(keras.optimizers.schedules.LearningRateSchedule):
    """Falls to zero at `total_steps`, a variable because a time budget sets it after tracing."""

    def __init__(self, peak: float, total_steps: keras.Variable) -> None:
        self.peak = peak
        self.total_steps = total_steps

    def __call__(self, step: tf.Tensor) -> tf.Tensor:
        step = tf.cast(step, tf.float32)
        total = tf.cast(self.total_steps, tf.float32)
        warm = tf.minimum((step + 1) / tf.minimum(total / 10, WARM_UP_STEPS), 1)
        return self.peak * warm * (1 + tf.cos(math.pi * tf.minimum(step / total, 1))) / 2


class FusedAdam(keras.optimizers.Optimizer):
    """Keras' own Adam passes over each weight a dozen times, and its average overwrites the weights when
    `fit` ends, which would spoil a resumed run.
    """

    def __init__(
        self,
        schedule: CosineSchedule,
        betas: tuple[float, float],
        decay_rate: float = 0.0,
        average_decay: float | None = None,
    ) -> None:
        super().__init__(learning_rate=schedule)
        self.betas = betas
        self.decay_rate = decay_rate
        self.average_decay = average_decay

    def build(self, variables: Sequence[keras.Variable]) -> None:
        if self.built:
            return
        super().build(variables)
        self.is_bias = [variable.name == "bias" for variable in variables]
        self.momentums, self.velocities = self.add_optimizer_variables(variables, ["momentum", "velocity"])
        if self.average_decay is not None:
            self.averages = self.add_optimizer_variables(variables, "average")

    def _backend_update_step(
        self, grads: list[tf.Tensor], trainable_variables: list[keras.Variable], learning_rate: tf.Tensor
    ) -> None:
        # What all weights share is computed once, and reaches `update_step` in the learning rate's place.
        count = tf.cast(self.iterations + 1, tf.float32)
        # The average starts at the first weights and forgets them quickly.
        average_rate = 1 - tf.minimum(self.average_decay or 0.0, (count - 1) / (count + 9))
        shared = (learning_rate, self.betas[0] ** count, self.betas[1] ** count, average_rate)
        super()._backend_update_step(grads, trainable_variables, shared)

    def update_step(self, gradient: tf.Tensor, variable: tf.Variable, shared: tuple[tf.Tensor, ...]) -> None:
        learning_rate, beta1_power, beta2_power, average_rate = shared
        index = self._get_variable_index(variable)
        if self.decay_rate and not self.is_bias[index]:
            variable.assign_sub(variable * (learning_rate * self.decay_rate))
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self.momentums[index].value.handle,
            v=self.velocities[index].value.handle,
            beta1_power=beta1_power,
            beta2_power=beta2_power,
            lr=learning_rate,
            beta1=self.betas[0],
            beta2=self.betas[1],
            epsilon=1e-8,
            grad=gradient,
        )
        if self.average_decay is not None:
            average = self.averages[index].value
            average.assign_add((variable - average) * average_rate)
