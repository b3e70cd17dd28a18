"""The app under uvicorn, as a worker runs it."""

import gc

import uvicorn

from live.clock import Clock
from live.settings import Settings
from live.web.app import create_app
from live.web.transport import Http, Socket
from live.wire import MAX_FRAME


def make_server(settings: Settings, clock: Clock | None = None) -> uvicorn.Server:
    gc.set_threshold(10_000, 5, 5)  # By default every array of submissions would set off a collection.
    config = uvicorn.Config(
        create_app(settings, clock),
        interface="asgi3",
        lifespan="on",
        http=Http,
        ws=Socket,
        ws_max_size=MAX_FRAME,
        ws_per_message_deflate=False,  # It would double a delivery's CPU and triple a socket's memory.
        proxy_headers=False,
        server_header=False,
        access_log=False,
        log_config=None,
        log_level="warning",
        backlog=16_384,
        timeout_keep_alive=95,  # Longer than the proxies' in front of it.
        timeout_graceful_shutdown=5,
    )
    return uvicorn.Server(config)
