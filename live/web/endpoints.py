"""One route: from a request to the arguments of an operation, and from its result to an answer.

An operation's signature is its contract. It takes an Access (if it is about one board) or a Call, and
then any of `query`, `body`, `call` and the path's parameters.
The same annotations make /openapi.json.
"""

import re
from collections.abc import Awaitable, Callable
from decimal import Decimal
from functools import partial
from typing import Any, get_args, get_type_hints
from urllib.parse import unquote_to_bytes

from live import codec
from live.auth.budgets import SMALL_BODY
from live.errors import Invalid, quoted
from live.service.access import Access, Call
from live.service.catalog import CachedBoard
from live.web import bodies, costs
from live.web.exchange import Exchange
from live.wire import Scope

Reader = Callable[[bytes, bool], Any]

_MOST_PARAMETERS = 100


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
        for_family: Callable[..., Awaitable[Any]] | None = None,
    ) -> None:
        """`body` is the documented type, if the operation takes a looser one. With `shared`, requests
        that ask the same together get one encoded answer. `media` is for answers that are not data.
        `for_family` is the operation for a board's name that ends in `*`."""
        self.family = for_family and Endpoint(route, needs, for_family, reader=reader)
        self.route = route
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
        self.takes_file = self.body is bytes
        """Its operation must bound the work of reading the file."""
        self._cost = None if media else costs.of(route, self.query)
        types = get_type_hints(self.query) if self.query else {}
        self._decimals = [name for name, kind in types.items() if Decimal in (kind, *get_args(kind))]
        self._signs_in = route == "POST /v1/guests"
        self._is_scoped = self._on_board and isinstance(self.query, type) and issubclass(self.query, Scope)
        self._takes_call = self._on_board and "call" in hints

    def answer(self, call: Call, path: dict[str, str], exchange: Exchange) -> Awaitable[Any]:
        """The operation's result, or its encoded form."""
        if self.family and path["board"].endswith("*"):
            return self.family.answer(call, path, exchange)
        call.caller.require(self.needs, path.get("board"))
        if self._signs_in:
            call.gate.budgets.charge_sign_in(call.caller, call.address)
        arguments: dict[str, Any] = {**path}
        query = exchange.scope["query_string"]
        fields = _parse_query(query) if query else {}
        if fields and self.method != "GET":  # A misspelt parameter could widen what is changed.
            for name in fields.keys() - getattr(self.query, "__struct_fields__", ()):
                raise Invalid(f"The query has {quoted(name)}: this route has no such parameter")
        if self.query:
            arguments["query"] = codec.convert(fields, self.query, strict=False)
            for name in self._decimals:  # A signalling NaN cannot even be hashed or compared.
                if name in fields and not getattr(arguments["query"], name).is_finite():
                    raise Invalid(f"{name} is {quoted(fields[name])}: expected a number")
        if self._takes_call:
            arguments["call"] = call
        return (self._run_with_body if self.body else self._run)(call, arguments, exchange)

    async def _run_with_body(self, call: Call, arguments: dict[str, Any], exchange: Exchange) -> Any:
        data, hold = await bodies.read(
            call, arguments.get("board"), exchange.scope["headers"], exchange.receive
        )
        with hold:
            if len(data) > SMALL_BODY:
                await call.backend.take_turn()
                if not self.takes_file:
                    await bodies.check_size(data, exchange.sends_binary, call.backend.take_turn)
            arguments["body"] = self._reader(data, exchange.sends_binary)
            del data
            return await self._run(call, arguments, exchange)

    def _run(self, call: Call, arguments: dict[str, Any], exchange: Exchange) -> Awaitable[Any]:
        if self._on_board:
            board = arguments.pop("board")
            return call.backend.catalog.use(board, partial(self._attempt, call, arguments, exchange))
        if self._cost and call.gate.budgets.charge_read(
            call.caller, call.address, rows := self._cost.rows(arguments), 1
        ):
            return self._in_turn(call, "", rows, 1, partial(self._encoded, call, arguments, exchange))
        return self.operation(call, **arguments)

    def _attempt(
        self, call: Call, arguments: dict[str, Any], exchange: Exchange, known: CachedBoard
    ) -> Awaitable[Any]:
        access, cost, large = Access(call.backend, call.caller, known), self._cost, False
        if cost:
            rows, shards = cost.rows(arguments), len(known.shards) if cost.asks_each_shard else 1
            large = call.gate.budgets.charge_read(call.caller, call.address, rows, shards)
        if not (large or self._shared):
            return self._operate(access, arguments)
        job: Callable[[], Awaitable[bytes]] = partial(self._encoded, access, arguments, exchange)
        if large:
            job = partial(self._in_turn, call, known.board.name, rows, shards, job)
        if self._shared:
            question = self, known, arguments["query"], access.sees_copy(), exchange.accepts_binary
            return exchange.answers.ask(question, job)
        return job()

    def _operate(self, subject: Any, arguments: dict[str, Any]) -> Awaitable[Any]:
        if self._is_scoped and arguments["query"].cohort_of:
            return self._operate_on_cohort(subject, arguments)
        return self.operation(subject, **arguments)

    async def _operate_on_cohort(self, access: Access, arguments: dict[str, Any]) -> Any:
        return await self.operation(access, **arguments | {"query": await access.seated(arguments["query"])})

    async def _encoded(self, subject: Access | Call, arguments: dict[str, Any], exchange: Exchange) -> bytes:
        return codec.encode(await self._operate(subject, arguments), exchange.accepts_binary)

    @staticmethod
    async def _in_turn(
        call: Call, board: str, rows: int, shards: int, job: Callable[[], Awaitable[bytes]]
    ) -> bytes:
        with await call.gate.budgets.hold_read(call.caller, call.address, board, rows, shards):
            return await job()


def _parse_query(query: bytes) -> dict[str, str]:
    """An empty value counts as unset."""
    fields, pairs = {}, query.split(b"&", _MOST_PARAMETERS)
    if len(pairs) > _MOST_PARAMETERS:
        raise Invalid(f"The query is too long: expected at most {_MOST_PARAMETERS} parameters")
    for pair in pairs:
        name, _, value = pair.partition(b"=")
        if b"%" in value or b"+" in value:
            value = unquote_to_bytes(value.replace(b"+", b" "))
        try:
            if b"\0" in value:
                raise UnicodeError
            if value:
                field = name.decode("latin-1")
                if field in fields:
                    raise Invalid(f"The query has {quoted(field)} twice: expected each parameter once")
                fields[field] = value.decode()
        except UnicodeError:
            raise Invalid(
                f"{quoted(name.decode('latin-1'))} is {quoted(value)}: expected UTF-8 text without NUL"
            ) from None
    return fields


def _read_settings(kind: Any, data: bytes, binary: bool) -> Any:
    return codec.convert(codec.tidy(codec.decode(data, Any, binary)) if data else {}, kind)


def read_patch(data: bytes, binary: bool) -> Any:
    """As it was sent, since `null` clears a field."""
    return codec.decode(data, dict[str, Any], binary) if data else {}
