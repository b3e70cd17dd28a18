"""One route: from a request to the arguments of an operation, and from its result to an answer.

An operation's signature is its contract. It takes an Access (if it is about one board) or a Call, and
then any of `query`, `body` and the path's parameters. The same annotations make /openapi.json.
"""

import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, get_type_hints
from urllib.parse import unquote_to_bytes

from starlette.types import Receive

from live import codec
from live.auth.callers import SUBMITTER
from live.batching import Shared
from live.errors import Invalid, Refusal, quoted
from live.service.access import Access, Call
from live.service.catalog import CachedBoard
from live.wire import MAX_BODY, MAX_UNTRUSTED

Reader = Callable[[bytes, bool], Any]

_LONG_BODY = 8192


class Endpoint:
    def __init__(
        self,
        route: str,
        needs: int,
        operation: Callable[..., Awaitable[Any]],
        *,
        reader: Reader | None = None,
        body: Any = None,
        shared: bool = False,
        media: tuple[str, ...] = (),
    ) -> None:
        """`body` is the documented type, if the operation takes a looser one. With `shared`, requests
        that ask the same together get one encoded answer. `media` is for answers that are not data."""
        self.method, self.path = route.split()
        self.pattern = re.compile(
            re.sub(
                r"\{(\w+)\}", r"(?P<\1>[^/]+)", re.escape(self.path).replace("\\{", "{").replace("\\}", "}")
            )
        )
        self.needs = needs
        self.operation = operation
        self.media = media
        hints = get_type_hints(operation, include_extras=True)
        self.query, self.body, self.returns = hints.get("query"), body or hints.get("body"), hints["return"]
        self._on_board = next(iter(hints.values())) is Access
        self._reader = reader or partial(_read_settings, hints.get("body"))
        self._shared = shared

    async def arguments(
        self, call: Call, path: dict[str, str], query: bytes, receive: Receive, binary: bool
    ) -> dict[str, Any]:
        call.caller.require(self.needs, path.get("board"))
        arguments: dict[str, Any] = {**path}
        fields = _parse_query(query) if query else {}
        if fields and self.method != "GET":  # A misspelt parameter could widen what is changed.
            for name in fields.keys() - getattr(self.query, "__struct_fields__", ()):
                raise Invalid(f"The query has {quoted(name)}: this route has no such parameter")
        if self.query:
            arguments["query"] = codec.convert(fields, self.query, strict=False)
        if self.body:
            data = await _read_body(receive, MAX_BODY if call.caller.level >= SUBMITTER else MAX_UNTRUSTED)
            if len(data) > _LONG_BODY:
                await call.backend.take_turn()
            arguments["body"] = self._reader(data, binary)
        return arguments

    def answer(
        self, call: Call, arguments: dict[str, Any], answers: Shared[bytes], binary: bool
    ) -> Awaitable[Any]:
        """The operation's result, or its encoded form."""
        if not self._on_board:
            return self.operation(call, **arguments)
        board = arguments.pop("board")

        async def encoded(access: Access) -> bytes:
            return codec.encode(await self.operation(access, **arguments), binary)

        def attempt(known: CachedBoard) -> Awaitable[Any]:
            access = Access(call.backend, call.caller, known)
            if self._shared:
                return answers.ask(
                    (self, known, arguments["query"], access.sees_copy(), binary), partial(encoded, access)
                )
            return self.operation(access, **arguments)

        return call.backend.catalog.use(board, attempt)


def _parse_query(query: bytes) -> dict[str, str]:
    """An empty value counts as unset."""
    fields = {}
    for pair in query.split(b"&"):
        name, _, value = pair.partition(b"=")
        if b"%" in value or b"+" in value:
            value = unquote_to_bytes(value.replace(b"+", b" "))
        try:
            if b"\0" in value:
                raise UnicodeError
            if value:
                fields[name.decode("latin-1")] = value.decode()
        except UnicodeError:
            raise Invalid(
                f"{quoted(name.decode('latin-1'))} is {quoted(value)}: expected UTF-8 text without NUL"
            ) from None
    return fields


async def _read_body(receive: Receive, most: int) -> bytes:
    chunks, size = [], 0
    while True:
        message = await receive()
        if message["type"] != "http.request":
            raise Invalid("The request ended before its body did")
        chunks.append(message.get("body", b""))
        size += len(chunks[-1])
        if size > most:
            raise Refusal("too_large", f"The body is too large: expected at most {most:,} bytes")
        if not message.get("more_body"):
            return b"".join(chunks)


def _read_settings(kind: Any, data: bytes, binary: bool) -> Any:
    return codec.convert(codec.tidy(codec.decode(data, Any, binary)) if data else {}, kind)


def read_patch(data: bytes, binary: bool) -> Any:
    """As it was sent, since `null` clears a field."""
    return codec.decode(data, dict[str, Any], binary) if data else {}
