"""Providers' wire formats: their streams, their errors, and the histories that they reject."""

import hashlib
import itertools
import json
import re
from functools import lru_cache

from jsonschema import Draft202012Validator, SchemaError

_ids = itertools.count(1)


class Rejected(Exception):
    """The real service would answer 400."""


def _require(condition, message):
    if not condition:
        raise Rejected(message)


def _pieces(text, size):
    return [text[start : start + size] for start in range(0, len(text), size)]


def _as_text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _sse(data, event=None):
    return (f"event: {event}\n" if event else "") + f"data: {json.dumps(data)}\n\n"


def _subschemas(schema):
    if isinstance(schema, dict):
        yield schema
        inner = [schema.get("items"), schema.get("additionalProperties")]
        inner += [one for key in ("anyOf", "oneOf", "allOf") for one in schema.get(key, ())]
        for one in (*inner, *schema.get("properties", {}).values()):
            yield from _subschemas(one)


@lru_cache(maxsize=1024)
def _is_json_schema(text):
    try:
        Draft202012Validator.check_schema(json.loads(text))
    except SchemaError:
        return False
    return True


def _check_openai_function(function, *, takes_unions):
    schema, invalid = function["parameters"], f"Invalid schema for function '{function['name']}': "
    _require(_is_json_schema(json.dumps(schema)), invalid + "it is not a valid JSON schema.")
    _require(
        schema.get("type") == "object"
        and (takes_unions or not schema.keys() & {"oneOf", "anyOf", "allOf", "enum", "not"}),
        invalid + "schema must have type 'object' and not have "
        "'oneOf'/'anyOf'/'allOf'/'enum'/'const'/'not' at the top level.",
    )
    for one in _subschemas(schema):
        is_array = "array" in one.get("type", ())
        _require(not is_array or "items" in one, invalid + "array schema missing items.")


def _check_claudes_grammar(schema):
    objects = [one for one in _subschemas(schema) if "properties" in one]
    optional = sum(len(one["properties"].keys() - set(one.get("required", ()))) for one in objects)
    _require(optional <= 24, f"Schemas contains too many optional parameters ({optional}).")
    fields = [field for one in objects for field in one["properties"].values()]
    unions = sum("anyOf" in field or isinstance(field.get("type"), list) for field in fields)
    _require(unions <= 16, f"Schemas contains too many parameters with union types ({unions}).")


def lm_studio_overflow(tokens, window):
    """It comes as the only event of a stream whose status is 200."""
    message = (
        "The number of tokens to keep from the initial prompt is greater than the context length "
        f"(n_keep: {tokens}>= n_ctx: {window}). Try to load the model with a larger context "
        "length, or provide a shorter input."
    )
    return _sse({"error": {"message": message}, "message": message}, "error")


