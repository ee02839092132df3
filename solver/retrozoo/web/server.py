"""Listening on loopback."""

import errno
import os
import socket
import threading
from collections.abc import Callable

import uvicorn

from retrozoo.core.errors import InvalidInputError, ResourceError
from retrozoo.tablebase.tablebase import Tablebase
from retrozoo.web.app import create_app
from retrozoo.web.limits import BODY_BYTES

_HOST = "127.0.0.1"
_LAST_PORT = 65535


def serve(tables: Tablebase, port: int, ready: Callable[[str], None]) -> None:
    """Answer requests until interrupted. `ready` gets the address once it can be opened."""
    config = uvicorn.Config(
        create_app(tables),
        log_level="warning",
        http="h11",
        h11_max_incomplete_event_size=BODY_BYTES,  # room for the guard to explain a long query
        ws="none",
        lifespan="off",
        proxy_headers=False,
    )
    with _listen(port) as listener:
        # On the main thread, uvicorn would take Ctrl-C and wait for every search to end.
        thread = threading.Thread(target=uvicorn.Server(config).run, args=[[listener]], daemon=True)
        thread.start()
        ready(f"http://{_HOST}:{listener.getsockname()[1]}/")
        while thread.is_alive():
            thread.join(0.25)  # Windows cannot interrupt a wait that has no timeout


def _listen(port: int) -> socket.socket:
    if not 0 <= port <= _LAST_PORT:
        raise InvalidInputError(f"--port is {port}; give 1 to {_LAST_PORT}, or 0 for any free port")
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0)
        raise ResourceError(
            f"cannot listen on port {port} ({cause.lower()}); "
            "choose another with --port, or --port 0 for any free one"
        ) from None
    # Connections inherit this. Without it, an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
