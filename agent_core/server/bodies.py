"""What a client may send. A field that would change the result is refused, never ignored."""

import base64
import json
import mimetypes
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError
from starlette.requests import Request

from agent_core.config.settings import describe_invalid
from agent_core.server.errors import ApiError

LARGEST_BODY = 32 * 2**20

B = TypeVar("B", bound=BaseModel)


class Part(BaseModel):
    type: Literal["text", "image_url", "file"]
    text: str = ""
    image_url: dict[str, Any] = Field(default_factory=dict)
    file: dict[str, Any] = Field(default_factory=dict)

    def upload(self) -> tuple[str, bytes]:
        """The name and the content of a picture or a file."""
        given = str(self.image_url.get("url") or self.file.get("file_data") or "")
        about, _, data = given.rpartition(",")
        try:
            content = base64.b64decode("".join(data.split()), validate=True)
        except ValueError:
            content = b""
        if not content:
            message = "Send a file or a picture whole, as a base64 data: address."
            raise ApiError(400, "invalid_value", message, "messages")
        suffix = mimetypes.guess_extension(about.removeprefix("data:").partition(";")[0]) or ""
        return str(self.file.get("filename") or f"upload{suffix}"), content


def _as_parts(given: object) -> object:
    return [{"type": "text", "text": given}] if isinstance(given, str) else given or []


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant"]
    content: Annotated[list[Part], BeforeValidator(_as_parts)] = Field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.content if part.text)


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class RunRequest(BaseModel):
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    max_tokens: int | None = Field(None, gt=0)
    max_completion_tokens: int | None = Field(None, gt=0)


class CompletionRequest(RunRequest):
    model: str | None = None
    messages: list[ChatMessage] = Field(min_length=1)
    chat: str | None = None
    """Ours: the stored chat to continue, in place of the earlier messages."""
    n: Literal[1] | None = None
    tools: list[Any] | None = None
    functions: list[Any] | None = None
    stop: str | list[str] | None = None
    response_format: dict[str, Any] | None = None

    def require_supported(self) -> None:
        unsupported = {
            "tools": self.tools,
            "functions": self.functions,
            "stop": self.stop,
            "response_format": self.response_format not in (None, {"type": "text"}),
        }
        for name, given in unsupported.items():
            if given:
                message = f"An agent uses its own tools and answers in text. Leave out {name}."
                raise ApiError(400, "unsupported_parameter", message, name)
        last = self.messages[-1] if not self.dialogue else self.dialogue[-1]
        if last.role != "user" or not (last.text.strip() or self.attachments):
            message = "The last message must be the user's, and not empty."
            raise ApiError(400, "invalid_value", message, "messages")

    @property
    def dialogue(self) -> list[ChatMessage]:
        said = [message for message in self.messages if message.role in ("user", "assistant")]
        return said[-1:] if self.chat else said

    @property
    def instructions(self) -> str:
        return "\n\n".join(m.text for m in self.messages if m.role in ("system", "developer"))

    @property
    def attachments(self) -> list[Part]:
        return [part for one in self.dialogue for part in one.content if part.type != "text"]


class AnswerRequest(RunRequest):
    text: str = Field(pattern=r"\S")


async def read_body(request: Request, shape: type[B]) -> B:
    too_large = ApiError(413, "request_too_large", f"The limit is {LARGEST_BODY // 2**20} MB.")
    if int(request.headers.get("content-length", 0)) > LARGEST_BODY:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_BODY:
            raise too_large
    try:
        # JSON can spell half a surrogate pair, which neither SQLite nor a reply can hold.
        whole = json.dumps(json.loads(body), ensure_ascii=False).encode(errors="replace")
        return shape.model_validate(json.loads(whole))
    except ValidationError as error:
        param = ".".join(map(str, error.errors()[0]["loc"])) or None
        message = f"The request is wrong ({describe_invalid(error)})."
        raise ApiError(400, "invalid_value", message, param) from error
    except (ValueError, RecursionError) as error:
        raise ApiError(400, "invalid_json", f"The body is not JSON in UTF-8: {error}.") from error
