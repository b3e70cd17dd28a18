"""All that reaches into uvicorn: dropping clients that stop reading, and writing to sockets directly."""

import asyncio
from functools import lru_cache
from typing import Any

from starlette.types import Send
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol, RequestResponseCycle
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.http11 import Request

from live import metrics
from live.push.peers import Peer
from live.web.outbox import STALL_PATIENCE

DIRECT = "live.direct"
"""The ASGI extension under which a socket's protocol offers itself."""
ENDLESS = "live.endless"
"""Marks the scope of a response that would never finish by itself."""


class _Impatient(asyncio.Protocol):
    """`close` waits for a flush that may never come; only `abort` frees the socket."""

    transport: asyncio.Transport
    _stall: asyncio.TimerHandle | None = None

    def pause_writing(self) -> None:
        super().pause_writing()
        self._check_progress(None)

    def resume_writing(self) -> None:
        super().resume_writing()
        self._stop_checking()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._stop_checking()

    def _check_progress(self, before: int | None) -> None:
        size = self.transport.get_write_buffer_size()
        if before is None or size < before:
            self._stall = asyncio.get_running_loop().call_later(STALL_PATIENCE, self._check_progress, size)
        else:
            metrics.DROPS.labels("slow").inc()
            self.transport.abort()

    def _stop_checking(self) -> None:
        if self._stall:
            self._stall.cancel()


class Http(_Impatient, HttpToolsProtocol):
    """Has one slow timer where uvicorn sets one for each request. It also ends connections that never ask."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._close_if_idle(since=False)

    def _close_if_idle(self, since: object) -> None:
        idle = self.cycle is None or self.cycle.response_complete
        if self.cycle is since:
            self.transport.close()
        else:
            self._idling = self.loop.call_later(
                self.timeout_keep_alive, self._close_if_idle, idle and self.cycle
            )

    def on_response_complete(self) -> None:
        if self.pipeline or self.flow.read_paused:
            super().on_response_complete()

    def handle_websocket_upgrade(self) -> None:
        self._idling.cancel()
        super().handle_websocket_upgrade()
        del self.parser  # It refers back to us, and only a full collection would free the two.

    def connection_lost(self, exc: Exception | None) -> None:
        self._idling.cancel()
        super().connection_lost(exc)

    def shutdown(self) -> None:
        super().shutdown()
        if self.cycle and ENDLESS in self.cycle.scope:
            self.transport.abort()


def answer_at_once(send: Send, headers: tuple[tuple[bytes, bytes], ...], body: bytes) -> bool:
    """Send a plain 200 in one system call, where ASGI takes two. False if it has to go the usual way."""
    cycle = getattr(send, "__self__", None)
    if type(cycle) is not RequestResponseCycle or cycle.disconnected or cycle.flow.write_paused:
        return False
    if not cycle.keep_alive or cycle.access_log or cycle.scope["method"] == "HEAD":
        return False
    cycle.response_started = cycle.response_complete = True
    head = _head(*cycle.default_headers, *headers)
    cycle.transport.write(b"%bcontent-length: %d\r\n\r\n%b" % (head, len(body), body))
    cycle.on_response()
    return True


@lru_cache(8)
def _head(*headers: tuple[bytes, bytes]) -> bytes:
    return STATUS_LINE[200] + b"".join(b"%b: %b\r\n" % header for header in headers)


class Socket(_Impatient, WebSocketsSansIOProtocol):
    peer: Peer | None = None

    def handle_connect(self, event: Request) -> None:
        super().handle_connect(event)
        if not self.close_sent:
            extensions: dict[str, Any] = self.scope["extensions"]
            extensions[DIRECT] = self

    def attach(self, peer: Peer) -> None:
        """Call after accepting. Also lets go of the handshake, which would stay for the socket's life."""
        self.peer = peer
        self.scope["headers"] = ()
        del self.request, self.response

    def pause_writing(self) -> None:
        super().pause_writing()
        if self.peer:
            self.peer.stalled = True

    def resume_writing(self) -> None:
        super().resume_writing()
        if self.peer:
            self.peer.drained()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self.peer:
            self.peer.stalled, self.peer = True, None
        # Without these cycles a socket is freed at once, not by the next full collection.
        getattr(self, "scope", {}).pop("extensions", None)
        self.conn.parser.close()
        self.conn.parser_exc = None

    def handle_parser_exception(self) -> None:
        """Go on reading for a moment: closing on unread data resets the connection, and the code is lost."""
        if not (self.peer and self.conn.close_sent):
            super().handle_parser_exception()
        elif not self.close_sent:
            self.close_sent = True
            self.close_timer = self.loop.call_later(1, self.transport.abort)
            self.transport.write(b"".join(self.conn.data_to_send()))
            self.queue.put_nowait({"type": "websocket.disconnect", "code": self.conn.close_sent.code})

    def keepalive_timeout(self) -> None:
        metrics.DROPS.labels("silent").inc()
        self.transport.abort()

    def shutdown(self) -> None:
        """Let the handler answer the writes in flight, and then close."""
        if self.peer and not self.close_sent:
            self.close_timeout = 1
            self.queue.put_nowait({"type": "websocket.disconnect", "code": 1012})
        else:
            super().shutdown()
