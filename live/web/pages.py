"""The pages and their files."""

from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

_PACKAGE = Path(__file__).parents[1]
_FOLDER = _PACKAGE / "static" if (_PACKAGE / "static").is_dir() else _PACKAGE.parent / "static"
"""A wheel carries the pages inside the package; a checkout has them beside it."""

_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; connect-src 'self' ws: wss:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'"
)
_PAGES = {
    "/": "index.html",
    "/b/{board}": "board.html",
    "/overlay/{board}": "overlay.html",
    "/host": "host.html",
}


def routes() -> list[BaseRoute]:
    files = StaticFiles(directory=_FOLDER)

    def page(path: str, name: str) -> Route:
        # Any site may embed a board, but none may lay its own buttons over the console.
        policy = _POLICY + ("; frame-ancestors 'none'" if name == "host.html" else "")

        async def serve(request: Request) -> Response:
            response = await files.get_response(name, request.scope)
            response.headers["Content-Security-Policy"] = policy
            return response

        return Route(path, serve)

    return [*(page(path, name) for path, name in _PAGES.items()), Mount("/static", files)]
