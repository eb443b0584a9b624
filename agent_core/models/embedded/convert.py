"""A model's safetensors as a quantised GGUF file, without torch."""

import json
from pathlib import Path
from typing import Any

from agent_core.hub import safetensors
from agent_core.models.embedded.catalog import DESCRIPTION_FILES
from agent_core.workers.child import report

TENSORS_PER_LAYER = 9
# By `model_type`: llama.cpp's names for the architecture and for the way text is split.
FAMILIES = {"llama": ("llama", "smollm"), "smollm3": ("smollm3", "smaug-bpe")}


def convert(source: Path, target: Path, quantize: str) -> None:
    import gguf

    config, tokenizer, tokenizer_config = (
        json.loads((source / name).read_bytes()) for name in DESCRIPTION_FILES
    )
    architecture, splitting = FAMILIES[config["model_type"]]
    writer = gguf.GGUFWriter(target, architecture)
    _describe_network(writer, config)
    _describe_tokenizer(writer, config, tokenizer, splitting)
    template = tokenizer_config.get("chat_template")
    writer.add_chat_template(template or (source / "chat_template.jinja").read_text("utf-8"))

    layers = config["num_hidden_layers"]
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    tensors = (one for file in sorted(source.glob("*.safetensors")) for one in safetensors(file))
    for done, (name, tensor) in enumerate(tensors):
        report(label="Preparing the model", fraction=min(done / (layers * TENSORS_PER_LAYER), 1))
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring rows of a head, where transformers rotates its halves.
            shape = tensor.shape
            tensor = tensor.reshape(count, 2, -1, shape[1]).swapaxes(1, 2).reshape(shape)
        gguf_name = names.get_name(name, try_suffixes=(".weight",))
        if tensor.ndim == 1:
            writer.add_tensor(gguf_name, tensor)
        else:
            # The embeddings also choose each token, and suffer most from rounding.
            kind = gguf.GGMLQuantizationType["Q8_0" if "embed" in name else quantize]
            writer.add_tensor(gguf_name, gguf.quants.quantize(tensor, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe_network(writer: Any, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _describe_tokenizer(
    writer: Any, config: dict[str, Any], tokenizer: dict[str, Any], splitting: str
) -> None:
    from gguf import TokenType

    tokens = {n: (text, TokenType.NORMAL) for text, n in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = TokenType.CONTROL if added["special"] else TokenType.USER_DEFINED
        tokens[added["id"]] = added["content"], kind
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitting)
    writer.add_token_list([tokens[n][0] for n in range(config["vocab_size"])])
    writer.add_token_types([tokens[n][1] for n in range(config["vocab_size"])])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
