"""Getting a Whisper model: ready-made if the hub has it, else converted from OpenAI's weights."""

import json
import shutil
from functools import lru_cache
from pathlib import Path
from typing import Any

from agent_core.errors import DeskhandError, explain
from agent_core.hub import Weights, download, require_space
from agent_core.workers.child import report

# The bytes of OpenAI's weights, which are the larger download.
SIZES = {"tiny": 152e6, "base": 291e6, "small": 968e6, "medium": 3.06e9}
_READY_MADE = ("config.json", "tokenizer.json", "vocabulary.txt", "model.bin")
_SOURCES = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")
_TIMESTAMP_STEP = 0.02


@lru_cache(1)
def whisper_model(name: str, models: str) -> Any:
    """`name` is one of `SIZES`, or the folder of a model made for faster-whisper."""
    try:
        return _load(name, Path(models))
    except DeskhandError:
        raise
    except Exception as error:  # or it would be blamed on the recording
        raise DeskhandError(f"the speech model “{name}” did not load. {explain(error)}") from error


def folder_of(name: str, models: Path) -> Path:
    return models / f"whisper-{name}" if name in SIZES else Path(name).expanduser()


def _load(name: str, models: Path) -> Any:
    folder = install(name, models) if name in SIZES else folder_of(name, models)
    if not (folder / "model.bin").exists() or not (folder / "tokenizer.json").exists():
        raise DeskhandError(
            f"there is no speech model “{name}”. Set speech_model to {', '.join(SIZES)} or the "
            "folder of a faster-whisper model"
        )
    report(label="Loading the speech model")
    from faster_whisper import WhisperModel

    return WhisperModel(str(folder), device="cpu", compute_type="int8", local_files_only=True)


def install(size: str, models: Path) -> Path:
    from filelock import FileLock

    target = folder_of(size, models)
    models.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if target.exists():
            return target
        require_space(models, int(SIZES[size] * 1.3))
        ready, source = target.with_suffix(".ready"), target.with_suffix(".source")
        try:
            for name in _READY_MADE:
                download(f"Systran/faster-whisper-{size}", name, ready)
        except DeskhandError as error:
            if error.code != "download_refused":
                raise
            for name in _SOURCES:
                download(f"openai/whisper-{size}", name, source)
            report(label="Converting the speech model")
            shutil.rmtree(ready, ignore_errors=True)
            _convert(source, ready)
            shutil.rmtree(source)
        return ready.replace(target)


def _convert(source: Path, target: Path) -> None:
    from ctranslate2.specs import WhisperSpec

    config, generation, tokenizer = (json.loads((source / n).read_bytes()) for n in _SOURCES[:3])
    weights = _Weights(source / _SOURCES[3])
    spec = WhisperSpec(
        *(
            config[f"{side}_{n}"]
            for side in ("encoder", "decoder")
            for n in ("layers", "attention_heads")
        )
    )
    weights.linear(spec.encoder.conv1, "encoder.conv1")
    weights.linear(spec.encoder.conv2, "encoder.conv2")
    embeddings = weights.tensors["decoder.embed_tokens.weight"]
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = embeddings
    for side in ("encoder", "decoder"):
        stack = getattr(spec, side)
        stack.position_encodings.encodings = weights.tensors[f"{side}.embed_positions.weight"]
        weights.norm(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            weights.layer(layer, f"{side}.layers.{number}")

    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | added
    times = (f"<|{n * _TIMESTAMP_STEP:.2f}|>" for n in range(config["vocab_size"] - len(ids)))
    spec.register_vocabulary([*sorted(ids, key=ids.get), *times])
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())
    spec.validate()
    spec.optimize(quantization="int8")
    target.mkdir()
    spec.save(str(target))
    shutil.copy(source / "tokenizer.json", target)


class _Weights(Weights):
    def layer(self, layer: Any, name: str) -> None:
        attentions = [(layer.self_attention, f"{name}.self_attn", ["q k v", "out"])]
        if name.startswith("decoder"):
            attentions.append((layer.attention, f"{name}.encoder_attn", ["q", "k v", "out"]))
        for attention, prefix, fused in attentions:
            self.norm(attention.layer_norm, f"{prefix}_layer_norm")
            for slot, parts in zip(attention.linear, fused, strict=True):
                self.linear(slot, *(f"{prefix}.{part}_proj" for part in parts.split()))
        self.linear(layer.ffn.linear_0, f"{name}.fc1")
        self.linear(layer.ffn.linear_1, f"{name}.fc2")
        self.norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