class OpenAI:
    model = "openai/gpt-4o"
    base_path = ""
    ping = ": keep-alive\n\n"
    content_type = "text/event-stream"
    ERRORS = {
        "bad_key": (401, "invalid_request_error", "invalid_api_key", "Incorrect API key: {key}."),
        "rate_limit": (429, "requests", "rate_limit_exceeded", "Rate limit reached."),
        "quota": (429, "insufficient_quota", "insufficient_quota", "You exceeded your quota."),
        "credit": (429, "insufficient_quota", "credit_balance_exhausted", "No credit is left."),
        "server": (500, "server_error", None, "The server had an error."),
        "overloaded": (503, "server_error", None, "The engine is currently overloaded."),
        "overflow": (
            400,
            "invalid_request_error",
            "context_length_exceeded",
            "Your input exceeds the context window of this model.",
        ),
        "no_model": (404, "invalid_request_error", "model_not_found", "The model does not exist."),
        "invalid": (400, "invalid_request_error", None, "{message}"),
    }

    def key(self, request):
        return request.headers.get("Authorization", "").removeprefix("Bearer ")

    def tools(self, body):
        return [tool["function"]["name"] for tool in body.get("tools") or ()]

    def error(self, name, retry_after=None, **values):
        status, kind, code, message = self.ERRORS[name]
        error = {"message": message.format(**values), "type": kind, "param": None, "code": code}
        return status, {"error": error}

    def check(self, body):
        for tool in body.get("tools") or ():
            _check_openai_function(tool["function"], takes_unions=False)
        awaited = set()
        unanswered = "An assistant message with 'tool_calls' must be followed by tool messages."
        for message in body["messages"]:
            foreign = message.keys() & {"thinking_blocks", "written_by", "cache_control"}
            _require(not foreign, f"Unknown parameter: {foreign}")
            if message["role"] == "tool":
                _require(message["tool_call_id"] in awaited, "A tool message answers no call.")
                awaited.remove(message["tool_call_id"])
                continue
            _require(not awaited, unanswered)
            calls = message.get("tool_calls") or ()
            _require(calls or message.get("content") is not None, "content is null")
            _require(all(len(call["id"]) <= 40 for call in calls), "A call's id is too long.")
            awaited = {call["id"] for call in calls}
        _require(not awaited, unanswered)

    def stream(self, turn, body):
        def chunk(choices, **more):
            head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1}
            return _sse({**head, "model": body["model"], "choices": choices, **more})

        def delta(finish_reason=None, **fields):
            return chunk([{"index": 0, "delta": fields, "finish_reason": finish_reason}])

        start = [delta(role="assistant", content="")]
        field = "refusal" if turn.finish == "refusal" else "content"
        middle = [delta(**{field: piece}) for piece in _pieces(turn.text, turn.piece)]
        for index, (name, arguments) in enumerate(turn.calls):
            function = {"name": name, "arguments": ""}
            first = {"index": index, "id": f"call_{next(_ids)}", "type": "function"}
            middle.append(delta(tool_calls=[{**first, "function": function}]))
            for piece in _pieces(_as_text(arguments), turn.piece):
                middle.append(
                    delta(tool_calls=[{"index": index, "function": {"arguments": piece}}])
                )
        reason = "length" if turn.finish == "length" else "tool_calls" if turn.calls else "stop"
        return start, middle, [delta(reason), chunk([], usage=self.usage(turn)), "data: [DONE]\n\n"]

    def usage(self, turn):
        read, written = turn.tokens
        return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}

    def stream_error(self):
        return _sse(self.error("overloaded")[1])


class OpenRouter(OpenAI):
    model = "openrouter/anthropic/claude-sonnet-5.5"
    base_path = "/api/v1"
    ping = ": OPENROUTER PROCESSING\n\n"
    PRICE = 0.0001
    """For each token."""
    OWN_KEY_FEE = 0.05

    def check(self, body):
        """It passes on what the provider behind it says."""
        if "claude" not in body["model"]:
            super().check(body)
            return
        _require(json.dumps(body).count('"cache_control"') <= 4, "Too many cache_control blocks.")
        _check_claudes_grammar(body.get("response_format", {}).get("json_schema", {}).get("schema"))

    def usage(self, turn):
        price = sum(turn.tokens) * self.PRICE
        return super().usage(turn) | {
            "cost": price * self.OWN_KEY_FEE if turn.own_key else price,
            "is_byok": turn.own_key,
            "cost_details": {"upstream_inference_cost": price},
        }


