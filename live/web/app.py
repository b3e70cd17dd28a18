"""The ASGI app. The API is dispatched here, since a framework's layers would cost more than a read does."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import lru_cache, partial
from typing import Any, NamedTuple

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from live import codec
from live.auth.callers import OWNER, SUBMITTER
from live.auth.gate import Gate
from live.batching import resolve
from live.clock import Clock
from live.errors import Refusal, quoted
from live.features import FEATURES
from live.push.hub import Hub
from live.routes import ENDPOINTS
from live.service.backend import connected
from live.service.current.access import Call
from live.settings import Settings
from live.web import openapi, pages, sockets
from live.web.endpoints import Endpoint
from live.web.exchange import EXPOSED, OPEN, Exchange, Respond, refused
from live.web.headers import Header, Headers, client_of
from live.web.streams import EventStream
from live.wire import Failure, Problem

_OF_FILES = [OPEN, EXPOSED, (b"cache-control", b"no-cache"), (b"x-content-type-options", b"nosniff")]
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, PUT, DELETE",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, *",
    "Access-Control-Max-Age": "86400",
}


_BOARDS = "/v1/boards/"
_LONGEST_PATH = 600


class _Match(NamedTuple):
    endpoint: Endpoint
    parameters: dict[str, str]


def create_app(settings: Settings, clock: Clock | None = None) -> "App":
    """`settings` must come from `live.startup.prepare`, and a recorder must be running."""
    return App(settings, clock)


def _route(path: str) -> tuple[dict[str, _Match], str]:
    """What the path leads to by method, and its board. Trying every route is done once for all boards."""
    if len(path) >= _LONGEST_PATH or "\0" in path:
        return {}, ""
    board, slash, rest = path[len(_BOARDS) :].partition("/")
    if board and path.startswith(_BOARDS):
        return _try_routes(f"{_BOARDS}-{slash}{rest}"), board
    return _try_routes(path), ""


@lru_cache(1024)
def _try_routes(path: str) -> dict[str, _Match]:
    matches = ((endpoint, endpoint.pattern.fullmatch(path)) for endpoint in ENDPOINTS)
    return {endpoint.method: _Match(endpoint, match.groupdict()) for endpoint, match in matches if match}


class App:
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
        async with connected(self._settings, self._clock, FEATURES) as self._backend:
            self._gate = Gate(
                self._settings, self._backend.clock, self._backend.documents, self._backend.tasks
            )
            self._hub = Hub(self._backend, self._gate)
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._rest(scope, receive, send)
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        if scope["type"] == "websocket":
            if path == "/v1/ws":
                return await sockets.serve(self._hub, self._gate, scope, receive, send)
            return await send({"type": "websocket.close"})
        methods, board = _route(path)
        method, send_file = scope["method"], partial(_send_file, send)
        match = methods.get("GET" if method == "HEAD" else method)
        if not methods:
            await self._rest(scope, receive, send_file)
        elif match and not (method == "HEAD" and match.endpoint.returns is EventStream):
            await self._answer(match, board, scope, receive, send)
        elif method == "OPTIONS":
            await Response(None, 204, _PREFLIGHT)(scope, receive, send_file)
        else:
            refusal = Refusal(
                "method_not_allowed", f"method is {quoted(method)}: expected {' or '.join(methods)}"
            )
            body, status, headers = refused(refusal, Headers(scope["headers"], "", 0).accepts_binary)
            await _send_whole(send, body, status, (*headers, (b"allow", ", ".join(methods).encode())))

    async def _answer(self, match: _Match, board: str, scope: Scope, receive: Receive, send: Send) -> None:
        answered: asyncio.Future[tuple[Any, int, tuple[Header, ...]]] = asyncio.Future()
        hops, query = self._settings.proxy_hops, scope["query_string"]
        exchange = Exchange(
            scope["headers"],
            client_of(scope),
            hops,
            query,
            receive,
            lambda *answer: resolve(answered, answer),
        )
        self._take(exchange, match, board)
        body, status, headers = await answered
        if isinstance(body, EventStream):
            try:
                await body.serve(self._hub, scope, receive, partial(_send_file, send))
            except Refusal as refusal:
                await _send_whole(send, *refused(refusal, exchange.accepts_binary))
        elif isinstance(body, Response):
            await body(scope, receive, partial(_send_file, send))
        else:
            await _send_whole(send, body, status, headers)

    def take_whole(
        self, method: str, url: bytes, headers: Sequence[Header], client: str, body: bytes, respond: Respond
    ) -> bool:
        """Serve a short request that has come whole, without ASGI. False if it has to go that way."""
        path, _, query = url.partition(b"?")
        methods, board = _route(path.decode("latin-1"))
        match = methods.get(method)
        if not match or match.endpoint.media or b"%" in path or b"#" in url:
            return False
        self._take(Exchange(headers, client, self._settings.proxy_hops, query, body, respond), match, board)
        return True

    def _take(self, exchange: Exchange, match: _Match, board: str) -> None:
        gate, (endpoint, parameters) = self._gate, match
        exchange.path, exchange.time = {**parameters, "board": board} if board else parameters, endpoint.time
        try:
            is_scraper = endpoint.path == "/metrics" and gate.is_metrics_token(exchange.credential)
            caller = OWNER if is_scraper else gate.identify(exchange.credential)
            exchange.call = Call(self._backend, gate, caller, exchange.address)
            if gate.confirm_at_once(caller):
                _admit(exchange, endpoint)
            else:
                self._backend.tasks.spawn(_confirm_and_admit(exchange, endpoint))
        except Exception as error:
            exchange.fail(error)


async def _confirm_and_admit(exchange: Exchange, endpoint: Endpoint) -> None:
    try:
        await exchange.call.gate.confirm(exchange.call.caller)
        _admit(exchange, endpoint)
    except Exception as error:
        exchange.fail(error)


def _admit(exchange: Exchange, endpoint: Endpoint) -> None:
    call = exchange.call
    if call.caller.level < SUBMITTER and endpoint.path.startswith("/v1/"):
        call.gate.charge(call.caller, call.address)
    endpoint.take(exchange)


async def _send_whole(send: Send, body: bytes, status: int, headers: Sequence[Header]) -> None:
    length = b"content-length", b"%d" % len(body)
    await send({"type": "http.response.start", "status": status, "headers": [*headers, length]})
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
