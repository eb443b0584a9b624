"""In a helper process: texts as vectors, by a multilingual encoder on CTranslate2."""

import json
import shutil
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent_core.documents.vectors import open_vectors
from agent_core.hub import Weights

if TYPE_CHECKING:
    from numpy.typing import NDArray

BATCH = 16
_MOST_TOKENS = 256
_FIRST_POSITION = 2
"""RoBERTa keeps the positions before it for padding."""


def embed_query(model: str, query: str) -> list[float]:
    return [float(value) for value in embedded(model, [query])[0]]


def embed_waiting(model: str, vectors: str) -> bool:
    """One batch, so that a query soon gets its turn. Returns whether there was one."""
    if not Path(vectors).exists():  # a chat was deleted, and the index with it
        return False
    with open_vectors(vectors) as store:
        if waiting := store.waiting(BATCH):
            store.put(dict(zip(waiting, embedded(model, [*waiting.values()]), strict=True)))
    return bool(waiting)


def embedded(model: str, texts: list[str]) -> "NDArray[Any]":
    """Each has length 1."""
    import numpy as np

    tokenizer, encoder = _loaded(Path(model))
    # One at a time: padding would cost more than a batch saves on a CPU.
    outputs = (encoder.forward_batch([tokenizer.encode(text).ids]) for text in texts)
    firsts = np.array([np.asarray(output.last_hidden_state)[0, 0].copy() for output in outputs])
    found: NDArray[Any] = firsts / np.linalg.norm(firsts, axis=1, keepdims=True)
    return found


@lru_cache(1)
def _loaded(folder: Path) -> tuple[Any, Any]:
    import ctranslate2
    from filelock import FileLock
    from tokenizers import Tokenizer

    converted = folder / "converted"
    with FileLock(folder / "converted.lock"):
        if not converted.exists():
            shutil.rmtree(draft := folder / "draft", ignore_errors=True)
            _convert(folder, draft)
            draft.replace(converted)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MOST_TOKENS)
    return tokenizer, ctranslate2.Encoder(str(converted), compute_type="int8", intra_threads=1)


def _convert(source: Path, target: Path) -> None:
    from ctranslate2 import specs

    config = json.loads((source / "config.json").read_bytes())
    weights = Weights(source / "model.safetensors")
    stack = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
    )
    stack.scale_embeddings = False
    words, positions, kinds = (
        weights.tensors[f"embeddings.{name}_embeddings.weight"]
        for name in ("word", "position", "token_type")
    )
    stack.embeddings[0].weight = words
    # All tokens are of the first type, so its vector can go in with their positions.
    stack.position_encodings.encodings = positions[_FIRST_POSITION:] + kinds[0]
    weights.norm(stack.layernorm_embedding, "embeddings.LayerNorm")
    for number, layer in enumerate(stack.layer):
        name, attention = f"encoder.layer.{number}", layer.self_attention
        fused = (f"{name}.attention.self.{part}" for part in ("query", "key", "value"))
        weights.linear(attention.linear[0], *fused)
        weights.linear(attention.linear[1], f"{name}.attention.output.dense")
        weights.norm(attention.layer_norm, f"{name}.attention.output.LayerNorm")
        weights.linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        weights.linear(layer.ffn.linear_1, f"{name}.output.dense")
        weights.norm(layer.ffn.layer_norm, f"{name}.output.LayerNorm")
    spec = specs.TransformerEncoderModelSpec(stack)
    spec.register_vocabulary([str(number) for number in range(len(words))])  # it is given ids
    spec.config.unk_token, spec.config.layer_norm_epsilon = "3", config["layer_norm_eps"]
    spec.validate()
    spec.optimize(quantization="int8")
    target.mkdir()
    spec.save(str(target))
