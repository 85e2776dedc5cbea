"""BERT's forward pass in NumPy, for the many sentence encoders that are published without an ONNX file."""

from typing import Any

import numpy as np
from safetensors.numpy import load_file
from scipy import special


class Bert:
    def __init__(self, config: dict[str, Any], weights_path: str) -> None:
        self._config = config
        self._weights = {
            name.removeprefix("bert."): values.astype(np.float32)
            for name, values in load_file(weights_path).items()
        }

    @staticmethod
    def can_run(config: dict[str, Any]) -> bool:
        positions = config.get("position_embedding_type", "absolute")
        return (config.get("model_type"), config.get("hidden_act"), positions) == ("bert", "gelu", "absolute")

    def __call__(self, tokens: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """The last hidden states [N, T, width] of token ids [N, T]."""
        word, position, segment = (
            self._weights[f"embeddings.{name}_embeddings.weight"]
            for name in ("word", "position", "token_type")
        )
        states = self._norm("embeddings", word[tokens] + position[: tokens.shape[1]] + segment[0])
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._attend(f"{layer}.attention.self", states, mask)
            states = self._add_and_norm(f"{layer}.attention.output", attended, states)
            hidden = self._dense(f"{layer}.intermediate.dense", states)
            states = self._add_and_norm(f"{layer}.output", hidden * special.ndtr(hidden), states)
        return states

    def _attend(self, name: str, states: np.ndarray, mask: np.ndarray) -> np.ndarray:
        by_head = (*mask.shape, self._config["num_attention_heads"], -1)
        query, key, value = (
            self._dense(f"{name}.{part}", states).reshape(by_head).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        scores = np.where(mask[:, None, None], query @ key.swapaxes(2, 3) / key.shape[3] ** 0.5, -np.inf)
        return (special.softmax(scores, axis=3) @ value).swapaxes(1, 2).reshape(states.shape)

    def _add_and_norm(self, name: str, update: np.ndarray, states: np.ndarray) -> np.ndarray:
        return self._norm(name, states + self._dense(f"{name}.dense", update))

    def _dense(self, name: str, inputs: np.ndarray) -> np.ndarray:
        outputs = inputs.reshape(-1, inputs.shape[2]) @ self._weights[f"{name}.weight"].T
        return outputs.reshape(*inputs.shape[:2], -1) + self._weights[f"{name}.bias"]

    def _norm(self, name: str, states: np.ndarray) -> np.ndarray:
        spread = np.sqrt(states.var(axis=2, keepdims=True) + self._config["layer_norm_eps"])
        standard = (states - states.mean(axis=2, keepdims=True)) / spread
        return standard * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]
