"""What each provider needs in a request, beyond what litellm translates."""

from collections.abc import Container
from typing import TYPE_CHECKING, Any

from agent_core.events import Message
from agent_core.models import schemas
from agent_core.models.embedded.catalog import Decoding
from agent_core.models.history import with_cache_marks

if TYPE_CHECKING:
    from agent_core.models.gateway import Endpoint

Parameters = dict[str, Any]

# Newer Claude models bind thinking to all that came before it, which compaction and narrowing
# the tools both change. This has the provider drop what no longer fits, and not fail.
_DROP_UNBOUND_THINKING = {
    "type": "adaptive",
    "block_binding": {"prefix_mismatch_behavior": "drop_block"},
}


def in_dialect(
    endpoint: "Endpoint",
    messages: list[Message],
    parameters: Parameters,
    rejected_tools: Container[str],
) -> tuple[list[Message], Parameters]:
    """`rejected_tools` names those whose schemas this endpoint has turned away."""
    parameters = {name: value for name, value in parameters.items() if value is not None}
    if tools := parameters.get("tools"):
        parameters["tools"] = [_tool(endpoint, tool, rejected_tools) for tool in tools]
    if wanted := parameters.get("response_format", {}).get("json_schema"):
        schema = schemas.repaired(wanted["schema"])
        if endpoint.provider == "deepseek":
            messages = schemas.with_schema_in_prompt(messages, schema)
            parameters["response_format"] = {"type": "json_object"}
        elif endpoint.is_claude and not schemas.claude_can_compile(schema):
            messages = schemas.with_schema_in_prompt(messages, schema)
            del parameters["response_format"]
        else:
            wanted = {**wanted, "schema": schema}
            parameters["response_format"] = {"type": "json_schema", "json_schema": wanted}
    if endpoint.decoding and endpoint.decoding.system_switches:
        messages = _with_switches(messages, endpoint.decoding.system_switches)
    if _takes_cache_marks(endpoint):
        messages = with_cache_marks(messages)
    return messages, parameters | _own_parameters(endpoint, messages, parameters)


def _takes_cache_marks(endpoint: "Endpoint") -> bool:
    if endpoint.provider == "openai":  # its format has no place for them
        return False
    return endpoint.provider == "anthropic" or (endpoint.is_claude and endpoint.caches_prompts)


def _tool(endpoint: "Endpoint", tool: Parameters, rejected: Container[str]) -> Parameters:
    if "parameters" not in tool.get("function", ()):
        return tool
    function = tool["function"]
    if function["name"] in rejected:
        function = schemas.described_in_words(function)
    else:
        function = {**function, "parameters": schemas.tool_parameters(function["parameters"])}
    if endpoint.responses_format:
        # This format is strict unless told otherwise, which makes every argument required.
        function = {"strict": False, **function}
    return {**tool, "function": function}


def _own_parameters(endpoint: "Endpoint", messages: list[Message], given: Parameters) -> Parameters:
    if endpoint.responses_format and endpoint.reasons:
        # With nothing stored, its reasoning has to travel with the conversation.
        return {"store": False, "extra_body": {"include": ["reasoning.encrypted_content"]}}
    if endpoint.responses_format or endpoint.host == "api.openai.com":
        return {"store": False}
    match endpoint.provider:
        case "anthropic" if endpoint.adaptive_thinking:
            replays = any(message.get("thinking_blocks") for message in messages)
            return {"thinking": _DROP_UNBOUND_THINKING} if replays else {}
        case "ollama":
            # Left to itself, Ollama takes a small window and drops what does not fit in silence.
            return {"num_ctx": endpoint.context_window}
        case "deepseek":
            return {"thinking": {"type": "enabled"}}  # makes litellm fill in missing reasoning
    return _decoded_as(endpoint.decoding, given) if endpoint.decoding else {}


def _decoded_as(decoding: Decoding, given: Parameters) -> Parameters:
    # A schema keeps a reply from looping, and copying goes best with the likeliest token.
    sampling = (
        {"temperature": 0}
        if "response_format" in given
        else {n: getattr(decoding, n) for n in ("temperature", "top_p", "presence_penalty")}
    )
    own = {"top_k": decoding.top_k, "chat_template_kwargs": dict(decoding.template_switches)}
    return {**sampling, "max_tokens": decoding.longest_reply, "extra_body": own} | given


def _with_switches(messages: list[Message], switches: str) -> list[Message]:
    first, *rest = messages
    if first["role"] != "system":
        return messages
    return [{**first, "content": f"{first['content']} {switches}"}, *rest]
