"""Keeps other sites' pages away from the server, and this page away from other sites."""

from http import HTTPStatus

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from retrozoo.core.words import size
from retrozoo.web.access import HOME_NAMES, Access, is_addressed_home
from retrozoo.web.limits import BODY_BYTES, QUERY_BYTES
from retrozoo.web.refusals import refusal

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
        message = f"the request has {size(length)}, and the explorer takes {size(BODY_BYTES)}"
        return refusal(413, "too_large", f"{message}; use retrozoo review for a longer record")
    if (length := len(scope["query_string"])) > QUERY_BYTES:
        message = f"the query has {size(length)}, and the explorer takes {size(QUERY_BYTES)}"
        return refusal(414, "too_large", message)
    return None


def _is_foreign(headers: Headers) -> bool:
    """Whether a browser says that it asks on behalf of a page that is not ours."""
    ours = f"http://{headers.get('host')}"
    site = headers.get("sec-fetch-site", "none")
    return headers.get("origin", ours) != ours or site not in ("none", "same-origin")
