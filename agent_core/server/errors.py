"""Errors in OpenAI's shape."""

from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse

from agent_core.errors import code_of, explain

_STATUSES = {"usage": 400, "no_chat": 404, "busy": 409}


class ApiError(Exception):
    def __init__(self, status: int, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.status = status
        self.param = param

    @property
    def body(self) -> dict[str, Any]:
        kind = "invalid_request_error" if self.status < 500 else "server_error"
        kind = "authentication_error" if self.status == 401 else kind
        return {
            "error": {"message": str(self), "type": kind, "param": self.param, "code": self.code}
        }

    def response(self, **more: object) -> JSONResponse:
        # The run has had its retries, and a client's own would repeat its changes.
        headers = {"x-should-retry": "false"}
        headers |= {"WWW-Authenticate": "Bearer"} if self.status == 401 else {}
        return JSONResponse(self.body | more, self.status, headers)


async def respond_to(request: Request, error: Exception) -> JSONResponse:
    match error:
        case ApiError():
            return error.response()
        case HTTPException():
            message = f"There is no route {request.method} {request.url.path}."
            return ApiError(error.status_code, "unknown_url", message).response()
    code = code_of(error)
    return ApiError(_STATUSES.get(code, 500), code, explain(error)).response()
