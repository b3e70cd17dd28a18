"""Follows the requests on one HTTP connection, with the limits that uvicorn lacks.

A short request that comes whole while no other is being answered is offered to the app directly. Any other
goes to uvicorn's protocol as the bytes that it came in, and that is used like any asyncio protocol.
"""

import asyncio
import time
from collections.abc import Callable, Sequence
from email.utils import formatdate
from functools import lru_cache
from http import HTTPStatus
from typing import Any

import httptools
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from live.auth import budgets
from live.errors import Refusal
from live.web.connections import LONG_READ, SHORT_READ, Connection
from live.web.exchange import Respond, refused
from live.web.headers import Header, Headers
from live.wire import MAX_UNTRUSTED

TakeWhole = Callable[[str, bytes, Sequence[Header], str, bytes, Respond], bool]
ENDLESS = "live.endless"
"""Marks the scope of a response that would never finish by itself."""
_HTTP = "live.http"
_CLOSE = (b"connection", b"close")


class Http:
    """Runs behind a Connection. It has one slow idle timer, where uvicorn would set one for each request."""

    def __init__(self, take_whole: TakeWhole, app_state: dict[str, Any], **arguments: Any) -> None:
        self.read_size = SHORT_READ
        self._take_whole = take_whole
        self._state = {**app_state, _HTTP: self}
        self._uvicorn = HttpToolsProtocol(app_state=self._state, **arguments)
        self._parser = httptools.HttpRequestParser(self)
        self._parser.set_dangerous_leniencies(lenient_data_after_close=True)  # As uvicorn's is.
        self._begun = self._heads = self._ended = self._answered = 0
        """How many requests have begun, have sent their heads, have ended, and have been answered."""
        self._received = self._body_size = 0
        """Bytes of the request that is coming in, and those of its body among them."""
        self._framing = 0
        """Bytes since the last that belonged to a body: the head, or a chunk's size or trailers."""
        self._url = self._body = self._held_back = self._answer = b""
        self._headers: list[Header] = []
        self._method = ""
        """Empty unless the connection may be used again afterwards."""
        self._is_direct = self._is_last = self._is_receiving = self._has_responded = False
        self._scope: Scope = {}
        self._gone = asyncio.Event()
        self._sending: asyncio.TimerHandle | None = None

    # What the Connection calls.

    def connection_made(self, transport: Any) -> None:
        self._connection: Connection = transport
        self._client = str((transport.get_extra_info("peername") or ("",))[0])
        self._uvicorn.connection_made(transport)
        self._close_if_idle(since=None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._uvicorn.connection_lost(None)  # Given an error, it would leave its timer running.
        self._let_go()

    def pause_writing(self) -> None:
        self._uvicorn.pause_writing()

    def resume_writing(self) -> None:
        self._uvicorn.resume_writing()

    def is_behind(self) -> bool:
        return bool(self._held_back) or self._heads - self._answered > 1

    def is_expendable(self) -> bool:
        return self._ended <= self._answered

    def may_close(self) -> bool:
        """uvicorn closes a connection that it takes for idle when the server stops."""
        self._is_last = True
        return not self._is_direct

    @property
    def is_endless(self) -> bool:
        return ENDLESS in self._scope

    def take(self, data: bytes) -> int:
        if self._is_direct:
            self._held_back += data
            self._connection.adjust()
            return len(self._held_back)
        number, size = self._answered + 1, len(data)
        is_whole = not self._received and self._begun < number
        self._received += size
        self._framing += size
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):  # uvicorn finds the same.
            is_whole = False
        if is_whole and self._begun == self._ended == number and self._method:
            self._is_direct = True
            if self._take_whole(
                self._method, self._url, self._headers, self._client, self._body, self._respond
            ):
                return 0
            self._is_direct = False
        self._uvicorn.data_received(data)
        if self._connection.parser is not self:  # It has become a WebSocket.
            self._uvicorn.connection_lost(ConnectionError())  # Frees its parser, and leaves the socket open.
            self._let_go()
            return 0
        self._connection.adjust()
        if self._begun > self._ended:
            self._received = self._received or size
        if self._received:
            self._check_unfinished()
        # The app reads a longer body only once it has room for it in the budget of bodies.
        return min(self._received, MAX_UNTRUSTED)

    # What the parser calls.

    def on_message_begin(self) -> None:
        self._begun += 1
        self._url, self._body, self._headers = b"", b"", []

    def on_url(self, url: bytes) -> None:
        self._url += url

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers.append((name.lower(), value))

    def on_headers_complete(self) -> None:
        parser = self._parser
        self._heads += 1
        lasts = parser.should_keep_alive() and parser.get_http_version() == "1.1"
        self._method = parser.get_method().decode() if lasts else ""

    def on_body(self, body: bytes) -> None:
        self._framing = 0
        self._body_size += len(body)
        if self._body_size <= SHORT_READ:
            self._body += body

    def on_message_complete(self) -> None:
        self._ended += 1
        self._received = self._framing = self._body_size = 0
        if self._sending:
            self._sending.cancel()
            self._sending, self.read_size = None, SHORT_READ

    # Answering.

    def _respond(self, body: bytes, status: int, headers: tuple[Header, ...]) -> None:
        head = _head(status, (*headers, _CLOSE) if self._is_last else headers, int(time.time()))
        self._answer = b"%b%d\r\n\r\n%b" % (head, len(body), body)
        self._connection.crowd.writes.add(self._write_answer)

    def _write_answer(self) -> None:
        connection, answer, self._answer, self._is_direct = self._connection, self._answer, b"", False
        connection.write(answer)
        self._answered += 1
        connection.answered = True
        if self._is_last:
            connection.close()
        elif self._held_back:
            asyncio.get_running_loop().call_soon(self._take_held_back)
            self._is_direct = True

    def _take_held_back(self) -> None:
        data, self._held_back, self._is_direct = self._held_back, b"", False
        if self._is_last:
            self._connection.close()
        elif not self._connection.is_closing():
            self._connection.parse(data)
            self._connection.adjust()

    async def run(self, app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
        """uvicorn tells only the last of several requests that the client has gone, so that is done here."""
        has_ended = False

        async def receive_or_wait() -> Message:
            nonlocal has_ended
            if has_ended:
                await self._gone.wait()
                return {"type": "http.disconnect"}
            self._is_receiving = True
            message = await receive()
            has_ended = not message.get("more_body")
            return message

        async def note_and_send(message: Message) -> None:
            self._has_responded = True
            await send(message)

        self._scope, self._is_receiving, self._has_responded = scope, False, False
        try:
            await app(scope, receive_or_wait, note_and_send)
        finally:
            self._scope, self._connection.answered = {}, True
            self._answered += 1
            if not self._gone.is_set():
                self._connection.adjust()

    # Limits.

    def _check_unfinished(self) -> None:
        if self._framing > budgets.MAX_HEAD:
            expected = f"expected at most {budgets.MAX_HEAD:,} bytes"
            self._refuse(Refusal("head_too_large", f"The URL and headers are too long: {expected}"))
        elif len(self._headers) > budgets.MAX_HEADERS:
            expected = f"expected at most {budgets.MAX_HEADERS}"
            self._refuse(Refusal("head_too_large", f"There are too many headers: {expected}"))
        else:
            # The rest of a body of known length takes no parsing, so it can be read in long pieces.
            rest = Headers(self._headers, "", 0).length - self._body_size if self._body_size else 0
            self.read_size = max(SHORT_READ, min(rest, LONG_READ))
            if not self._sending:
                self._watch_sender(0)

    def _watch_sender(self, before: int) -> None:
        self._sending = asyncio.get_running_loop().call_later(
            budgets.SEND_PATIENCE, self._check_sender, before
        )

    def _check_sender(self, before: int) -> None:
        expects = not self._body_size and any(name == b"expect" for name, _ in self._headers)
        if not self._connection.reading or (expects and self._scope and not self._is_receiving):
            self._watch_sender(0)
        elif self._received - before >= budgets.LEAST_SENT:
            self._watch_sender(self._received)
        else:
            expected = f"expected {budgets.LEAST_SENT:,} bytes every {budgets.SEND_PATIENCE:g} seconds"
            self._refuse(Refusal("too_slow", f"The request is arriving too slowly: {expected}"))

    def _refuse(self, refusal: Refusal) -> None:
        """Ends the connection, with an answer unless the client would take that for another request's."""
        body, status, headers = refused(refusal, binary=False)
        answer = b"%b%d\r\n\r\n%b" % (_head(status, (*headers, _CLOSE), int(time.time())), len(body), body)
        is_next = self._answered == self._ended and not (self._scope and self._has_responded)
        self._stop_timers()
        self._connection.end(answer if is_next else b"")

    def _close_if_idle(self, since: int | None) -> None:
        if self._heads == since:
            self._connection.close()
        else:
            idle_at = self._heads if self._heads == self._answered else None
            self._idling = asyncio.get_running_loop().call_later(
                budgets.IDLE_PATIENCE, self._close_if_idle, idle_at
            )

    def _stop_timers(self) -> None:
        self._received = 0
        self._idling.cancel()
        if self._sending:
            self._sending.cancel()

    def _let_go(self) -> None:
        """Also of all that refers back to this, which only a full collection would free."""
        self._stop_timers()
        self._gone.set()
        self._state.clear()
        del self._parser, self._uvicorn


def followed(app: ASGIApp) -> ASGIApp:
    """The app as uvicorn must run it, so that each connection knows of its answers."""

    async def run(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await scope["state"].pop(_HTTP).run(app, scope, receive, send)
        else:
            scope["state"].pop(_HTTP, None)  # A socket would keep it in memory for its whole life.
            await app(scope, receive, send)

    return run


@lru_cache(64)
def _head(status: int, headers: tuple[Header, ...], second: int) -> bytes:
    """Up to the value of the length."""
    lines = [f"HTTP/1.1 {status} {HTTPStatus(status).phrase}", f"date: {formatdate(second, usegmt=True)}"]
    return b"\r\n".join([*map(str.encode, lines), *map(b": ".join, headers), b"content-length: "])
