"""All that reaches into uvicorn: the limits that its protocols lack, and answering in one system call."""

import asyncio
from functools import lru_cache
from typing import Any

from starlette.types import Send
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol, RequestResponseCycle
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import CloseCode, Frame
from websockets.http11 import Request

from live import codec, metrics
from live.auth import budgets
from live.errors import Refusal
from live.push.peers import Peer
from live.web.connections import LONG_READ, SHORT_READ, Connection
from live.web.headers import content_length
from live.wire import MAX_UNTRUSTED, Failure, Problem

DIRECT = "live.direct"
"""The ASGI extension under which a socket's protocol offers itself."""
ENDLESS = "live.endless"
"""Marks the scope of a response that would never finish by itself."""


class Http(HttpToolsProtocol):
    """Runs behind a Connection. It has one slow idle timer, where uvicorn sets one for each request.

    The methods that run for every request name their parent class, which is quicker than `super()`.
    """

    __slots__ = (
        "_body",
        "_connection",
        "_framing",
        "_idling",
        "_received",
        "_running",
        "_sending",
        "read_size",
    )

    def connection_made(self, transport: Any) -> None:
        self._connection: Connection = transport
        self.read_size = SHORT_READ
        self._received = self._body = 0
        """Bytes of the request that is coming in, and those of its body among them."""
        self._framing = 0
        """Bytes since the last that belonged to a body: the head, or a chunk's size or trailers."""
        self._sending: asyncio.TimerHandle | None = None
        self._running: RequestResponseCycle | None = None
        super().connection_made(transport)
        self._close_if_idle(since=False)

    def connection_lost(self, exc: Exception | None) -> None:
        self._let_go()
        super().connection_lost(exc)

    def handle_websocket_upgrade(self) -> None:
        self._let_go()
        super().handle_websocket_upgrade()
        del self.parser  # It refers back to us, and only a full collection would free the two.

    def shutdown(self) -> None:
        super().shutdown()
        if self._running and ENDLESS in self._running.scope:
            self.transport.abort()

    def is_behind(self) -> bool:
        return bool(self.pipeline)

    def is_expendable(self) -> bool:
        running = self._running
        return running is None or running.response_complete or running.more_body

    def take(self, data: bytes) -> int:
        size = len(data)
        self._received += size
        self._framing += size
        self.data_received(data)
        if not self._received:
            return 0
        self._check_unfinished()
        # The app reads a longer body only once it has room for it in the budget of bodies.
        return min(self._received, MAX_UNTRUSTED)

    def on_body(self, body: bytes) -> None:
        self._framing = 0
        self._body += len(body)
        HttpToolsProtocol.on_body(self, body)

    def on_message_complete(self) -> None:
        self._received = self._framing = self._body = 0
        if self._sending:
            self._sending.cancel()
            self._sending, self.read_size = None, SHORT_READ
        HttpToolsProtocol.on_message_complete(self)

    def on_response_complete(self) -> None:
        self._connection.answered = True
        if self.pipeline or self.flow.read_paused:
            super().on_response_complete()
            self._unset_keepalive_if_required()
            self._connection.adjust()

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._running = cycle
        HttpToolsProtocol._start_asgi_task(self, cycle, app)

    def _check_unfinished(self) -> None:
        headers = self.headers or ()
        if self._framing > budgets.MAX_HEAD:
            expected = f"expected at most {budgets.MAX_HEAD:,} bytes"
            self._refuse(Refusal("head_too_large", f"The URL and headers are too long: {expected}"))
        elif len(headers) > budgets.MAX_HEADERS:
            expected = f"expected at most {budgets.MAX_HEADERS}"
            self._refuse(Refusal("head_too_large", f"There are too many headers: {expected}"))
        else:
            # The rest of a body of known length takes no parsing, so it can be read in long pieces.
            rest = (content_length(headers) or 0) - self._body if self._body else 0
            self.read_size = max(SHORT_READ, min(rest, LONG_READ))
            if not self._sending:
                self._sending = self.loop.call_later(budgets.SEND_PATIENCE, self._check_sender, 0)

    def _check_sender(self, before: int) -> None:
        awaits_us = not self._connection.reading or (self.cycle and self.cycle.waiting_for_100_continue)
        if awaits_us or self._received - before >= budgets.LEAST_SENT:
            before = 0 if awaits_us else self._received
            self._sending = self.loop.call_later(budgets.SEND_PATIENCE, self._check_sender, before)
        else:
            expected = f"expected {budgets.LEAST_SENT:,} bytes every {budgets.SEND_PATIENCE:g} seconds"
            self._refuse(Refusal("too_slow", f"The request is arriving too slowly: {expected}"))

    def _refuse(self, refusal: Refusal) -> None:
        """Ends the connection, with an answer unless the client would take that for another request's."""
        metrics.REFUSALS.labels(refusal.code).inc()
        running, answer = self._running, b""
        if not running or (
            not running.response_started if running.scope is self.scope else running.response_complete
        ):
            body = codec.to_json(Failure(Problem(refusal.code, refusal.message)))
            head = _head(refusal.status, *_OF_LAST_ANSWER)
            answer = b"%bcontent-length: %d\r\n\r\n%b" % (head, len(body), body)
        self._let_go()
        self._connection.end(answer)

    def _let_go(self) -> None:
        """Of the timers and of the request being answered, which uvicorn overlooks if others follow it."""
        self._received = 0
        self._idling.cancel()
        if self._sending:
            self._sending.cancel()
        if self._running and not self._running.response_complete:
            self._running.disconnected = True
            self._running.message_event.set()

    def _close_if_idle(self, since: object) -> None:
        idle = self.cycle is None or self.cycle.response_complete
        if self.cycle is since:
            self.transport.close()
        else:
            self._idling = self.loop.call_later(
                self.timeout_keep_alive, self._close_if_idle, idle and self.cycle
            )