class Responses(OpenAI):
    """OpenAI's newer format, to which litellm takes its newest models when there are tools."""

    model = "openai/responses/gpt-5.5"

    def tools(self, body):
        return [tool["name"] for tool in body.get("tools") or ()]

    def check(self, body):
        for tool in body.get("tools") or ():
            _check_openai_function(tool, takes_unions=True)
        if body["model"].startswith("gpt-4"):
            _require(not body.get("include"), "Encrypted content is not supported with this model.")
        items = body["input"]
        calls = [item["call_id"] for item in items if item.get("type") == "function_call"]
        outputs = [item["call_id"] for item in items if item.get("type") == "function_call_output"]
        _require(set(calls) <= set(outputs), "No tool output found for function call.")
        _require(set(outputs) <= set(calls), "No tool call found for function call output.")
        for item, following in zip(items, [*items[1:], {}], strict=True):
            own = following.get("type") == "function_call" or following.get("role") == "assistant"
            if item.get("type") == "reasoning":
                _require(own, "A reasoning item was provided without its required following item.")
                stored = body.get("store", True)
                _require(stored or item.get("encrypted_content"), "Items are not persisted.")

    def stream(self, turn, body):
        def event(kind, **fields):
            return _sse(
                {"type": f"response.{kind}", "sequence_number": next(_ids), **fields},
                f"response.{kind}",
            )

        def streamed(item, empty, kind, text):
            at = {"output_index": len(output), "item_id": item["id"]}
            middle.append(event("output_item.added", item={**item, **empty}, **at))
            for piece in _pieces(text, turn.piece):
                middle.append(event(f"{kind}.delta", delta=piece, content_index=0, **at))
            middle.append(event("output_item.done", item=item, **at))
            output.append(item)

        output, middle, status = [], [], "incomplete" if turn.finish == "length" else "completed"
        if turn.thinking:
            sealed = "reasoning.encrypted_content" in body.get("include", ())
            item = {"type": "reasoning", "id": f"rs_{next(_ids)}", "summary": []}
            streamed({**item, **({"encrypted_content": "sealed"} if sealed else {})}, {}, "", "")
        if turn.text:
            kind, key = (
                ("refusal", "refusal") if turn.finish == "refusal" else ("output_text", "text")
            )
            item = {"type": "message", "id": f"msg_{next(_ids)}", "role": "assistant"}
            item |= {
                "status": status,
                "content": [{"type": kind, key: turn.text, "annotations": []}],
            }
            streamed(item, {"content": []}, kind, turn.text)
        for name, arguments in turn.calls:
            item = {"type": "function_call", "id": f"fc_{next(_ids)}", "name": name}
            item |= {"call_id": f"call_{next(_ids)}", "status": status}
            text = _as_text(self._as_constrained(name, arguments, body))
            streamed(
                {**item, "arguments": text}, {"arguments": ""}, "function_call_arguments", text
            )
        read, written = turn.tokens
        head = {"id": "resp_1", "object": "response", "created_at": 1, "model": body["model"]}
        usage = {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}
        whole = {**head, "status": status, "output": output, "usage": usage}
        if turn.finish == "length":
            whole["incomplete_details"] = {"reason": "max_output_tokens"}
        start = event("created", response={**head, "status": "in_progress", "output": []})
        return [start], middle, [event(status, response=whole)]

    def _as_constrained(self, name, arguments, body):
        """Unless a tool says `strict: false`, the model has to fill in every argument."""
        tool = next((tool for tool in body.get("tools") or () if tool["name"] == name), None)
        if tool is None or tool.get("strict") is False or isinstance(arguments, str):
            return arguments
        return dict.fromkeys(tool["parameters"]["properties"], "") | arguments

    def stream_error(self):
        error = {"code": "server_is_overloaded", "message": "Our servers are currently overloaded."}
        response = {"id": "resp_1", "object": "response", "created_at": 1, "output": []}
        failed = {**response, "status": "failed", "error": error}
        return _sse({"type": "response.failed", "response": failed}, "response.failed")


