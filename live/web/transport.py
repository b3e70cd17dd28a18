"""All that reaches into uvicorn: its WebSocket protocol, with the limits that it lacks."""

from typing import Any

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import CloseCode, Frame
from websockets.http11 import Request

from live.auth import budgets
from live.push.peers import Peer
from live.web.connections import SHORT_READ, Connection

DIRECT = "live.direct"
"""The ASGI extension under which a socket's protocol offers itself."""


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

    def may_close(self) -> bool:
        return True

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
