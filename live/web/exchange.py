"""One request to the API, from its arrival to its answer, however it came."""

import logging
import time
from collections.abc import Callable, Sequence
from typing import Any

from starlette.types import Receive

from live import codec, metrics
from live.errors import Refusal
from live.limiters import NOTHING
from live.service.current.access import Call
from live.web.headers import Header, Headers
from live.wire import Failure

logger = logging.getLogger(__name__)

OPEN = (b"access-control-allow-origin", b"*")
"""Credentials are never ambient, so any origin may call."""
EXPOSED = (b"access-control-expose-headers", b"Retry-After, Content-Disposition")
_USUAL = (OPEN, (b"content-type", b"application/json")), (OPEN, (b"content-type", b"application/msgpack"))

Respond = Callable[[Any, int, tuple[Header, ...]], None]
"""Takes the body or else a response that sends one, the status, and the headers but for the length."""


class Exchange(Headers):
    """It is answered once. Whatever it is told after that is dropped."""

    __slots__ = ("_began", "body", "call", "data", "hold", "path", "query", "query_string", "respond", "time")

    call: Call
    path: dict[str, str]
    """The parameters in it."""
    time: Callable[[float], None]

    def __init__(
        self,
        headers: Sequence[Header],
        client: str,
        proxy_hops: int,
        query_string: bytes,
        data: bytes | Receive,
        respond: Respond,
    ) -> None:
        """`data` is the body if that is short and has come whole, and otherwise the way to receive it."""
        Headers.__init__(self, headers, client, proxy_hops)
        self.query_string = query_string
        self.data = data
        self.respond: Respond | None = respond
        self.query: Any = None
        self.body: Any = None
        self.hold = NOTHING
        self._began = time.perf_counter()

    def answer(self, result: object) -> None:
        if isinstance(result, Refusal):
            self.fail(result)
        else:
            self.send(codec.encode(result, self.accepts_binary))

    def fail(self, error: Exception) -> None:
        if not self.respond:
            return
        if isinstance(error, Refusal):
            self.send(*refused(error, self.accepts_binary))
        else:
            logger.error("a request failed", exc_info=error)
            self.send(b"Internal Server Error", 500, (OPEN, (b"content-type", b"text/plain")))

    def send(self, body: object, status: int = 200, headers: tuple[Header, ...] = ()) -> None:
        respond, self.respond = self.respond, None
        if respond:
            self.time(time.perf_counter() - self._began)
            if self.hold is not NOTHING:
                self.hold.release()
            respond(body, status, headers or _USUAL[self.accepts_binary])


def refused(refusal: Refusal, binary: bool) -> tuple[bytes, int, tuple[Header, ...]]:
    """Counts it, and returns the body, the status and the headers that tell of it."""
    metrics.REFUSALS.labels(refusal.code).inc()
    headers: tuple[Header, ...] = _USUAL[binary]
    if refusal.retry_after:
        headers += EXPOSED, (b"retry-after", b"%d" % refusal.retry_after)
    if refusal.status == 401:
        headers += ((b"www-authenticate", b"Bearer"),)
    return codec.encode(Failure(refusal.problem()), binary), refusal.status, headers
