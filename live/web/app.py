"""The ASGI app. The API is dispatched here, since a framework's layers would cost more than a read does."""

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
from live.auth.callers import ADMIN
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
from live.web.headers import Headers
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


@lru_cache(65536)
def _match(path: str) -> dict[str, tuple[Endpoint, dict[str, str]]]:
    """By method."""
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
        methods = _match(path) if len(path) < 600 and "\0" not in path else None
        if not methods:
            return await self._rest(scope, receive, partial(_send_file, send))

        headers, status = Headers(scope, self._settings.proxy_hops), 200
        binary = headers.accepts_binary
        extra = [_OPEN]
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
            caller = await self._gate.caller(headers.credential)
            if caller.level < ADMIN and path.startswith("/v1/"):
                self._gate.charge(caller, headers.address)
            call = Call(self._backend, self._gate, caller, headers.address)
            arguments = await endpoint.arguments(
                call, parameters, scope["query_string"], receive, headers.sends_binary
            )
            result = await endpoint.answer(call, arguments, self._answers, binary)
            if isinstance(result, EventStream):
                return await result.serve(self._hub, scope, receive, partial(_send_file, send))
            if endpoint.media:
                return await result(scope, receive, partial(_send_file, send))  # type: ignore[no-any-return]
            body = result if type(result) is bytes else codec.encode(result, binary)
            if answer_at_once(send, (_OPEN, _TYPES[binary]), body):
                return
        except Refusal as refusal:
            metrics.REFUSALS.labels(refusal.code).inc()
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
