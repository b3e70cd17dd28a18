"""The ASGI app. The API is dispatched here, since a framework's layers would cost more than a read does."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import lru_cache, partial

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from live import codec, metrics
from live.auth.callers import OWNER, SUBMITTER
from live.auth.gate import Gate
from live.batching import Shared
from live.clock import Clock
from live.errors import Refusal, quoted
from live.push.hub import Hub
from live.service.access import Call
from live.service.backend import connected
from live.settings import Settings
from live.web import openapi, pages, sockets
from live.web.endpoints import Endpoint
from live.web.exchange import Exchange
from live.web.routes import ENDPOINTS
from live.web.streams import EventStream
from live.web.transport import answer_at_once
from live.wire import Failure, Problem

# Credentials are never ambient, so any origin may call.
_OPEN = (b"access-control-allow-origin", b"*")
_TYPES = (b"content-type", b"application/json"), (b"content-type", b"application/msgpack")
_EXPOSED = (b"access-control-expose-headers", b"Retry-After, Content-Disposition")
_OF_FILES = [_OPEN, _EXPOSED, (b"cache-control", b"no-cache"), (b"x-content-type-options", b"nosniff")]
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, PUT, DELETE",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, *",
    "Access-Control-Max-Age": "86400",
}


def create_app(settings: Settings, clock: Clock | None = None) -> ASGIApp:
    """`settings` must come from `live.startup.prepare`, and a recorder must be running."""
    return _App(settings, clock)


_BOARDS = "/v1/boards/"
_LONGEST_PATH = 600


_Matches = dict[str, tuple[Endpoint, dict[str, str]]]
"""By method, the endpoint and the path's parameters."""


@lru_cache(16_384)
def _match(path: str) -> _Matches:
    """Trying every route is slow, so that is done once for all boards, with a stand-in for the name."""
    board, slash, rest = path.removeprefix(_BOARDS).partition("/")
    if not (board and path.startswith(_BOARDS)):
        return _try_routes(path)
    return {
        method: (endpoint, {**parameters, "board": board})
        for method, (endpoint, parameters) in _try_routes(f"{_BOARDS}-{slash}{rest}").items()
    }


@lru_cache(1024)
def _try_routes(path: str) -> _Matches:
    matches = ((endpoint, endpoint.pattern.fullmatch(path)) for endpoint in ENDPOINTS)
    return {endpoint.method: (endpoint, match.groupdict()) for endpoint, match in matches if match}


class _App:
    def __init__(self, settings: Settings, clock: Clock | None) -> None:
        self._settings = settings
        self._clock = clock
        self._rest = Starlette(
            routes=[Route("/openapi.json", _describe), *pages.routes()],
            lifespan=self._lifespan,
            exception_handlers={HTTPException: _not_served},
        )

    @asynccontextmanager
    async def _lifespan(self, _: Starlette) -> AsyncIterator[None]:
        async with connected(self._settings, self._clock) as self._backend:
            self._gate = Gate(
                self._settings, self._backend.clock, self._backend.documents, self._backend.tasks
            )
            self._hub = Hub(self._backend, self._gate)
            self._answers: Shared[bytes] = Shared(self._backend.tasks)
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._rest(scope, receive, send)
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        if scope["type"] == "websocket":
            if path == "/v1/ws":
                return await sockets.serve(self._hub, self._gate, scope, receive, send)
            return await send({"type": "websocket.close"})
        methods = _match(path) if len(path) < _LONGEST_PATH and "\0" not in path else None
        if not methods:
            return await self._rest(scope, receive, partial(_send_file, send))

        exchange, status = Exchange(scope, receive, self._settings.proxy_hops, self._answers), 200
        binary = exchange.accepts_binary
        extra, began, route = [_OPEN], time.perf_counter(), ""
        try:
            found = methods.get("GET" if scope["method"] == "HEAD" else scope["method"])
            if found is None or (scope["method"] == "HEAD" and found[0].returns is EventStream):
                if scope["method"] == "OPTIONS":
                    return await Response(None, 204, _PREFLIGHT)(scope, receive, partial(_send_file, send))
                extra.append((b"allow", ", ".join(methods).encode()))
                raise Refusal(
                    "method_not_allowed",
                    f"method is {quoted(scope['method'])}: expected {' or '.join(methods)}",
                )
            endpoint, parameters = found
            route = endpoint.route
            if path == "/metrics" and self._gate.is_metrics_token(exchange.credential):
                caller = OWNER
            else:
                caller = await self._gate.caller(exchange.credential)
            if caller.level < SUBMITTER and path.startswith("/v1/"):
                self._gate.charge(caller, exchange.address)
            call = Call(self._backend, self._gate, caller, exchange.address)
            result = await endpoint.answer(call, parameters, exchange)
            metrics.time_request(route, time.perf_counter() - began)
            route = ""  # A stream may still be refused, but the request has been timed.
            if isinstance(result, EventStream):
                return await result.serve(self._hub, scope, receive, partial(_send_file, send))
            if endpoint.media:
                return await result(scope, receive, partial(_send_file, send))  # type: ignore[no-any-return]
            body = result if type(result) is bytes else codec.encode(result, binary)
            if answer_at_once(send, (_OPEN, _TYPES[binary]), body):
                return
        except Refusal as refusal:
            metrics.REFUSALS.labels(refusal.code).inc()
            if route:
                metrics.time_request(route, time.perf_counter() - began)
            status, body = (
                refusal.status,
                codec.encode(Failure(Problem(refusal.code, refusal.message)), binary),
            )
            if refusal.retry_after:
                extra += _EXPOSED, (b"retry-after", b"%d" % refusal.retry_after)
            if status == 401:
                extra.append((b"www-authenticate", b"Bearer"))
        extra += _TYPES[binary], (b"content-length", b"%d" % len(body))
        await send({"type": "http.response.start", "status": status, "headers": extra})
        await send({"type": "http.response.body", "body": body})


async def _send_file(send: Send, message: Message) -> None:
    if message["type"] == "http.response.start":
        message["headers"] = [*message["headers"], *_OF_FILES]
    await send(message)


async def _describe(request: Request) -> Response:
    return Response(openapi.document(ENDPOINTS), media_type="application/json")


async def _not_served(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    code = "method_not_allowed" if error.status_code == 405 else "not_found"
    problem = Problem(code, f"{request.method} {quoted(request.scope['path'])} is not served here")
    return Response(codec.to_json(Failure(problem)), error.status_code, error.headers, "application/json")
