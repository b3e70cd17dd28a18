"""One route: from a request to the arguments of an operation, and from its result to an answer.

An operation's signature is its contract. It takes an Access (if it is about one board) or a Call, and
then any of `query`, `body`, `call` and the path's parameters. One that takes `asking` serves a list of
requests, and one that takes `reply` answers by itself, or returns the `Rest` of its work. The same
annotations make /openapi.json.
"""

import re
from collections.abc import Awaitable, Callable
from decimal import Decimal
from functools import partial, reduce
from operator import or_
from typing import Any, get_args, get_type_hints
from urllib.parse import unquote_to_bytes

from msgspec.structs import replace
from starlette.types import Receive

from live import codec, metrics
from live.auth.budgets import SMALL_BODY, is_large_read
from live.auth.callers import SUBMITTER
from live.errors import Invalid, Refusal, quoted
from live.limiters import NOTHING
from live.ranking.fields import board_name, identifier
from live.service.current.access import Access, Asking, Rest
from live.service.current.revision import Revision
from live.web import bodies, costs, repeats
from live.web.exchange import Exchange

Reader = Callable[[bytes, bool], Any]

_MOST_PARAMETERS = 100


class Endpoint:
    def __init__(
        self,
        route: str,
        needs: int,
        operation: Callable[..., Any],
        *,
        reader: Reader | None = None,
        body: Any = None,
        largest_body: int = 0,
        shared: bool = False,
        trusts_cache: bool = False,
        long: bool = False,
        media: tuple[str, ...] = (),
        for_family: Callable[..., Awaitable[Any]] | None = None,
    ) -> None:
        """`body` is the documented type, if the operation takes a looser one. With `shared`, requests
        that ask the same together get one encoded answer. `trusts_cache` is as for `Catalog.use`.
        `media` is for answers that are not data. `largest_body` replaces the limit of the caller's role.
        `for_family` is the operation for a board's name that ends in `*`. A `long` route may take
        seconds on a healthy server, and is timed apart from the others."""
        self.family = for_family and Endpoint(route, needs, for_family, reader=reader)
        self._is_for_family = False
        if self.family:
            self.family._is_for_family = True
        self.route = route
        self.time = partial(metrics.time_long_request if long else metrics.time_request, route)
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
        self.query, self.body, self.returns = (
            hints.get("query"),
            body or hints.get("body"),
            _result_type(hints),
        )
        self._on_board = next(iter(hints.values())) is Access
        self._reader = reader or partial(_read_settings, hints.get("body"))
        self._largest_body = largest_body
        self._shared = shared
        self._trusts_cache = trusts_cache
        self.takes_file = self.body is bytes
        """Its operation must bound the work of reading the file."""
        # A long poll would keep the turn of a large read for as long as it waits.
        self._cost = None if media or long else costs.of(route, self.query)
        types = get_type_hints(self.query) if self.query else {}
        self._decimals = [name for name, kind in types.items() if Decimal in (kind, *get_args(kind))]
        self._signs_in = route == "POST /v1/guests"
        self._is_scoped = self._on_board and "cohort_of" in types
        self._takes_call = self._on_board and "call" in hints
        self._takes_list, self._replies = "asking" in hints, "reply" in hints

    def take(self, exchange: Exchange) -> None:
        """Raises a Refusal, or sees to it that the exchange is answered."""
        call, board = exchange.call, exchange.path.get("board")
        is_prefix = board and board[-1] == "*"
        if is_prefix and self.family:
            return self.family.take(exchange)
        call.caller.require(self.needs, board)
        if is_prefix and not self._is_for_family:
            board_name(board)
        if self._signs_in:
            call.gate.budgets.charge_sign_in(call.caller, call.address)
        fields = _parse_query(exchange.query_string) if exchange.query_string else {}
        if has_key := self.method != "GET" and bool(fields.pop(repeats.PARAMETER, None)):
            call.caller.require(SUBMITTER)  # Each answer that is kept takes room in Redis.
        exchange.query, data = self._read_query(fields), b""
        if self.body:
            if not isinstance(exchange.data, bytes):
                call.backend.tasks.spawn(self._receive(exchange, exchange.data, has_key))
                return
            data = exchange.data
            call.gate.budgets.charge_decoding(call.caller, call.address, len(data))
            exchange.body = self._reader(data, exchange.sends_binary)
        if rest := self._once(exchange, data) if has_key else self._start(exchange):
            call.backend.tasks.spawn(rest)

    def _once(self, exchange: Exchange, data: bytes) -> Rest:
        return repeats.once(exchange, repeats.digest(exchange, self.route, data), self._start)

    def _read_query(self, fields: dict[str, str]) -> Any:
        if fields and self.method != "GET":  # A misspelt parameter could widen what is changed.
            for name in fields.keys() - getattr(self.query, "__struct_encode_fields__", ()):
                raise Invalid(f"The query has {quoted(name)}: this route has no such parameter")
        if not self.query:
            return None
        query = codec.convert(fields, self.query, strict=False)
        if "null" in fields.values():  # msgspec would take that for a value that was left out.
            for name in fields:
                if getattr(query, name, "") is None:
                    raise Invalid(f"{name} is 'null': expected a value, or leave it out")
        for name in self._decimals:  # A signalling NaN cannot even be hashed or compared.
            if name in fields and not getattr(query, name).is_finite():
                raise Invalid(f"{name} is {quoted(fields[name])}: expected a number")
        return query

    async def _receive(self, exchange: Exchange, receive: Receive, has_key: bool) -> None:
        call = exchange.call
        try:
            data, exchange.hold = await bodies.read(
                call, exchange.path.get("board"), exchange.length, receive, self._largest_body
            )
            if len(data) > SMALL_BODY:
                await call.backend.take_turn()
                if not self.takes_file:
                    await bodies.check_size(data, exchange.sends_binary, call.backend.take_turn)
            exchange.body = self._reader(data, exchange.sends_binary)
            once = self._once(exchange, data) if has_key else None
            del data
            # An array goes on in this task, so it is planned before the next one is decoded.
            if rest := once or self._start(exchange):
                await rest
        except Exception as error:
            exchange.fail(error)

    def _start(self, exchange: Exchange) -> Rest | None:
        """Reads that come together are served together, if they and their callers are alike."""
        call, query = exchange.call, exchange.query
        if self._replies:
            rest: Rest | None = self.operation(call, reply=exchange, **self._arguments(exchange))
            return rest
        if self._takes_list or self._shared:
            board = exchange.path["board"]
            if self._takes_list and query.player is not None:
                exchange.body, query = identifier(query.player).encode(), replace(query, player="")
            key = self._serve, board, call.caller.rights_on(board), query
            (call.backend.lists if self._takes_list else call.backend.shared_reads).add(key, exchange)
            return None
        return self._serve(None, [exchange])

    def _arguments(self, exchange: Exchange) -> dict[str, Any]:
        arguments: dict[str, Any] = {**exchange.path}
        if self.query:
            arguments["query"] = exchange.query
        if self.body:
            arguments["body"] = exchange.body
        if self._takes_call:
            arguments["call"] = exchange.call
        if self._on_board:
            del arguments["board"]
        return arguments

    async def _serve(self, _: object, exchanges: list[Exchange]) -> None:
        try:
            if self._on_board:
                catalog, board = exchanges[0].call.backend.catalog, exchanges[0].path["board"]
                await catalog.use(board, partial(self._attempt, exchanges), self._trusts_cache)
            else:
                await self._attempt(exchanges, None)
        except Exception as error:
            for exchange in exchanges:
                exchange.fail(error)

    async def _attempt(self, exchanges: list[Exchange], revision: Revision | None) -> None:
        first, call, hold = exchanges[0], exchanges[0].call, NOTHING
        subject = Access(call.caller, revision) if revision else call
        if self._cost:
            rows = self._cost.rows(first.query, first.body)
            shards = len(revision.shards) if revision and self._cost.asks_each_shard else 1
            is_large = is_large_read(rows, shards)
            if is_large and self._takes_list and len(exchanges) > 1:  # Each has to wait for its own turn.
                for exchange in exchanges:
                    call.backend.tasks.spawn(self._serve(None, [exchange]))
                return
            if not (exchanges := _charged(exchanges, rows * shards)):
                return
            if is_large:
                call, board = exchanges[0].call, first.path.get("board", "")
                hold = await call.gate.budgets.hold_read(call.caller, call.address, board, rows, shards)
        try:
            arguments = self._arguments(first)
            if self._is_scoped and first.query.cohort_of:
                assert isinstance(subject, Access)
                arguments["query"] = await subject.seated(first.query)
            if self._takes_list:
                arguments["asking"] = [Asking(each.call.caller, each.body) for each in exchanges]
            self._answer(exchanges, await self.operation(subject, **arguments))
        finally:
            hold.release()

    def _answer(self, exchanges: list[Exchange], result: Any) -> None:
        if self._takes_list:
            for exchange, own in zip(exchanges, result):
                exchange.answer(own)
        elif self.media:
            exchanges[0].send(result)
        else:
            encoded: dict[bool, bytes] = {}
            for exchange in exchanges:
                if (binary := exchange.accepts_binary) not in encoded:
                    encoded[binary] = codec.encode(result, binary)
                exchange.send(encoded[binary])


def _charged(exchanges: list[Exchange], rows: int) -> list[Exchange]:
    """Those whose callers can afford to read so many rows. The others are refused."""
    for exchange in exchanges:
        call = exchange.call
        try:
            call.gate.budgets.charge_rows(call.caller, call.address, rows)
        except Refusal as refusal:
            exchange.fail(refusal)
    return [exchange for exchange in exchanges if exchange.respond]


def _result_type(hints: dict[str, Any]) -> Any:
    """Of one request."""
    if "reply" in hints:
        return get_args(hints["reply"])[0]
    if "asking" not in hints:
        return hints["return"]
    (each,) = get_args(hints["return"])
    return reduce(or_, [kind for kind in get_args(each) or [each] if kind is not Refusal])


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


def read_file(data: bytes, binary: bool) -> bytes:
    return data


def read_patch(data: bytes, binary: bool) -> Any:
    """As it was sent, since `null` clears a field."""
    return codec.decode(data, dict[str, Any], binary) if data else {}
