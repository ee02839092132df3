"""The FastAPI app and its server, which listens on loopback and optionally on one more address."""

import errno
import mimetypes
import os
import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import psutil
import uvicorn
from fastapi import Depends, FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from retrozoo.core.errors import InvalidInputError, ResourceError, quote
from retrozoo.core.position import Position
from retrozoo.core.version import __version__
from retrozoo.tablebase.tablebase import Tablebase
from retrozoo.web import analysis, records, tables
from retrozoo.web.builder import Builder
from retrozoo.web.middleware import (
    LOCAL_ONLY,
    LOOPBACK,
    MAX_HEAD_BYTES,
    Access,
    Guard,
    add_error_handlers,
)
from retrozoo.web.schemas import ErrorResponse, reject_repeats

_STATIC = Path(__file__).with_name("static")
_ALL_INTERFACES = "0.0.0.0"
_MAX_PORT = 65535


def create_app(
    tablebase: Tablebase, variant: type[Position] | None = None, access: Access = LOCAL_ONLY
) -> FastAPI:
    """Build the app. `variant` is a user's own board, for the page to offer too."""
    app = FastAPI(
        title="retrozoo",
        summary="Perfect play in Dōbutsu shōgi and in Jungle endgames",
        version=__version__,
        docs_url=None,  # FastAPI's two documentation pages load their scripts from the network
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": {"model": ErrorResponse, "description": "An error, with its cause"}},
    )
    app.state.tables, app.state.variant, app.state.token = tablebase, variant, access.token
    app.state.builder = Builder(tablebase.folder)
    add_error_handlers(app)
    app.add_middleware(Guard, access=access)
    for module in (tables, analysis, records):
        app.include_router(module.router, prefix="/api", dependencies=[Depends(reject_repeats)])

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    # Windows often has these wrong in its registry, and browsers reject a wrong type.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("image/svg+xml", ".svg")
    app.mount("/static", StaticFiles(directory=_STATIC))
    return app


class ServerUrls(NamedTuple):
    home: str  # for this computer
    visitors: list[str]  # for other devices


def serve(
    tablebase: Tablebase,
    port: int,
    ready: Callable[[ServerUrls], None],
    host: str | None = None,
    variant: type[Position] | None = None,
) -> None:
    """Serve until interrupted. `ready` is called with the URLs once they can be opened."""
    address = LOOPBACK if host is None else _resolve(host)
    # --host 127.0.0.1 implies a tunnel, through which visitors look local, so nobody may build.
    access = LOCAL_ONLY if host is None else Access.with_token(allow_builds=address != LOOPBACK)
    config = uvicorn.Config(
        create_app(tablebase, variant, access),
        log_level="warning",
        http="h11",
        h11_max_incomplete_event_size=MAX_HEAD_BYTES,
        ws="none",
        lifespan="off",
        proxy_headers=False,
    )
    with ExitStack() as stack:
        listeners = [stack.enter_context(_listen(address, port))]
        port = listeners[0].getsockname()[1]
        if address not in (LOOPBACK, _ALL_INTERFACES):
            listeners.append(stack.enter_context(_listen(LOOPBACK, port)))
        # On the main thread, uvicorn would take Ctrl-C and wait for every search to end.
        thread = threading.Thread(target=uvicorn.Server(config).run, args=[listeners], daemon=True)
        thread.start()
        addresses = [] if host is None else visitor_addresses(address)
        ready(
            ServerUrls(access.link(LOOPBACK, port), [access.link(each, port) for each in addresses])
        )
        while thread.is_alive():
            thread.join(0.25)  # Windows cannot interrupt a wait that has no timeout


def visitor_addresses(address: str) -> list[str]:
    if address != _ALL_INTERFACES:
        return [address]
    return [
        entry.address
        for entries in psutil.net_if_addrs().values()
        for entry in entries
        if entry.family == socket.AF_INET and not entry.address.startswith(("127.", "169.254."))
    ]


def _resolve(host: str) -> str:
    try:
        if host.strip():  # an empty name would mean every address
            return socket.gethostbyname(host)
    except (OSError, UnicodeError):
        pass
    raise InvalidInputError(
        f"--host is {quote(host)}; give an IPv4 address or a name of this computer, "
        f"or {_ALL_INTERFACES} for all its addresses"
    )


def _listen(address: str, port: int) -> socket.socket:
    if not 0 <= port <= _MAX_PORT:
        raise InvalidInputError(f"--port is {port}; give 1 to {_MAX_PORT}, or 0 for any free port")
    try:
        listener = socket.create_server((address, port))
    except OSError as error:
        if error.errno == errno.EADDRNOTAVAIL:
            raise InvalidInputError(
                f"{address} is no address of this computer; give --host {_ALL_INTERFACES} for all"
            ) from None
        cause = "it is in use" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0)
        raise ResourceError(
            f"cannot listen on port {port} ({cause.lower()}); "
            "choose another with --port, or --port 0 for any free one"
        ) from None
    # Connections inherit this. Without it, an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
