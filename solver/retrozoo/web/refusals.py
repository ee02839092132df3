"""Every error as a 4xx answer that names its cause."""

from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from retrozoo.core import errors
from retrozoo.core.errors import RetrozooError, quote

# An error takes the first entry that it is an instance of.
_KINDS: dict[type[RetrozooError], tuple[HTTPStatus, str]] = {
    errors.InvalidPositionError: (HTTPStatus.BAD_REQUEST, "invalid_position"),
    errors.InvalidMoveError: (HTTPStatus.BAD_REQUEST, "invalid_move"),
    errors.IllegalMoveError: (HTTPStatus.BAD_REQUEST, "illegal_move"),
    errors.AmbiguousMoveError: (HTTPStatus.BAD_REQUEST, "ambiguous_move"),
    errors.MissingTableError: (HTTPStatus.NOT_FOUND, "missing_table"),
    errors.CorruptTableError: (HTTPStatus.CONFLICT, "damaged_table"),
    RetrozooError: (HTTPStatus.BAD_REQUEST, "invalid_input"),
}
_HTTP_KINDS = {403: "not_allowed", 404: "not_found", 405: "wrong_method"}


def refusal(status: int, kind: str, message: str, command: str | None = None) -> JSONResponse:
    return JSONResponse({"error": message, "kind": kind, "command": command}, status)


def add_refusals(app: FastAPI) -> None:
    @app.exception_handler(RetrozooError)
    async def ours(_: Request, error: RetrozooError) -> JSONResponse:
        status, kind = next(entry for base, entry in _KINDS.items() if isinstance(error, base))
        return refusal(status, kind, str(error), getattr(error, "command", None))

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> JSONResponse:
        causes = [_cause(each["type"], each["loc"], each["msg"]) for each in error.errors()[:3]]
        return refusal(HTTPStatus.BAD_REQUEST, "invalid_input", "; ".join(causes))

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> JSONResponse:
        message = f"{request.method} {quote(request.scope['path'])}: {error.detail.lower()}"
        kind = _HTTP_KINDS.get(error.status_code, "invalid_input")
        response = refusal(error.status_code, kind, message)
        response.headers.update(error.headers or {})
        return response


def _cause(kind: str, place: tuple[Any, ...], message: str) -> str:
    if kind == "json_invalid":
        return f"the body is not JSON, from character {place[-1] + 1}"
    return f"{_place(*place)}: {_reason(kind, message)}"


def _place(part: str, *path: object) -> str:
    if part == "query" and path:
        return f"parameter {quote(str(path[0]))}"
    return f"field {quote('.'.join(map(str, path)))}" if path else f"the {part}"


def _reason(kind: str, message: str) -> str:
    plain = {"missing": "it is required", "extra_forbidden": "this route does not take it"}
    return plain.get(kind, (message[0].lower() + message[1:]).removeprefix("value error, "))
