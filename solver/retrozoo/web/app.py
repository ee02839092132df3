"""The FastAPI app."""

import mimetypes
from pathlib import Path

from fastapi import Depends, FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from retrozoo.core.position import Position
from retrozoo.core.version import __version__
from retrozoo.tablebase.tablebase import Tablebase
from retrozoo.web.access import HOME_ONLY, Access
from retrozoo.web.answers import Refusal
from retrozoo.web.builder import Builder
from retrozoo.web.guard import Guard
from retrozoo.web.queries import refuse_repeats
from retrozoo.web.refusals import add_refusals
from retrozoo.web.routes import builds, lookups, puzzles, records, rules, searches, sheets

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
    for module in (builds, lookups, puzzles, records, rules, searches, sheets):
        app.include_router(module.router, prefix="/api", dependencies=[Depends(refuse_repeats)])

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    # Windows takes these from its registry, where they are often wrong, and browsers insist.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("image/svg+xml", ".svg")
    app.mount("/static", StaticFiles(directory=_STATIC))
    return app
