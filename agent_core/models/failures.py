"""What a provider's error means for the run. Status codes alone mislead, so bodies are read too."""

import re
import time
from collections.abc import Sequence
from email.utils import parsedate_to_datetime
from typing import Any

from agent_core.errors import DeskhandError, ErrorCode, in_terminal

TRANSIENT = frozenset(
    {"rate_limited", "overloaded", "cut_off", "silent", "empty", "unreachable", "helper_died"}
)
UNUSABLE = frozenset({"no_model", "no_quota", "no_key", "bad_key"})
"""The model can't be used until the user does something."""

_NO_QUOTA = re.compile(
    r"insufficient_quota|credit_balance_exhausted|enforced_spend_limit_reached|billing_error"
    r"|credit balance is too low|insufficient balance|PerDay|limit: 0\b",
    re.IGNORECASE,
)
_OVERFLOW = re.compile(
    r"context_length_exceeded|maximum context length|exceeds the context window"
    r"|prompt is too long|exceeds the available context size|exceeds the maximum number of tokens"
    r"|greater than the context length|context length of only|Cannot truncate prompt"
    r"|Context size has been exceeded",
    re.IGNORECASE,
)
_WINDOW = re.compile(
    r"(?:n_ctx|context length (?:is|of only)|available context size|tokens allowed|tokens >)"
    r"\W{1,4}(\d{4,})"
)
# OpenAI names the tool; Anthropic and Gemini give its position.
_BAD_SCHEMA = re.compile(
    r"Invalid schema for function '(?P<name>[\w-]+)'"
    r"|(?:tools\.|function_declarations\[)(?P<index>\d+)(?:\.custom|\])?"
    r"\.(?:input_schema|parameters)"
)
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key not valid|authentication_error|invalid_api_key")
_STALE_THINKING = re.compile(r"bound to a different conversation|signature.{0,20}thinking")
_UNREACHABLE = re.compile(
    r"Cannot connect to host|Connection refused|Connection error|connection attempts failed"
    r"|Name or service not known|getaddrinfo failed",
    re.IGNORECASE,
)
_BY_STATUS: dict[int, ErrorCode] = {
    400: "bad_request",
    401: "bad_key",
    402: "no_quota",
    403: "bad_key",
    404: "no_model",
    408: "silent",
    413: "overflow",
    422: "bad_request",
    429: "rate_limited",
}
_MESSAGES = {
    "no_quota": "{who} says that the account's quota or credit is used up ({detail}). Top it up, "
    "wait for it to renew or choose another model, then try again.",
    "bad_key": "{who} did not accept the key ({detail}). Enter a valid one in Settings, then try "
    "again." + in_terminal("use `deskhand keys set`"),
    "no_model": "{who} does not know this model ({detail}). Check its name and address.",
    "overflow": "The conversation is longer than {who} accepts ({detail}). Start a new chat or "
    "choose a model with a larger context size.",
    "rate_limited": "{who} is limiting requests ({detail}). Wait, then try again.",
    "overloaded": "{who} is having trouble ({detail}). Try again in a moment.",
    "cut_off": "The reply from {who} broke off ({detail}). Try again.",
    "silent": "{who} went silent ({detail}). Try again, or allow a longer timeout.",
    "empty": "{who} sent an empty reply. Try again, or choose another model.",
    "unreachable": "{who} can't be reached ({detail}). Check the address and the connection, and "
    "that the server is running.",
    "stale_thinking": "{who} rejected its own earlier reasoning ({detail}). Start a new chat.",
    "content_filter": "{who} declined the request ({detail}). Put it another way.",
    "bad_request": "{who} rejected the request ({detail}). Check the model's settings.",
}


def failure(code: ErrorCode, who: str, detail: str = "", **details: Any) -> DeskhandError:
    return DeskhandError(_MESSAGES[code].format(who=who, detail=detail), code, **details)


def classify(error: BaseException, who: str, tools: Sequence[str] = ()) -> DeskhandError:
    """Turn one of litellm's exceptions into ours. `tools` names those in the request."""
    mid_stream = type(error).__name__ == "MidStreamFallbackError"
    error = getattr(error, "original_exception", None) or error
    text = f"{error} {getattr(error, 'body', '') or ''} {getattr(error, 'code', '') or ''}"
    # Streamed errors arrive as the repr of their bytes.
    text = text.replace("\\n", " ").replace("\\'", "'")
    code = _code(error, text) or ("cut_off" if mid_stream else "overloaded")
    if code == "overflow":
        stated = _WINDOW.search(text)
        return failure(code, who, _detail(error, text), window=int(stated[1]) if stated else None)
    if code == "bad_request" and (blamed := _BAD_SCHEMA.search(text)):
        tool = blamed["name"] or dict(enumerate(tools)).get(int(blamed["index"]))
        return failure(code, who, _detail(error, text), tool=tool)
    return failure(code, who, _detail(error, text), retry_after=_retry_after(error, text))


def without_remedy(error: DeskhandError) -> str:
    """The first sentence, which names the cause."""
    cause, bracket, _ = str(error).rpartition("). ")
    return f"{cause})." if bracket else str(error).partition(". ")[0].rstrip(".") + "."


def _code(error: BaseException, text: str) -> ErrorCode | None:
    kind = type(error).__name__
    if _NO_QUOTA.search(text):
        return "no_quota"
    if kind == "ContextWindowExceededError" or _OVERFLOW.search(text):
        return "overflow"
    if kind == "ContentPolicyViolationError":
        return "content_filter"
    if _BAD_KEY.search(text):
        return "bad_key"
    if _STALE_THINKING.search(text):
        return "stale_thinking"
    if _UNREACHABLE.search(text):
        return "unreachable"
    if "RESOURCE_EXHAUSTED" in text or "rate_limit_error" in text:
        return "rate_limited"
    return _BY_STATUS.get(getattr(error, "status_code", 0))


def _detail(error: BaseException, text: str) -> str:
    """The provider's own sentence, without the layers that litellm wraps round it."""
    if quoted := re.search(r"""["']message["']:\s*(["'])((?:\\.|(?!\1).)+)\1""", text):
        detail = quoted[2]
    else:
        detail = re.sub(r"^(?:[\w.]*(?:Error|Exception)\w*\s*[:-]\s*)+", "", str(error))
    return " ".join(detail.split())[:300].rstrip(".") or type(error).__name__


def _retry_after(error: BaseException, text: str) -> float | None:
    headers = getattr(error, "litellm_response_headers", None) or getattr(
        getattr(error, "response", None), "headers", {}
    )
    given = {name.lower(): value for name, value in dict(headers or {}).items()}
    try:
        if value := given.get("retry-after"):
            if re.fullmatch(r"[\d.]+", value):
                return float(value)
            return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    except ValueError:
        return None
    delay = re.search(r'retryDelay"?:\s*"(\d+(?:\.\d+)?)s', text)
    return float(delay[1]) if delay else None
