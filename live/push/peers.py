"""A socket or an event stream, as the views see it, and a message in the forms that peers take."""

from collections.abc import Callable, Iterable
from struct import Struct
from typing import Any, Protocol

from msgspec import to_builtins

from live import codec, metrics
from live.auth.budgets import MAX_UNREAD
from live.auth.callers import Caller
from live.errors import Refusal

JSON, MSGPACK, JSON_FRAME, MSGPACK_FRAME, SERVER_SENT = range(5)
_SHORT, _MEDIUM, _LONG = Struct("!BB").pack, Struct("!BBH").pack, Struct("!BBQ").pack


def _frame_head(binary: bool, size: int) -> bytes:
    """Of a final, unmasked WebSocket frame (RFC 6455, section 5.2)."""
    first = 0x82 if binary else 0x81
    if size < 126:
        return _SHORT(first, size)
    return _MEDIUM(first, 126, size) if size < 65536 else _LONG(first, 127, size)


class Message(dict[int, bytes]):
    """Encoded once for each form, however many peers get it. A function stands for what it would return."""

    __slots__ = ("content",)

    def __init__(self, content: dict[str, Any] | Callable[[], dict[str, Any]]) -> None:
        self.content = content

    def __missing__(self, form: int) -> bytes:
        content = self.content = self.content if isinstance(self.content, dict) else self.content()
        if form == SERVER_SENT:
            fields = {field: value for field, value in content.items() if field not in ("type", "view")}
            data = b"event: %b\ndata: %b\n\n" % (
                content.get("event", "error").encode(),
                codec.to_json(fields),
            )
        else:
            binary = form in (MSGPACK, MSGPACK_FRAME)
            data = codec.to_msgpack(content) if binary else codec.to_json(content)
            if form >= JSON_FRAME:
                data = _frame_head(binary, len(data)) + data
        self[form] = data
        return data


class Watched(Protocol):
    """A view, as one of its peers sees it."""

    def catch_up(self, peer: "Peer") -> None:
        """Send a snapshot if the peer has missed anything."""

    def readmit(self, peer: "Peer") -> None:
        """End the view for the peer if its new credential does not allow it."""

    def end(self, peers: Iterable["Peer"], refusal: Refusal) -> None: ...

    def leave(self, peer: "Peer") -> None: ...


class Peer:
    """A stalled peer is skipped, and gets snapshots once it has drained: nothing is queued for it."""

    __slots__ = ("abort", "address", "buffered", "caller", "form", "on_end", "stalled", "views", "write")

    def __init__(
        self,
        caller: Caller,
        address: str,
        form: int,
        write: Callable[[bytes], None],
        buffered: Callable[[], int],
        abort: Callable[[], None],
    ) -> None:
        self.caller = caller
        self.address = address
        self.form = form
        self.write = write
        self.buffered = buffered
        self.abort = abort
        self.on_end: Callable[[], None] | None = None
        """Called when the server has ended one of its views."""
        self.stalled = False
        self.views: dict[int, Watched] = {}

    def tell(self, message: Message) -> None:
        """Send what must not be skipped."""
        if self.stalled and self.buffered() > MAX_UNREAD:
            metrics.DROPS.labels("slow").inc()
            self.abort()
            return
        try:
            self.write(message[self.form])
        except RuntimeError:  # The connection has failed, which its handler is about to hear.
            self.stalled = True

    def answer(self, ref: object, kind: str, **fields: Any) -> None:
        self.tell(Message({"type": kind, **fields} if ref is None else {"type": kind, "ref": ref, **fields}))

    def refuse(self, ref: object, refusal: Refusal, **fields: Any) -> None:
        metrics.REFUSALS.labels(refusal.code).inc()
        if refusal.retry_after:
            fields["retry_after"] = refusal.retry_after
        self.answer(ref, "error", **to_builtins(refusal.problem()), **fields)

    def drained(self) -> None:
        self.stalled = False
        for view in self.views.values():
            view.catch_up(self)
