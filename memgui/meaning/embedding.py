"""Texts to vectors, with a small sentence model on ONNX Runtime."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memgui.errors import ModelError

DIMENSIONS = 384
_WEIGHTS = ("model_quantized.onnx", "onnx/model_quantized.onnx", "model.onnx", "onnx/model.onnx")
_TOKENS_AT_MOST = 256

Vectors = NDArray[np.float32]


def _weights_in(folder: Path) -> Path | None:
    if (folder / "tokenizer.json").is_file():
        return next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
    return None


class Model:
    def __init__(self, folder: Path) -> None:
        if (weights := _weights_in(folder)) is None:
            raise ModelError(f"{folder} does not hold tokenizer.json and model_quantized.onnx.")
        # ONNX Runtime reports to its makers unless this is set before it loads.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        import tokenizers

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # or an idle core burns
        self._truncation = tokenizers.Truncation(_TOKENS_AT_MOST)
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(folder / "tokenizer.json").compile()
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self.embed(["probe"])
        except Exception as error:  # both libraries raise plain exceptions
            raise ModelError(
                f"{folder} does not hold a working all-MiniLM-L6-v2 ({type(error).__name__})."
            ) from None

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A unit vector for each text.

        They go in one at a time: the quantized model's result depends on the rest of its batch.
        """
        vectors = np.empty((len(texts), DIMENSIONS), np.float32)
        for row, text in enumerate(texts):
            encoded = self._tokenizer.encode(
                text[: _TOKENS_AT_MOST * 10], padding=None, truncation=self._truncation
            )
            ids: Any = np.array([encoded.ids], np.int64)
            given = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            vectors[row] = self._session.run(None, given)[0][0].mean(axis=0)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors


@cache
def load(folder: Path) -> Model:
    return Model(folder)
