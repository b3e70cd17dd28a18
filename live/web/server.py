"""The app under uvicorn, as a worker runs it."""

import logging
import resource
import socket
from functools import partial
from typing import Any

import uvicorn

from live.auth.budgets import MAX_HTTP_CONNECTIONS
from live.clock import Clock
from live.settings import Settings
from live.web.app import create_app
from live.web.connections import Connection, Crowd
from live.web.garbage import Collector
from live.web.http import Http, followed
from live.web.transport import Socket
from live.wire import MAX_FRAME


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, crowd: Crowd) -> None:
        super().__init__(config)
        self._crowd = crowd
        self._garbage = Collector()

    async def on_tick(self, counter: int) -> bool:
        self._garbage.collect()
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for connection in [*self._crowd.http]:
            if isinstance(connection.parser, Http) and connection.parser.is_endless:
                connection.abort()
        await super().shutdown(sockets)


def make_server(settings: Settings, clock: Clock | None = None) -> uvicorn.Server:
    logging.getLogger("uvicorn.error").addFilter(_is_our_fault)
    app, crowd = create_app(settings, clock), Crowd(_most_connections(settings))
    http: Any = partial(Connection, crowd, partial(Http, app.take_whole))
    config = uvicorn.Config(
        followed(app),
        interface="asgi3",
        lifespan="on",
        http=http,
        ws=Socket,
        ws_max_size=MAX_FRAME,
        ws_per_message_deflate=False,  # It would double a delivery's CPU and triple a socket's memory.
        proxy_headers=False,
        server_header=False,
        access_log=False,
        log_config=None,
        log_level="warning",
        backlog=16_384,
        timeout_keep_alive=10**6,  # `Http` keeps that time, since uvicorn does not see every request.
        timeout_graceful_shutdown=5,
    )
    return _Server(config, crowd)


def _is_our_fault(record: logging.LogRecord) -> bool:
    """uvicorn logs each malformed request, so any client could fill the disk with them."""
    return not str(record.msg).startswith(("Invalid HTTP request", "Unsupported upgrade", "Invalid UTF-8"))


def _most_connections(settings: Settings) -> int:
    """Leaves some open files for Redis, the record, exports and the pages."""
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0] % 2**64
    return min(settings.max_sockets + MAX_HTTP_CONNECTIONS, files - min(512, files // 4))
