"""Who may use the server: this computer alone, or anybody who has its token.

Keeps other sites' pages away from the server, and this page away from other sites.

Every error as a 4xx answer that names its cause.

What one request may ask for.

Threads for long work, apart from those that serve lookups.
"""

import asyncio
import secrets
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import Any, NamedTuple, Self, TypeVar
from urllib.parse import unquote_to_bytes

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from retrozoo.core import errors
from retrozoo.core.errors import RetrozooError, quote
from retrozoo.core.text import format_size

HOME = "127.0.0.1"
HOME_NAMES = (HOME, "localhost")  # any other name could be a site that points itself here
_TOKEN_BYTES = 16
_FIELD = b"token="
_MAY_BUILD = "retrozoo.may_build"


class Access(NamedTuple):
    """A token comes in the link, and from then on in a cookie. Programs may use a header."""

    token: str = ""
    builds: bool = True  # whether this computer's own page may start builds

    @classmethod
    def with_token(cls, builds: bool) -> Self:
        return cls(secrets.token_hex(_TOKEN_BYTES), builds)

    def link(self, address: str, port: int) -> str:
        query = f"?token={self.token}" if self.token else ""
        return f"http://{address}:{port}/{query}"

    def has_token(self, scope: Scope) -> bool:
        request = HTTPConnection(scope)
        in_header = request.headers.get("authorization", "").removeprefix("token ")
        in_cookie = request.cookies.get(_cookie_name(scope), "")
        return self._is_among([*_tokens_in_link(scope), in_header.encode(), in_cookie.encode()])

    def cookie_for(self, scope: Scope) -> dict[str, str]:
        """The header that admits a browser's later requests, if its link has the token."""
        if not (self.token and self._is_among(_tokens_in_link(scope))):
            return {}
        return {"Set-Cookie": f"{_cookie_name(scope)}={self.token}; Path=/; HttpOnly; SameSite=Lax"}

    def admitted(self, scope: Scope) -> Scope:
        """A request as the routes see it: without the token, and with whether it may build.

        It may only if it comes from 127.0.0.1, arrives there, and names that host too.
        """
        ends = (scope["client"][0], scope["server"][0])
        is_local = ends == (HOME, HOME) and is_addressed_home(scope)
        fields = scope["query_string"].split(b"&")
        kept = [field for field in fields if not (self.token and field.startswith(_FIELD))]
        return {**scope, "query_string": b"&".join(kept), _MAY_BUILD: self.builds and is_local}

    def _is_among(self, given: list[bytes]) -> bool:
        return any(secrets.compare_digest(each, self.token.encode()) for each in given)


HOME_ONLY = Access()


def is_addressed_home(scope: Scope) -> bool:
    return HTTPConnection(scope).headers.get("host", "").lower().partition(":")[0] in HOME_NAMES


def may_build(scope: Scope) -> bool:
    return bool(scope[_MAY_BUILD])


def _tokens_in_link(scope: Scope) -> list[bytes]:
    fields = scope["query_string"].split(b"&")
    return [unquote_to_bytes(each[len(_FIELD) :]) for each in fields if each.startswith(_FIELD)]


def _cookie_name(scope: Scope) -> str:
    """Browsers share cookies among a host's ports."""
    return f"retrozoo-{scope['server'][1]}"


BODY_BYTES = 256_000
QUERY_BYTES = 64_000
GAME_PLIES = 2_000
REVIEW_PLIES = 4_000  # over all the games of a record
REVIEW_SECONDS = 60  # of search, likewise
THINKING_SECONDS = 10
SEARCHES_AT_ONCE = 4
BUILD_SECONDS = 120  # by the estimate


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


_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # the address may hold the token
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # or an upgrade could leave a browser with a mix of modules
}


class Guard:
    """Refuses a request on its headers alone, and adds ours to every answer."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        cookie = self._access.cookie_for(scope)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS | cookie)
            await send(message)

        refused = self._refusal_of_sender(scope) or _refusal_of_request(scope)
        await (refused or self._app)(self._access.admitted(scope), receive, send_with_headers)

    def _refusal_of_sender(self, scope: Scope) -> Response | None:
        if not self._access.token and not is_addressed_home(scope):
            message = f"the explorer answers only at {' and '.join(HOME_NAMES)}"
            return refusal(HTTPStatus.FORBIDDEN, "foreign_site", message)
        if self._access.token and not self._access.has_token(scope):
            message = "open the whole link that retrozoo serve printed, with its token"
            if scope["path"] == "/":
                return PlainTextResponse(f"To come in, {message}.\n", HTTPStatus.FORBIDDEN)
            return refusal(HTTPStatus.FORBIDDEN, "no_token", message)
        return None


def _refusal_of_request(scope: Scope) -> Response | None:
    headers = Headers(scope=scope)
    if scope["path"].startswith("/api/") and _is_foreign(headers):
        return refusal(HTTPStatus.FORBIDDEN, "foreign_site", "other sites' pages may not ask")
    if "transfer-encoding" in headers:
        return refusal(HTTPStatus.LENGTH_REQUIRED, "invalid_input", "a body needs a Content-Length")
    if (length := int(headers.get("content-length", 0))) > BODY_BYTES:
        message = f"the request has {format_size(length)}, and the explorer takes {format_size(BODY_BYTES)}"
        return refusal(413, "too_large", f"{message}; use retrozoo review for a longer record")
    if (length := len(scope["query_string"])) > QUERY_BYTES:
        message = f"the query has {format_size(length)}, and the explorer takes {format_size(QUERY_BYTES)}"
        return refusal(414, "too_large", message)
    return None


def _is_foreign(headers: Headers) -> bool:
    """Whether a browser says that it asks on behalf of a page that is not ours."""
    ours = f"http://{headers.get('host')}"
    site = headers.get("sec-fetch-site", "none")
    return headers.get("origin", ours) != ours or site not in ("none", "same-origin")


Answer = TypeVar("Answer")


class Workers:
    """So many jobs run at once, and the rest wait their turn."""

    def __init__(self, threads: int) -> None:
        self._pool = ThreadPoolExecutor(threads)

    async def run(self, request: Request, job: Callable[[threading.Event], Answer]) -> Answer:
        """Run `job(stop)`. The event is set when the client no longer waits for the answer."""
        stop = threading.Event()
        watcher = asyncio.create_task(_watch(request, stop))
        try:
            return await asyncio.wrap_future(self._pool.submit(job, stop))
        finally:
            stop.set()
            watcher.cancel()


async def _watch(request: Request, stop: threading.Event) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    stop.set()