_OF_LAST_ANSWER = (
    (b"content-type", b"application/json"),
    (b"access-control-allow-origin", b"*"),
    (b"connection", b"close"),
)


def answer_at_once(send: Send, headers: tuple[tuple[bytes, bytes], ...], body: bytes) -> bool:
    """Send a plain 200 in one system call, where ASGI takes two. False if it has to go the usual way."""
    cycle = getattr(send, "__self__", None)
    if type(cycle) is not RequestResponseCycle or cycle.disconnected or cycle.flow.write_paused:
        return False
    if not cycle.keep_alive or cycle.access_log or cycle.scope["method"] == "HEAD":
        return False
    cycle.response_started = cycle.response_complete = True
    head = _head(200, *cycle.default_headers, *headers)
    cycle.transport.write(b"%bcontent-length: %d\r\n\r\n%b" % (head, len(body), body))
    cycle.on_response()
    return True


@lru_cache(8)
def _head(status: int, *headers: tuple[bytes, bytes]) -> bytes:
    return STATUS_LINE[status] + b"".join(b"%b: %b\r\n" % header for header in headers)


class Socket(WebSocketsSansIOProtocol):
    """Runs behind a Connection. Views write to the socket directly, through its peer."""

    read_size = SHORT_READ
    peer: Peer | None = None

    def connection_made(self, transport: Any) -> None:
        self.connection: Connection = transport
        super().connection_made(transport)

    def take(self, data: bytes) -> int:
        self.data_received(data)
        return len(self.conn.reader.buffer) + (self.conn.current_size or 0) + 100 * len(self.frames)

    def is_behind(self) -> bool:
        return False

    def is_expendable(self) -> bool:
        return False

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

    def unread(self) -> int:
        """How many bytes wait for a stalled client, which count against the worker's limit too."""
        if not self.connection.is_closing():
            self.connection.count_unread()
        return self.connection.wire.get_write_buffer_size()

    def handle_cont(self, event: Frame) -> None:
        if len(self.frames) < budgets.MAX_FRAGMENTS:
            super().handle_cont(event)
        elif not self.close_sent:
            self.conn.fail(CloseCode.MESSAGE_TOO_BIG, f"over {budgets.MAX_FRAGMENTS} fragments")
            self.handle_parser_exception()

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
        if not (self.peer and self.conn.close_sent):
            super().handle_parser_exception()
        elif not self.close_sent:
            self.close_sent = True
            self.connection.end(b"".join(self.conn.data_to_send()))
            self.queue.put_nowait({"type": "websocket.disconnect", "code": self.conn.close_sent.code})

    def keepalive_timeout(self) -> None:
        self.connection.drop("silent")

    def shutdown(self) -> None:
        """Let the handler answer the writes in flight, and then close."""
        if self.peer and not self.close_sent:
            self.close_timeout = 1
            self.queue.put_nowait({"type": "websocket.disconnect", "code": 1012})
        else:
            super().shutdown()
