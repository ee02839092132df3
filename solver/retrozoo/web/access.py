"""Who may use the server: this computer alone, or anybody who has its token."""

import secrets
from typing import NamedTuple, Self
from urllib.parse import unquote_to_bytes

from starlette.requests import HTTPConnection
from starlette.types import Scope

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
