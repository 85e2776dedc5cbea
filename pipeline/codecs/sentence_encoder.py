"""Sentence embeddings from an ONNX model on Hugging Face or in a folder."""

import functools
import json
import os
import threading
from collections.abc import Sequence

import numpy as np

from pipeline.errors import UserError, import_extra

MAX_TOKENS = 256
_BATCH = 16
_loading = threading.Lock()


class SentenceEncoder:
    def __init__(self, name: str) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        runtime, tokenizers = import_extra("onnxruntime", "text"), import_extra("tokenizers", "text")
        model, tokenizer = _find(name, "onnx/model.onnx", "model.onnx"), _find(name, "tokenizer.json")
        if model is None or tokenizer is None:
            raise UserError(
                f"Can't get the sentence encoder '{name}'. It must be a folder, or a Hugging Face model "
                "within reach, with tokenizer.json and model.onnx or onnx/model.onnx."
            )
        options = runtime.SessionOptions()
        # Several shards embed at once, and spinning threads would take the cores from each other.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
            self._tokenizer = tokenizers.Tokenizer.from_file(tokenizer)
        except Exception as error:  # Both libraries raise plain exceptions.
            raise UserError(f"The sentence encoder '{name}' is damaged: {error}") from None
        padding = self._tokenizer.padding or {}
        self._tokenizer.enable_padding(pad_id=padding.get("pad_id", 0))
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._first_token = _pools_first_token(name)

    def embed(self, sentences: Sequence[str]) -> np.ndarray:
        order = np.argsort([len(sentence) for sentence in sentences], kind="stable")  # for less padding
        batches = (order[start : start + _BATCH] for start in range(0, len(order), _BATCH))
        rows = np.concatenate([self._embed_batch([sentences[i] for i in batch]) for batch in batches])
        return rows[np.argsort(order)]

    def _embed_batch(self, sentences: list[str]) -> np.ndarray:
        tokens = self._tokenizer.encode_batch(sentences)
        mask = np.array([each.attention_mask for each in tokens], np.int64)
        inputs = {
            "input_ids": np.array([each.ids for each in tokens], np.int64),
            "attention_mask": mask,
            "token_type_ids": np.zeros_like(mask),
        }
        rows = self._session.run(None, {arg.name: inputs[arg.name] for arg in self._session.get_inputs()})[0]
        if rows.ndim == 3:
            rows = rows[:, 0] if self._first_token else (rows * mask[..., None]).sum(axis=1)
        return (rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)).astype(np.float32)


def load_encoder(name: str) -> SentenceEncoder:
    with _loading:
        return _load_once(name)


_load_once = functools.cache(SentenceEncoder)


def _pools_first_token(name: str) -> bool:
    """Whether a sentence-transformers model was trained on its first token instead of the mean."""
    path = _find(name, "1_Pooling/config.json")
    if path is None:
        return False
    with open(path, "rb") as file:
        return bool(json.load(file).get("pooling_mode_cls_token"))


def _find(name: str, *candidates: str) -> str | None:
    """The first of a model's files that it has. The hub is asked only about what the cache doesn't know."""
    if os.path.isdir(name):
        return next(filter(os.path.isfile, (os.path.join(name, file) for file in candidates)), None)
    import huggingface_hub as hub

    for file in candidates:
        try:
            cached = hub.try_to_load_from_cache(name, file)
            if isinstance(cached, str):
                return cached
            if cached is None:
                return hub.hf_hub_download(name, file)
        except (OSError, ValueError, hub.errors.EntryNotFoundError):
            continue
    return None
