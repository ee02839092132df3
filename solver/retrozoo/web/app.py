"""The FastAPI app.

Listening: on loopback, and on another address if that is asked for.
"""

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
from retrozoo.web import analysis, records
from retrozoo.web import tables as builds
from retrozoo.web.builder import Builder
from retrozoo.web.middleware import BODY_BYTES, HOME, HOME_ONLY, Access, Guard, add_refusals
from retrozoo.web.schemas import Refusal, refuse_repeats

_STATIC = Path(__file__).with_name("static")


def create_app(
    tables: Tablebase, variant: type[Position] | None = None, access: Access = HOME_ONLY
) -> FastAPI:
    """`variant` is one more board for the page to offer."""
    app = FastAPI(
        title="retrozoo",
        summary="Perfect play in Dōbutsu shōgi and in Jungle endings",
        version=__version__,
        docs_url=None,  # FastAPI's two documentation pages load their scripts from the network
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": {"model": Refusal, "description": "Refused, with the cause"}},
    )
    app.state.tables, app.state.variant = tables, variant
    app.state.builder = Builder(tables.folder)
    add_refusals(app)
    app.add_middleware(Guard, access=access)
    for module in (builds, analysis, records):
        app.include_router(module.router, prefix="/api", dependencies=[Depends(refuse_repeats)])

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    # Windows takes these from its registry, where they are often wrong, and browsers insist.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("image/svg+xml", ".svg")
    app.mount("/static", StaticFiles(directory=_STATIC))
    return app


_EVERY_ADDRESS = "0.0.0.0"
_LAST_PORT = 65535


class Links(NamedTuple):
    home: str  # for this computer
    visitors: list[str]


def serve(
    tables: Tablebase,
    port: int,
    ready: Callable[[Links], None],
    host: str | None = None,
    variant: type[Position] | None = None,
) -> None:
    """Answer requests until interrupted. `ready` gets the links once they can be opened."""
    address = HOME if host is None else _resolved(host)
    # Whoever names the loopback address itself has a tunnel in mind, where visitors look local.
    access = HOME_ONLY if host is None else Access.with_token(builds=address != HOME)
    config = uvicorn.Config(
        create_app(tables, variant, access),
        log_level="warning",
        http="h11",
        h11_max_incomplete_event_size=BODY_BYTES,  # room for the guard to explain a long query
        ws="none",
        lifespan="off",
        proxy_headers=False,
    )
    with ExitStack() as stack:
        listeners = [stack.enter_context(_listen(address, port))]
        port = listeners[0].getsockname()[1]
        if address not in (HOME, _EVERY_ADDRESS):
            listeners.append(stack.enter_context(_listen(HOME, port)))
        # On the main thread, uvicorn would take Ctrl-C and wait for every search to end.
        thread = threading.Thread(target=uvicorn.Server(config).run, args=[listeners], daemon=True)
        thread.start()
        visited = [] if host is None else addresses_for_visitors(address)
        ready(Links(access.link(HOME, port), [access.link(each, port) for each in visited]))
        while thread.is_alive():
            thread.join(0.25)  # Windows cannot interrupt a wait that has no timeout


def addresses_for_visitors(address: str) -> list[str]:
    if address != _EVERY_ADDRESS:
        return [address]
    return [
        entry.address
        for entries in psutil.net_if_addrs().values()
        for entry in entries
        if entry.family == socket.AF_INET and not entry.address.startswith(("127.", "169.254."))
    ]


def _resolved(host: str) -> str:
    try:
        if host.strip():  # an empty name would mean every address
            return socket.gethostbyname(host)
    except (OSError, UnicodeError):
        pass
    raise InvalidInputError(
        f"--host is {quote(host)}; give an IPv4 address or a name of this computer, "
        f"or {_EVERY_ADDRESS} for all its addresses"
    )


def _listen(address: str, port: int) -> socket.socket:
    if not 0 <= port <= _LAST_PORT:
        raise InvalidInputError(f"--port is {port}; give 1 to {_LAST_PORT}, or 0 for any free port")
    try:
        listener = socket.create_server((address, port))
    except OSError as error:
        if error.errno == errno.EADDRNOTAVAIL:
            raise InvalidInputError(
                f"{address} is no address of this computer; give --host {_EVERY_ADDRESS} for all"
            ) from None
        cause = "it is in use" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0)
        raise ResourceError(
            f"cannot listen on port {port} ({cause.lower()}); "
            "choose another with --port, or --port 0 for any free one"
        ) from None
    # Connections inherit this. Without it, an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