class Anthropic:
    model = "anthropic/claude-sonnet-5-5"
    base_path = ""
    ping = _sse({"type": "ping"}, "ping")
    content_type = "text/event-stream"
    ERRORS = {
        "bad_key": (401, "authentication_error", "invalid x-api-key"),
        "rate_limit": (429, "rate_limit_error", "Your rate limit was exceeded."),
        "quota": (429, "rate_limit_error", "You have reached your monthly limit."),
        "credit": (400, "invalid_request_error", "Your credit balance is too low for the API."),
        "server": (500, "api_error", "Internal server error"),
        "overloaded": (529, "overloaded_error", "Overloaded"),
        "overflow": (400, "invalid_request_error", "prompt is too long: 9 tokens > 8 maximum"),
        "no_model": (404, "not_found_error", "model: unknown"),
        "invalid": (400, "invalid_request_error", "{message}"),
    }

    def key(self, request):
        return request.headers.get("x-api-key", "")

    def tools(self, body):
        return [tool["name"] for tool in body.get("tools") or ()]

    def error(self, name, retry_after=None, **values):
        status, kind, message = self.ERRORS[name]
        error = {"type": kind, "message": message.format(**values)}
        if name == "quota":
            error["details"] = {"error_code": "enforced_spend_limit_reached"}
        return status, {"type": "error", "error": error, "request_id": "req_1"}

    def check(self, body):
        _require(json.dumps(body).count('"cache_control"') <= 4, "Too many cache_control blocks.")
        for index, tool in enumerate(body.get("tools") or ()):
            valid = _is_json_schema(json.dumps(tool["input_schema"]))
            _require(valid, f"tools.{index}.custom.input_schema: JSON schema is invalid.")
        wanted = body.get("output_format") or body.get("output_config", {}).get("format") or {}
        _check_claudes_grammar(wanted.get("schema"))
        _require(body["messages"][-1]["role"] == "user", "This model does not support prefill.")
        awaited, used = set(), set()
        for index, message in enumerate(body["messages"]):
            blocks = message["content"]
            blocks = [{"type": "text", "text": blocks}] if isinstance(blocks, str) else blocks
            _require(blocks, "all messages must have non-empty content")
            answered = {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"}
            _require(answered == awaited, "`tool_use` ids were found without `tool_result` blocks")
            awaited = {block["id"] for block in blocks if block["type"] == "tool_use"}
            _require(not awaited & used, "`tool_use` ids must be unique")
            _require(all(re.fullmatch(r"[\w-]+", one) for one in awaited), "bad `tool_use` id")
            used |= awaited
            for block in blocks:
                _require(block["type"] != "text" or block["text"].strip(), "empty text block")
                if block["type"] == "thinking":
                    self._check_thinking(block, body, index)

    def _check_thinking(self, block, body, index):
        _require(
            block["signature"].startswith("claude-"), "Invalid `signature` in `thinking` block"
        )
        binding = body.get("thinking", {}).get("block_binding", {})
        if binding.get("prefix_mismatch_behavior") != "drop_block":
            bound = block["signature"] == self._signature(body, index)
            _require(bound, "The thinking block is bound to a different conversation")

    def _signature(self, body, before):
        prefix = json.dumps([body.get("system"), body.get("tools"), body["messages"][:before]])
        prefix = prefix.replace(', "cache_control": {"type": "ephemeral"}', "")
        return "claude-" + hashlib.sha256(prefix.encode()).hexdigest()

    def stream(self, turn, body):
        def event(kind, **fields):
            return _sse({"type": kind, **fields}, kind)

        blocks = []
        if turn.thinking:
            signature = self._signature(body, len(body["messages"]))
            deltas = [
                {"type": "thinking_delta", "thinking": "Let me think."},
                {"type": "signature_delta", "signature": signature},
            ]
            blocks.append(({"type": "thinking", "thinking": ""}, deltas))
        if turn.text:
            deltas = [{"type": "text_delta", "text": p} for p in _pieces(turn.text, turn.piece)]
            blocks.append(({"type": "text", "text": ""}, deltas))
        for name, arguments in turn.calls:
            pieces = _pieces(_as_text(arguments or ""), turn.piece) or [""]
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
            use = {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": name, "input": {}}
            blocks.append((use, deltas))
        usage = {"input_tokens": turn.tokens[0], "output_tokens": 1}
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"]}
        start = [event("message_start", message={**message, "content": [], "usage": usage})]
        middle = []
        for index, (block, deltas) in enumerate(blocks):
            middle.append(event("content_block_start", index=index, content_block=block))
            middle += [event("content_block_delta", index=index, delta=delta) for delta in deltas]
            middle.append(event("content_block_stop", index=index))
        reasons = {"length": "max_tokens", "refusal": "refusal"}
        reason = reasons.get(turn.finish, "tool_use" if turn.calls else "end_turn")
        closing = {"delta": {"stop_reason": reason}, "usage": {"output_tokens": turn.tokens[1]}}
        return start, middle, [event("message_delta", **closing), event("message_stop")]

    def stream_error(self):
        return _sse(self.error("overloaded")[1], "error")


class Gemini:
    model = "gemini/gemini-3-flash-preview"
    base_path = ""
    content_type = "text/event-stream"
    _EXCEEDED = "You exceeded your current quota, please check your plan and billing details."
    ERRORS = {
        "bad_key": (400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
        "rate_limit": (429, "RESOURCE_EXHAUSTED", _EXCEEDED),
        "quota": (429, "RESOURCE_EXHAUSTED", _EXCEEDED),
        "credit": (429, "RESOURCE_EXHAUSTED", _EXCEEDED + " Quota exceeded, limit: 0"),
        "server": (500, "INTERNAL", "An internal error has occurred."),
        "overloaded": (503, "UNAVAILABLE", "The model is overloaded."),
        "overflow": (
            400,
            "INVALID_ARGUMENT",
            "The input token count (9) exceeds the maximum number of tokens allowed (8).",
        ),
        "no_model": (404, "NOT_FOUND", "That model is not found."),
        "invalid": (400, "INVALID_ARGUMENT", "{message}"),
    }

    def key(self, request):
        return request.headers.get("x-goog-api-key", "")

    def tools(self, body):
        declared = [tool.get("function_declarations", ()) for tool in body.get("tools") or ()]
        return [function["name"] for functions in declared for function in functions]

    def error(self, name, retry_after=None, **values):
        status, kind, message = self.ERRORS[name]
        error = {"code": status, "status": kind, "message": message.format(**values)}
        if name in ("rate_limit", "quota"):
            period = "PerDay" if name == "quota" else "PerMinute"
            rpc = "type.googleapis.com/google.rpc."
            error["details"] = [
                {"@type": rpc + "QuotaFailure", "violations": [{"quotaId": f"Requests{period}"}]},
                {"@type": rpc + "RetryInfo", "retryDelay": f"{retry_after or 0}s"},
            ]
        return status, {"error": error}

    def check(self, body):
        awaited = 0
        for content in body["contents"]:
            parts = content["parts"]
            answers = sum("function_response" in p or "functionResponse" in p for p in parts)
            _require(answers == awaited, "Each function call needs one function response part.")
            calls = [p for p in parts if "function_call" in p or "functionCall" in p]
            _require(not calls or calls[0].get("thoughtSignature"), "missing thought_signature")
            awaited = len(calls)
        _require(not awaited, "Each function call needs one function response part.")

    def stream(self, turn, body):
        def chunk(parts, usage=None, **fields):
            candidate = {"content": {"role": "model", "parts": parts}, "index": 0, **fields}
            return _sse({"candidates": [candidate], **({"usageMetadata": usage} if usage else {})})

        middle = [chunk([{"text": piece}]) for piece in _pieces(turn.text, turn.piece)]
        # Gemini sends whole calls, so one that was cut short does not come at all.
        whole = [(name, arguments) for name, arguments in turn.calls if isinstance(arguments, dict)]
        parts = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in whole]
        if parts:
            parts[0]["thoughtSignature"] = f"gemini+sig/{next(_ids):064}=="
            middle.append(chunk(parts))
        read, written = turn.tokens
        usage = {
            "promptTokenCount": read,
            "candidatesTokenCount": written,
            "totalTokenCount": read + written,
        }
        reason = {"length": "MAX_TOKENS", "refusal": "SAFETY"}.get(turn.finish, "STOP")
        return [], middle, [chunk([{"text": ""}], usage, finishReason=reason)]

    def stream_error(self):
        return _sse(self.error("overloaded")[1])


class Ollama(OpenAI):
    model = "ollama/qwen3:4b"
    content_type = "application/x-ndjson"

    def error(self, name, retry_after=None, **values):
        status, body = super().error(name, **values)
        return status, {"error": body["error"]["message"]}

    def check(self, body):
        """Ollama takes any history."""

    def stream(self, turn, body):
        def line(content="", tool_calls=None, done=False, **fields):
            message = {"role": "assistant", "content": content}
            message |= {"tool_calls": tool_calls} if tool_calls else {}
            head = {"model": body["model"], "created_at": "2026-01-01T00:00:00Z"}
            return json.dumps({**head, "message": message, "done": done, **fields}) + "\n"

        middle = [line(piece) for piece in _pieces(turn.text, turn.piece)]
        for name, arguments in turn.calls:
            middle.append(line(tool_calls=[{"function": {"name": name, "arguments": arguments}}]))
        counts = {"prompt_eval_count": turn.tokens[0], "eval_count": turn.tokens[1]}
        return [], middle, [line(done=True, done_reason=turn.finish, **counts)]


WIRES = {
    "openai": OpenAI(),
    "openrouter": OpenRouter(),
    "responses": Responses(),
    "anthropic": Anthropic(),
    "gemini": Gemini(),
    "ollama": Ollama(),
}
HOSTED_WIRES = ("openai", "responses", "anthropic", "gemini")
