"""What applies to every route: limits, access control, error responses and worker threads.

By default only this computer may connect. With `--host`, anybody who has the run's random token
may. In both cases `Guard` keeps other sites' pages from calling the API, and our page from loading
anything from other sites.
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
from retrozoo.formats.raw import MAX_RECORD_BYTES

MAX_BODY_BYTES = MAX_RECORD_BYTES
MAX_HEAD_BYTES = 256_000  # above MAX_QUERY_BYTES, so that `Guard` gets to explain a long query
MAX_QUERY_BYTES = 64_000
MAX_GAME_PLIES = 2_000
MAX_RECORD_PLIES = 50_000  # over all its games
MAX_REVIEW_SECONDS = 60  # of search, over all the games of a record
MAX_SEARCH_SECONDS = 10
MAX_BUILD_SECONDS = 120  # as estimated

LOOPBACK = "127.0.0.1"
_LOCAL_HOSTS = (LOOPBACK, "localhost")  # any other name could be DNS rebinding
_TOKEN_BYTES = 16
_PREFIX = b"token="  # of the token in a query
_MAY_BUILD = "retrozoo.may_build"


class Access(NamedTuple):
    """Who may connect. The token comes in the URL and then in a cookie, or in a header."""

    token: str = ""
    allow_builds: bool = True  # whether this computer's own page may start builds

    @classmethod
    def with_token(cls, allow_builds: bool) -> Self:
        return cls(secrets.token_hex(_TOKEN_BYTES), allow_builds)

    def link(self, address: str, port: int) -> str:
        query = f"?token={self.token}" if self.token else ""
        return f"http://{address}:{port}/{query}"

    def has_token(self, scope: Scope) -> bool:
        request = HTTPConnection(scope)
        in_header = request.headers.get("authorization", "").removeprefix("token ")
        in_cookie = request.cookies.get(_cookie_name(scope), "")
        return self._matches_any([*_tokens_in_url(scope), in_header.encode(), in_cookie.encode()])

    def cookie_for(self, scope: Scope) -> dict[str, str]:
        """Return the Set-Cookie header for a request whose URL has the token."""
        if not (self.token and self._matches_any(_tokens_in_url(scope))):
            return {}
        return {"Set-Cookie": f"{_cookie_name(scope)}={self.token}; Path=/; HttpOnly; SameSite=Lax"}

    def scope_for_routes(self, scope: Scope) -> Scope:
        """Return the scope for the routes: without the token, and marked if it may build.

        Only a request from 127.0.0.1 to 127.0.0.1, with a local Host header, may build.
        """
        ends = (scope["client"][0], scope["server"][0])
        is_local = ends == (LOOPBACK, LOOPBACK) and _has_local_host(scope)
        fields = scope["query_string"].split(b"&")
        kept = [field for field in fields if not (self.token and field.startswith(_PREFIX))]
        return {
            **scope,
            "query_string": b"&".join(kept),
            _MAY_BUILD: self.allow_builds and is_local,
        }

    def _matches_any(self, given: list[bytes]) -> bool:
        return any(secrets.compare_digest(each, self.token.encode()) for each in given)


LOCAL_ONLY = Access()


def _has_local_host(scope: Scope) -> bool:
    return HTTPConnection(scope).headers.get("host", "").lower().partition(":")[0] in _LOCAL_HOSTS


def may_build(scope: Scope) -> bool:
    return bool(scope[_MAY_BUILD])


def _tokens_in_url(scope: Scope) -> list[bytes]:
    fields = scope["query_string"].split(b"&")
    return [unquote_to_bytes(each[len(_PREFIX) :]) for each in fields if each.startswith(_PREFIX)]


def _cookie_name(scope: Scope) -> str:
    """The name includes the port, because browsers share cookies among a host's ports."""
    return f"retrozoo-{scope['server'][1]}"


# The status and the `kind` of each error class. The first that matches is used.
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


def _error(status: int, kind: str, message: str, command: str | None = None) -> JSONResponse:
    return JSONResponse({"error": message, "kind": kind, "command": command}, status)


