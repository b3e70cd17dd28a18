"""One WebSocket, from its handshake to its close."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from starlette.types import Receive, Scope, Send

from live import codec, metrics
from live.auth.budgets import MAX_WRITES_IN_FLIGHT, SMALL_BODY
from live.auth.callers import ANONYMOUS, PLAYER, SUBMITTER
from live.auth.gate import Gate
from live.auth.limiters import Hold
from live.batching import Tasks
from live.errors import Invalid, Refusal, quoted
from live.push.hub import Hub
from live.push.peers import JSON, JSON_FRAME, Peer
from live.ranking import fields
from live.service.access import Call
from live.service.scores.batch import Batch
from live.service.scores.submitting import read_array
from live.web import messages
from live.web.headers import Headers
from live.web.outbox import Outbox
from live.web.transport import DIRECT
from live.wire import MAX_FRAME, MAX_UNTRUSTED

_MSGPACK = "live.v1.msgpack"
_TOO_LARGE, _STOPPING, _FULL = 1009, 1012, 1013


async def serve(hub: Hub, gate: Gate, scope: Scope, receive: Receive, send: Send) -> None:
    await receive()
    binary = _MSGPACK in scope.get("subprotocols", ())
    with suppress(OSError):  # How ASGI tells of a client that has gone.
        await send({"type": "websocket.accept", "subprotocol": _MSGPACK if binary else None})
        headers = Headers(scope, hub.backend.settings.proxy_hops)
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
    __slots__ = ("_address", "_binary", "_credential", "_gate", "_hub", "_peer", "_writes")

    def __init__(self, hub: Hub, gate: Gate, peer: Peer, headers: Headers, binary: bool) -> None:
        self._hub = hub
        self._gate = gate
        self._peer = peer
        self._address = headers.address
        self._credential = headers.credential
        self._binary = binary
        self._writes: Tasks | None = None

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
            if self._writes:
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
            if envelope.op in ("submit", "subscribe") and peer.caller is not ANONYMOUS:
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
        try:
            data = bytes(envelope.scores)
            if self._writes and b"sequence" in data:
                # If this overtook an earlier submission, that one would count as a duplicate.
                await self._writes.finish()
            scores = read_array(data, binary)
            batch = Batch(call, board, scores, bool(envelope.results), bool(envelope.log))
            await batch.send()
        except BaseException:
            hold.release()
            raise
        if self._writes is None:
            self._writes = Tasks()
        self._writes.spawn(self._acknowledge(batch, envelope.ref, hold))
        await self._writes.finish(most=MAX_WRITES_IN_FLIGHT)

    async def _acknowledge(self, batch: Batch, ref: object, hold: Hold) -> None:
        try:
            with hold:
                receipt = await batch.receipt()
        except Refusal as refusal:
            self._peer.refuse(ref, refusal)
        else:
            details = {} if receipt.results is None else {"results": receipt.results}
            self._peer.answer(ref, "ok", accepted=receipt.accepted, rejected=receipt.rejected, **details)
