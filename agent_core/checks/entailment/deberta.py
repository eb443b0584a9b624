"""DeBERTa-v3 as a classifier, in numpy: CTranslate2 and llama.cpp don't run this architecture."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from agent_core.hub import safetensors

Array = Any


class Classifier:
    def __init__(self, folder: Path) -> None:
        self._config = config = json.loads((folder / "config.json").read_bytes())
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(config["max_position_embeddings"])
        tensors = safetensors(folder / "model.safetensors")
        self._weights = {name.removeprefix("deberta."): values for name, values in tensors}
        self._words = self._weights.pop("embeddings.word_embeddings.weight").astype(np.float16)
        self._layers = [f"encoder.layer.{n}" for n in range(config["num_hidden_layers"])]
        distances = self._norm(self._weights["encoder.rel_embeddings.weight"], "encoder")
        self._distances = {
            (layer, part): self._heads(distances, layer, part)
            for layer in self._layers
            for part in ("query", "key")
        }

    def __call__(self, premise: str, hypothesis: str) -> dict[str, float]:
        """The probability of `entailment`, `neutral` and `contradiction`."""
        ids = self._tokenizer.encode(premise, hypothesis).ids
        states = self._norm(self._words[ids].astype(np.float32), "embeddings")
        buckets = self._buckets(len(ids))
        for layer in self._layers:
            mixed = self._linear(
                self._attend(states, layer, buckets), f"{layer}.attention.output.dense"
            )
            states = self._norm(states + mixed, f"{layer}.attention.output")
            inner = _gelu(self._linear(states, f"{layer}.intermediate.dense"))
            states = self._norm(
                states + self._linear(inner, f"{layer}.output.dense"), f"{layer}.output"
            )
        chances = _softmax(
            self._linear(_gelu(self._linear(states[0], "pooler.dense")), "classifier")
        )
        return {name: float(chances[int(at)]) for at, name in self._config["id2label"].items()}

    def _attend(self, states: Array, layer: str, buckets: Array) -> Array:
        """A score has three parts: word to word, word to distance, and distance to word."""
        query, key, value = (self._heads(states, layer, part) for part in ("query", "key", "value"))
        first, last = buckets.min(), buckets.max() + 1
        tokens, buckets = np.arange(len(states)), buckets - first
        to_distance = query @ self._distances[layer, "key"][:, first:last].mT
        from_distance = key @ self._distances[layer, "query"][:, first:last].mT
        scores = query @ key.mT
        scores += to_distance[:, tokens[:, None], buckets] + from_distance[:, tokens, buckets]
        attended = _softmax(scores / (3 * query.shape[-1]) ** 0.5) @ value
        return attended.swapaxes(0, 1).reshape(states.shape)

    def _buckets(self, length: int) -> Array:
        """For each pair of tokens, their distance: exact when near, and logarithmic beyond."""
        count, farthest = self._config["position_buckets"], self._config["max_position_embeddings"]
        near = count // 2
        apart = np.arange(length)[:, None] - np.arange(length)
        far = np.log(np.maximum(abs(apart), near) / near) / np.log((farthest - 1) / near)
        buckets = np.where(
            abs(apart) <= near, apart, (np.ceil(far * (near - 1)) + near) * np.sign(apart)
        )
        return np.clip(buckets + count, 0, 2 * count - 1).astype(np.intp)

    def _heads(self, states: Array, layer: str, part: str) -> Array:
        projected = self._linear(states, f"{layer}.attention.self.{part}_proj")
        split = projected.reshape(len(states), self._config["num_attention_heads"], -1)
        return np.ascontiguousarray(split.swapaxes(0, 1))

    def _linear(self, states: Array, name: str) -> Array:
        return states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _norm(self, states: Array, name: str) -> Array:
        centred = states - states.mean(-1, keepdims=True)
        spread = np.sqrt((centred**2).mean(-1, keepdims=True) + self._config["layer_norm_eps"])
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return centred / spread * scale + shift


def _gelu(values: Array) -> Array:
    return 0.5 * values * (1 + np.tanh(values * (0.7978846 + 0.0356774 * values * values)))


def _softmax(scores: Array) -> Array:
    raised = np.exp(scores - scores.max(-1, keepdims=True))
    return raised / raised.sum(-1, keepdims=True)