def add_error_handlers(app: FastAPI) -> None:
    """Answer every error with a 4xx response in JSON that names its cause."""

    @app.exception_handler(RetrozooError)
    async def on_our_error(_: Request, error: RetrozooError) -> JSONResponse:
        status, kind = next(entry for base, entry in _KINDS.items() if isinstance(error, base))
        return _error(status, kind, str(error), getattr(error, "command", None))

    @app.exception_handler(RequestValidationError)
    async def on_invalid_request(_: Request, error: RequestValidationError) -> JSONResponse:
        causes = map(_describe, error.errors()[:3])
        return _error(HTTPStatus.BAD_REQUEST, "invalid_input", "; ".join(causes))

    @app.exception_handler(HTTPException)
    async def on_http_error(request: Request, error: HTTPException) -> JSONResponse:
        message = f"{request.method} {quote(request.scope['path'])}: {error.detail.lower()}"
        kind = _HTTP_KINDS.get(error.status_code, "invalid_input")
        response = _error(error.status_code, kind, message)
        response.headers.update(error.headers or {})
        return response


def _describe(fault: dict[str, Any]) -> str:
    """Put one of pydantic's validation errors into words."""
    (part, *path), kind, message = fault["loc"], fault["type"], fault["msg"]
    if kind == "json_invalid":
        return f"the body is not JSON, from character {path[-1] + 1}"
    if part == "query" and path:
        where = f"parameter {quote(str(path[0]))}"
    else:
        where = f"field {quote('.'.join(map(str, path)))}" if path else f"the {part}"
    reasons = {"missing": "it is required", "extra_forbidden": "this route does not take it"}
    default = (message[0].lower() + message[1:]).removeprefix("value error, ")
    return f"{where}: {reasons.get(kind, default)}"


_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # the address may hold the token
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # or an upgrade could leave a browser with a mix of modules
}


class Guard:
    """ASGI middleware that rejects requests by their headers, and adds our security headers."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        cookie = self._access.cookie_for(scope)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS | cookie)
            await send(message)

        refused = self._check_sender(scope) or _check_request(scope)
        app = refused or self._app
        await app(self._access.scope_for_routes(scope), receive, send_with_headers)

    def _check_sender(self, scope: Scope) -> Response | None:
        if not self._access.token and not _has_local_host(scope):
            message = f"the explorer answers only at {' and '.join(_LOCAL_HOSTS)}"
            return _error(HTTPStatus.FORBIDDEN, "foreign_site", message)
        if self._access.token and not self._access.has_token(scope):
            message = "open the whole link that retrozoo serve printed, with its token"
            if scope["path"] == "/":
                return PlainTextResponse(f"To come in, {message}.\n", HTTPStatus.FORBIDDEN)
            return _error(HTTPStatus.FORBIDDEN, "no_token", message)
        return None


def _check_request(scope: Scope) -> Response | None:
    headers = Headers(scope=scope)
    if scope["path"].startswith("/api/") and _is_cross_site(headers):
        return _error(HTTPStatus.FORBIDDEN, "foreign_site", "other sites' pages may not ask")
    if "transfer-encoding" in headers:
        return _error(HTTPStatus.LENGTH_REQUIRED, "invalid_input", "a body needs a Content-Length")
    if (length := int(headers.get("content-length", 0))) > MAX_BODY_BYTES:
        return _error(413, "too_large", _too_large("request", length, MAX_BODY_BYTES))
    if (length := len(scope["query_string"])) > MAX_QUERY_BYTES:
        return _error(414, "too_large", _too_large("query", length, MAX_QUERY_BYTES))
    return None


def _too_large(what: str, size: int, limit: int) -> str:
    return f"the {what} has {format_size(size)}, and the explorer takes {format_size(limit)}"


def _is_cross_site(headers: Headers) -> bool:
    """Return whether a browser says that it sends the request for another site's page.

    A proxy may change the scheme and the Host header, but not the browser's Sec-Fetch-Site. Where
    that is not sent, as over plain HTTP, the Origin's host must be the one that was asked.
    """
    site, host = headers.get("sec-fetch-site", "none"), headers.get("host")
    is_our_origin = headers.get("origin") in (None, f"http://{host}", f"https://{host}")
    return site != "same-origin" and (site != "none" or not is_our_origin)


T = TypeVar("T")


class Workers:
    """A thread pool for long jobs, so that they do not occupy the threads that serve probes."""

    def __init__(self, threads: int) -> None:
        self._pool = ThreadPoolExecutor(threads)

    async def run(self, request: Request, job: Callable[[threading.Event], T]) -> T:
        """Run `job(stop)` in the pool. `stop` is set when the client disconnects."""
        stop = threading.Event()
        watcher = asyncio.create_task(_stop_on_disconnect(request, stop))
        try:
            return await asyncio.wrap_future(self._pool.submit(job, stop))
        finally:
            stop.set()
            watcher.cancel()


async def _stop_on_disconnect(request: Request, stop: threading.Event) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    stop.set()
