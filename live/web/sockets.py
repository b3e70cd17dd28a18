"""One WebSocket, from its handshake to its close."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from starlette.types import Receive, Scope, Send

from live import codec, metrics
from live.auth.budgets import MAX_WRITES_IN_FLIGHT, SMALL_BODY
from live.auth.callers import ANONYMOUS, PLAYER, SUBMITTER
from live.auth.gate import Gate
from live.batching import resolve
from live.errors import Invalid, Refusal, Unavailable, quoted
from live.limiters import Hold
from live.push.hub import Hub
from live.push.peers import JSON, JSON_FRAME, Peer
from live.ranking import fields
from live.service.current.access import Call, answer_with
from live.service.scores.planning import Options
from live.service.scores.submitting import Lone, read_array, receipt, send_array, submit_alone
from live.web import messages
from live.web.headers import Headers, client_of
from live.web.outbox import Outbox
from live.web.transport import DIRECT
from live.wire import MAX_FRAME, MAX_UNTRUSTED, Outcome, Receipt

logger = logging.getLogger(__name__)

_MSGPACK = "live.v1.msgpack"
_TOO_LARGE, _STOPPING, _FULL = 1009, 1012, 1013


async def serve(hub: Hub, gate: Gate, scope: Scope, receive: Receive, send: Send) -> None:
    await receive()
    binary = _MSGPACK in scope.get("subprotocols", ())
    with suppress(OSError):  # How ASGI tells of a client that has gone.
        await send({"type": "websocket.accept", "subprotocol": _MSGPACK if binary else None})
        headers = Headers(scope["headers"], client_of(scope), hub.backend.settings.proxy_hops)
        if not hub.make_room(headers.address):
            metrics.DROPS.labels("full").inc()
            await send({"type": "websocket.close", "code": _FULL})
            return
        if direct := scope.get("extensions", {}).get(DIRECT):
            wire = direct.connection.wire
            peer = Peer(
                ANONYMOUS, headers.address, JSON_FRAME + binary, wire.write, direct.unread, wire.abort
            )
            direct.attach(peer)
            code = await _Session(hub, gate, peer, headers, binary).run(receive, direct.queue.qsize)
        else:
            outbox = Outbox(ANONYMOUS, headers.address, JSON + binary, partial(_send_plainly, send, binary))
            session = asyncio.create_task(_Session(hub, gate, outbox.peer, headers, binary).run(receive))
            session.add_done_callback(lambda _: outbox.finish())
            try:
                await outbox.run()
                code = session.result() if session.done() else _FULL
            finally:
                session.cancel()
        if code == _TOO_LARGE or (code == _STOPPING and direct):
            with suppress(RuntimeError):  # The server may have closed it already.
                await send({"type": "websocket.close", "code": code})


async def _send_plainly(send: Send, binary: bool, data: bytes) -> None:
    with suppress(RuntimeError):  # The server has closed the socket.
        await send({"type": "websocket.send", **({"bytes": data} if binary else {"text": data.decode()})})


class _Session:
    __slots__ = ("_address", "_binary", "_credential", "_gate", "_hub", "_last_kind", "_peer", "_writes")

    def __init__(self, hub: Hub, gate: Gate, peer: Peer, headers: Headers, binary: bool) -> None:
        self._hub = hub
        self._gate = gate
        self._peer = peer
        self._address = headers.address
        self._credential = headers.credential
        self._binary = binary
        self._writes = _Writes()
        self._last_kind: object = None

    async def run(self, receive: Receive, has_backlog: Callable[[], int] = lambda: True) -> int:
        """Returns the code that the socket has closed with, or should."""
        with self._hub.connected(self._peer):
            while (event := await receive())["type"] == "websocket.receive":
                text = event.get("text")
                data = event["bytes"] if text is None else text.encode()
                if len(data) > MAX_UNTRUSTED and not (len(data) <= MAX_FRAME and await self._is_trusted()):
                    event = {"code": _TOO_LARGE}
                    break
                await self._handle(data, self._binary and text is None)
                del text, data, event  # An idle socket should not keep its last message.
                if has_backlog():  # Then `receive` would return at once, and nothing else would get to run.
                    await self._gate.budgets.backlogs.wait()
            await self._writes.finish()
            return int(event.get("code", 0))

    async def _is_trusted(self) -> bool:
        with suppress(Refusal):
            await self._take_credential()
        return self._peer.caller.level >= SUBMITTER

    async def _take_credential(self) -> None:
        """The handshake's, which counts from the first message that is not `auth`."""
        if self._credential:
            self._peer.caller, self._credential = await self._gate.caller(self._credential), None

    async def _handle(self, data: bytes, binary: bool) -> None:
        peer, ref = self._peer, None
        try:
            if len(data) > SMALL_BODY:
                await self._hub.backend.take_turn()
                ref = codec.decode(data, messages.Reference, binary).ref
                self._gate.budgets.charge_decoding(peer.caller, self._address, len(data))
            envelope: messages.Envelope = codec.decode(data, messages.Envelope, binary)
            ref = envelope.ref
            if self._credential and envelope.op != "auth":
                await self._take_credential()
            self._gate.charge(peer.caller, self._address)
            if envelope.op in ("submit", "subscribe") and not self._gate.confirm_at_once(peer.caller):
                await self._gate.confirm(peer.caller)
            if envelope.op == "submit":
                await self._submit(envelope, binary)
            else:
                await self._carry_out(messages.read(data, binary), ref)
        except Refusal as refusal:
            peer.refuse(ref, refusal)

    async def _carry_out(self, request: messages.Request, ref: object) -> None:
        peer = self._peer
        if isinstance(request, messages.Subscribe):
            await self._hub.subscribe(peer, request.board, *request.what(), ref, request.diffs)
        elif isinstance(request, messages.Auth):
            caller, self._credential = await self._gate.caller(request.token.encode()), None
            peer.answer(ref, "ok", role=caller.role)
            self._hub.become(peer, caller)
        elif isinstance(request, messages.Unsubscribe):
            if view := peer.views.get(request.view):
                view.leave(peer)
            peer.answer(ref, "ok")
        else:
            peer.answer(ref, "ok")

    async def _submit(self, envelope: messages.Envelope, binary: bool) -> None:
        """The next message is read as soon as this one is in line for Redis."""
        self._peer.caller.require(PLAYER)
        if not envelope.scores:
            raise Invalid("scores is missing: expected an array of submissions")
        for field, value in ("results", envelope.results), ("log", envelope.log):
            if not (fields.unset(value) or type(value) is bool):
                raise Invalid(f"{field} is {quoted(value)}: expected true or false")
        call = Call(self._hub.backend, self._gate, self._peer.caller, self._address)
        board = None if fields.unset(envelope.board) else fields.board_name(envelope.board)
        hold = await self._gate.budgets.hold_body(call.caller, self._address, board, len(envelope.scores))
        options = Options(bool(envelope.results), bool(envelope.log))
        try:
            data = bytes(envelope.scores)
            if b"sequence" in data:  # If this overtook an earlier submission, that would be a duplicate.
                await self._writes.finish()
            scores = read_array(data, binary)
        except BaseException:
            hold.release()
            raise
        reply = _Acknowledgement(self._peer, envelope.ref, hold, self._writes)
        try:
            # One that must wait for its board or a roster goes as an array, or the next could overtake it.
            revision = call.backend.catalog.cached(board) if board else None
            is_lone = bool(
                revision and len(scores) == 1 and not revision.board.inherits_for(scores[0].player)
            )
            last = self._last_kind
            self._last_kind = is_lone and (options, call.caller)
            if last and last != self._last_kind and self._writes.count > 1:
                await asyncio.sleep(0)  # The list that the last submission has joined must leave first.
            if board and is_lone:
                call.caller.require(PLAYER, board)
                tell = partial(reply.tell, scores, options)
                submit_alone(Lone(call, board, scores[0], reply, tell), options)
            else:
                wait = await send_array(call, board, scores, options)
                call.backend.tasks.spawn(answer_with(reply, wait()))
        except Exception as error:
            reply.fail(error)
        if self._writes.count > MAX_WRITES_IN_FLIGHT:
            await self._writes.finish(most=MAX_WRITES_IN_FLIGHT)


