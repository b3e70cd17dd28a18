"""All that is watched on this worker."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from live import metrics
from live.auth.callers import ADMIN, ANYONE, HOST, Caller
from live.auth.gate import Gate
from live.errors import Refusal, Unavailable
from live.push.channels import Channel, Worker
from live.push.peers import Peer
from live.push.subjects import Subject
from live.push.views import Key, View
from live.ranking import fields
from live.service.backend import Backend
from live.service.current.access import Access
from live.service.current.revision import Revision
from live.wire import MAX_VIEWS, Scope

_POLLS_PER_SECOND = 1000


class Hub:
    def __init__(self, backend: Backend, gate: Gate) -> None:
        self.backend = backend
        self._worker = Worker(backend, gate.budgets)
        self._gate = gate
        self._peers: set[Peer] = set()
        self._by_address: dict[str, dict[Peer, None]] = {}
        self._busiest = ""
        """The last address that was seen to hold more than half of the sockets there is room for."""
        self._channels: dict[int, Channel] = {}
        backend.tasks.spawn(self._keep_time())
        backend.tasks.spawn(self._check_tokens())

    def make_room(self, address: str) -> bool:
        """Whether one more peer fits. An address that holds most of the sockets gives one up to another."""
        most = self.backend.settings.max_sockets
        if len(self._peers) < most:
            return True
        hoard = self._by_address.get(self._busiest, {})
        if address == self._busiest or len(hoard) <= max(1, most // 2):
            return False
        metrics.DROPS.labels("full").inc()
        newest, _ = hoard.popitem()
        newest.abort()
        return True

    @contextmanager
    def connected(self, peer: Peer) -> Iterator[None]:
        self._peers.add(peer)
        neighbours = self._by_address.setdefault(peer.address, {})
        neighbours[peer] = None
        if len(neighbours) > self.backend.settings.max_sockets // 2:
            self._busiest = peer.address
        metrics.SOCKETS.inc()
        try:
            yield
        finally:
            metrics.SOCKETS.dec()
            self._peers.remove(peer)
            neighbours.pop(peer, None)
            if not self._by_address.get(peer.address, True):
                del self._by_address[peer.address]
            for view in list(peer.views.values()):
                view.leave(peer)

    async def subscribe(
        self,
        peer: Peer,
        board: str,
        kind: type[View],
        subject: Subject,
        scope: Scope,
        ref: object,
        diffs: bool = True,
    ) -> None:
        """Returns once the peer is in line for its first snapshot."""

        async def join(revision: Revision) -> None:
            access = Access(peer.caller, revision)
            access.ranking(scope)
            self._gate.budgets.charge_rows(peer.caller, peer.address, subject.rows)
            channel = self._channels.get(revision.board.id)
            if channel is None:  # The cache may still hold a deleted board of this name.
                await revision.confirm()
                channel = self._channels.get(revision.board.id)
            key = Key(kind, subject, scope if access.level >= HOST else replace(scope, audience="public"))
            view = channel.views.get(key) if channel else None
            if len(peer.views) >= MAX_VIEWS and not (view and view.number in peer.views):
                raise Refusal("too_large", f"A socket can hold at most {MAX_VIEWS} views")
            if channel is None:
                channel = self._channels[revision.board.id] = Channel(self._worker, revision, self._forget)
            channel.join(peer, key, ref, diffs)

        await self.backend.catalog.use(fields.board_name(board), join, trust_cache=True)

    def become(self, peer: Peer, caller: Caller) -> None:
        """A new credential ends the views that it does not allow."""
        peer.caller = caller
        for view in list(peer.views.values()):
            view.readmit(peer)

    def _forget(self, channel: Channel) -> None:
        metrics.PUSHES.inc(channel.pushes)
        del self._channels[channel.revision.board.id]

    async def _keep_time(self) -> None:
        while True:
            await asyncio.sleep(0.1)
            now, views, shards, pushes = self.backend.clock.now(), 0, 0, 0
            for channel in self._channels.values():
                if channel.until <= now:
                    channel.turn(now)
                views, shards = views + len(channel.views), shards + len(channel.revision.shards)
                pushes, channel.pushes = pushes + channel.pushes, 0
            metrics.VIEWS.set(views)
            metrics.PUSHES.inc(pushes)
            self._worker.poll_interval = max(0.5, shards / _POLLS_PER_SECOND)

    async def _check_tokens(self) -> None:
        while True:
            await asyncio.sleep(0.4)
            holders = [peer for peer in self._peers if ANYONE < peer.caller.level < ADMIN and peer.views]
            if holders:
                with suppress(Unavailable):
                    await self._gate.refresh()
            for checked, peer in enumerate(holders, 1):
                try:
                    self._gate.check(peer.caller)
                except Refusal as error:
                    for view in list(peer.views.values()):
                        view.end([peer], error)
                if not checked % 1000:
                    await asyncio.sleep(0)
