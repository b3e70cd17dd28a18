"""A board's events as Server-Sent Events."""

import asyncio
from collections.abc import Iterable
from typing import NamedTuple

from starlette.types import Receive, Send
from starlette.types import Scope as Request

from live import metrics
from live.auth.callers import Caller
from live.errors import Unavailable
from live.push.hub import Hub
from live.push.peers import SERVER_SENT
from live.push.story import TOP_TEN, Story
from live.service.current.access import Call
from live.web.http import ENDLESS
from live.web.outbox import Outbox
from live.wire import Scope

_HEARTBEAT = 15
_HEADERS = [(b"content-type", b"text/event-stream"), (b"x-accel-buffering", b"no")]


class EventStream(NamedTuple):
    caller: Caller
    address: str
    board: str
    scope: Scope

    async def serve(self, hub: Hub, request: Request, receive: Receive, send: Send) -> None:
        """Raises a Refusal only before it has sent anything."""
        if not hub.make_room(self.address):
            metrics.DROPS.labels("full").inc()
            raise Unavailable("The server has too many sockets")
        outbox = Outbox(
            self.caller,
            self.address,
            SERVER_SENT,
            lambda data: send({"type": "http.response.body", "body": data, "more_body": True}),
        )
        peer = outbox.peer
        peer.on_end = outbox.finish

        with hub.connected(peer):
            await hub.subscribe(peer, self.board, Story, TOP_TEN, self.scope, None)
            request[ENDLESS] = True
            await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
            jobs = asyncio.create_task(outbox.run()), asyncio.create_task(until_disconnected(receive))
            try:
                while not await _any_ends(jobs, within=_HEARTBEAT):
                    peer.write(b":\n\n")
            finally:
                for job in jobs:
                    job.cancel()
        await send({"type": "http.response.body"})


async def until_disconnected(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def _any_ends(jobs: Iterable[asyncio.Task[None]], within: float) -> bool:
    done, _ = await asyncio.wait(jobs, timeout=within, return_when=asyncio.FIRST_COMPLETED)
    return bool(done)


async def events(call: Call, board: str, query: Scope) -> EventStream:
    """The board's public story: its state, then each new leader, entry to the top 10, freeze and reveal."""
    return EventStream(
        call.caller,
        call.address,
        board,
        Scope(window=query.window, period=query.period, group=query.group, audience="public"),
    )