class _Writes:
    """Counts a socket's submissions that have yet to be answered."""

    __slots__ = ("_fewer", "count")

    def __init__(self) -> None:
        self.count = 0
        self._fewer: asyncio.Future[None] | None = None

    def count_down(self) -> None:
        self.count -= 1
        if self._fewer:
            resolve(self._fewer, None)

    async def finish(self, most: int = 0) -> None:
        while self.count > most:
            self._fewer = asyncio.Future()
            await self._fewer
        self._fewer = None


class _Acknowledgement:
    __slots__ = ("_hold", "_peer", "_ref", "_writes")

    def __init__(self, peer: Peer, ref: object, hold: Hold, writes: _Writes) -> None:
        self._peer = peer
        self._ref = ref
        self._hold = hold
        self._writes = writes
        writes.count += 1

    def tell(self, scores: Sequence[Any], options: Options, told: Outcome | Refusal | None) -> None:
        self.answer(receipt(scores, {0: told} if told else {}, options.detailed))

    def answer(self, result: Receipt | Refusal) -> None:
        self._hold.release()
        self._writes.count_down()
        if isinstance(result, Refusal):
            self._peer.refuse(self._ref, result)
        else:
            details = {} if result.results is None else {"results": result.results}
            self._peer.answer(self._ref, "ok", accepted=result.accepted, rejected=result.rejected, **details)

    def fail(self, error: Exception) -> None:
        if not isinstance(error, Refusal):
            logger.error("a submission failed", exc_info=error)
            error = Unavailable("The submission failed: send it again")
        self.answer(error)
