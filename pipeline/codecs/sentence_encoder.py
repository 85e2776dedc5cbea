"""Sentence embeddings from a model on Hugging Face or in a folder."""

import functools
import json
import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.errors import UserError, import_extra

MAX_TOKENS = 256
_BATCH = 16
_loading = threading.Lock()

Network = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From token ids and their mask to a vector for each token or sentence."""


class SentenceEncoder:
    def __init__(self, name: str) -> None:
        tokenizers = import_extra("tokenizers", "text")
        try:
            file = _find(name, "tokenizer.json")
            network = _onnx_network(name) or _bert_network(name) if file else None
            if network is None:
                raise UserError(
                    f"Can't get the sentence encoder '{name}'. It must be a folder, or a Hugging Face model "
                    "within reach, with tokenizer.json and either an ONNX model or a BERT in safetensors."
                )
            self._network = network
            tokenizer = tokenizers.Tokenizer.from_file(file)
            pad_id = tokenizer.padding.pad_id if tokenizer.padding else 0
            tokenizer.padding = tokenizers.Padding(pad_id=pad_id)
            tokenizer.truncation = tokenizers.Truncation(max_length=MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
        except UserError:
            raise
        except Exception as error:  # These libraries raise plain exceptions.
            raise UserError(f"The sentence encoder '{name}' is damaged: {error}") from None
        self._first_token = _settings(name, "1_Pooling/config.json").get("pooling_mode_cls_token", False)

    def embed(self, sentences: Sequence[str]) -> np.ndarray:
        order = np.argsort([len(sentence) for sentence in sentences], kind="stable")  # for less padding
        batches = (order[start : start + _BATCH] for start in range(0, len(order), _BATCH))
        rows = np.concatenate([self._embed_batch([sentences[i] for i in batch]) for batch in batches])
        return rows[np.argsort(order)]

    def _embed_batch(self, sentences: list[str]) -> np.ndarray:
        tokens = self._tokenizer.encode_batch(sentences)
        mask = np.array([each.attention_mask for each in tokens], np.int64)
        rows = self._network(np.array([each.ids for each in tokens], np.int64), mask)
        if rows.ndim == 3:
            rows = rows[:, 0] if self._first_token else (rows * mask[..., None]).sum(axis=1)
        return (rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)).astype(np.float32)


def load_encoder(name: str) -> SentenceEncoder:
    with _loading:
        return _load_once(name)


_load_once = functools.cache(SentenceEncoder)


def _onnx_network(name: str) -> Network | None:
    model = _find(name, "onnx/model.onnx", "model.onnx")
    if model is None:
        return None
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    runtime = import_extra("onnxruntime", "text")
    options = runtime.SessionOptions()
    # Several shards embed at once, and spinning threads would take the cores from each other.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def run(tokens: np.ndarray, mask: np.ndarray) -> np.ndarray:
        inputs = {"input_ids": tokens, "attention_mask": mask, "token_type_ids": np.zeros_like(mask)}
        return session.run(None, {each.name: inputs[each.name] for each in session.get_inputs()})[0]

    return run


def _bert_network(name: str) -> Network | None:
    from pipeline.codecs.bert import Bert

    config = _settings(name, "config.json")
    weights = _find(name, "model.safetensors") if Bert.can_run(config) else None
    return None if weights is None else Bert(config, weights)


def _settings(name: str, file: str) -> dict[str, Any]:
    path = _find(name, file)
    return {} if path is None else json.loads(Path(path).read_bytes())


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
        except OSError, ValueError, hub.errors.EntryNotFoundError:
            continue
    return None
