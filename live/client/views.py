"""Follows a view over a socket: applies its diffs, and subscribes again whenever the socket is lost."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Mapping
from datetime import datetime
from typing import Any

import aiohttp
from msgspec import Struct, structs

from live.client.codec import decode, encode
from live.client.credentials import player_of
from live.client.errors import LiveError
from live.client.transport import NETWORK_ERRORS, Transport, pause
from live.wire import Entry

_KEPT_UNLESS_SENT = ("first", "ranks", "zones", "stale", "total", "estimated", "rank_range", "percentile")
_MOST_RENEWALS = 3
"""In a row. A token can be revoked between being fetched and being used, so one is too few."""


class View(Struct, frozen=True):
    """A view at one moment. Later changes make a new one."""

    period: str
    total: int
    entries: list[Entry]
    first: int = 1
    """The place of the first entry."""
    ends_at: datetime | None = None
    frozen: bool = False
    connected: bool = True
    """False while the client is reconnecting; the entries are then the last it knew."""
    percentile: float | None = None
    """Set where the view is one player's row with an estimated rank."""
    stale: bool = False
    """True while the server cannot bring the view up to date; the entries are then the last it knew."""


class _Message(Struct):
    type: str
    period: str = ""
    first: int | None = None
    ranks: list[int] | None = None
    zones: list[str] | None = None
    stale: bool | None = None
    total: int | None = None
    ends_at: datetime | None = None
    frozen: bool = False
    estimated: bool | None = None
    rank_range: tuple[int, int] | None = None
    percentile: float | None = None
    rows: list[Entry] = []
    remove: list[str] = []
    put: list[Entry] = []
    code: str = ""
    message: str = ""
    retry_after: float | None = None


class _Follower:
    """The newest state of one view. A reader slower than the server skips states and never falls behind."""

    def __init__(self) -> None:
        self.changed = asyncio.Event()
        self.connected = False
        self._state = _Message("")

    def receive(self, message: _Message) -> None:
        if message.type == "snapshot":
            self._state = message
        elif message.type == "diff":
            state = self._state
            gone = {*message.remove, *(row.player for row in message.put)}
            state.rows = [row for row in state.rows if row.player not in gone]
            for row in message.put:
                state.rows.insert(row.index or 0, row)
            for field in _KEPT_UNLESS_SENT:
                if (value := getattr(message, field)) is not None:
                    setattr(state, field, value)
        else:
            return
        self.connected = True
        self.changed.set()

    def lose(self) -> None:
        if self.connected:
            self.connected = False
            self.changed.set()

    def view(self) -> View:
        state, first = self._state, self._state.first or 1
        estimate = {"estimated": True, "rank_range": state.rank_range} if state.estimated else {}
        entries = [
            structs.replace(
                row,
                rank=state.ranks[i] if state.ranks else first + i,
                zone=state.zones[i] if state.zones else None,
                index=None,
                **estimate,
            )
            for i, row in enumerate(state.rows)
        ]
        return View(
            state.period,
            state.total or 0,
            entries,
            first,
            state.ends_at,
            state.frozen,
            self.connected,
            percentile=state.percentile if state.estimated else None,
            stale=bool(state.stale),
        )


async def watch(transport: Transport, subscription: Mapping[str, object]) -> AsyncGenerator[View, None]:
    follower = _Follower()
    task = asyncio.create_task(_follow(transport, subscription, follower))
    task.add_done_callback(lambda _: follower.changed.set())
    try:
        while not task.done():
            await follower.changed.wait()
            follower.changed.clear()
            if not task.done():
                yield follower.view()
        task.result()
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


async def _follow(transport: Transport, subscription: Mapping[str, object], follower: _Follower) -> None:
    """Gives up only on a refusal that will stand, or on a server that has never answered."""
    loop = asyncio.get_running_loop()
    deadline = loop.time() + transport.retry_for
    failures, refused = 0, set[str]()

    def receive(message: _Message) -> None:
        nonlocal failures, deadline
        if message.type == "snapshot":
            failures, deadline = 0, float("inf")
            refused.clear()
        follower.receive(message)

    while not transport.closed:
        token = ""
        try:
            token = await transport.credentials.current()
            await _listen(transport, token, subscription, receive)
        except LiveError as error:
            if transport.closed:
                return
            may_renew = token not in refused and len(refused) < _MOST_RENEWALS
            if may_renew and transport.credentials.renews_after(error, token):
                refused.add(token)
                continue
            wait = pause(failures, error.retry_after)
            if error.retry_after is None or loop.time() + wait > deadline:
                raise
            follower.lose()
            failures += 1
            await asyncio.sleep(wait)


async def _listen(
    transport: Transport, token: str, subscription: Mapping[str, object], receive: Callable[[_Message], None]
) -> None:
    """Pass on one socket's messages until it fails."""
    requests: list[dict[str, Any]] = [{"op": "auth", "token": token}] if token else []
    subscribe = {"op": "subscribe"} | {k: v for k, v in subscription.items() if v is not None}
    if subscribe["view"] == "around":
        subscribe.setdefault("player", player_of(token))
    requests.append(subscribe)
    try:
        url = transport.locate("/v1/ws")
        async with (
            transport.credentials.as_this_player(),
            transport.session.ws_connect(url, heartbeat=transport.timeout / 2) as socket,
        ):
            for request in requests:
                await socket.send_frame(encode(request), aiohttp.WSMsgType.TEXT)
            async for frame in socket:
                if frame.type is not aiohttp.WSMsgType.TEXT:
                    break
                message = decode(frame.data, _Message)
                if message.type == "error":
                    raise LiveError(message.code, message.message, message.retry_after)
                receive(message)
            raise aiohttp.ServerDisconnectedError(f"the socket closed with code {socket.close_code}")
    except NETWORK_ERRORS as error:
        raise transport.unreachable(error) from error
