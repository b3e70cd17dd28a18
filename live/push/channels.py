"""The views of one board on this worker, and the sweep that brings them up to its feed."""

import asyncio
import os
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from live.auth.budgets import Budgets
from live.errors import Refusal, Unavailable
from live.push.events import Events
from live.push.listener import Listener
from live.push.peers import Peer
from live.push.views import TICK, Key, View
from live.push.watchers import BURST
from live.ranking.diffs import Churn
from live.ranking.times import NEVER
from live.service.backend import Backend
from live.service.catalog import CachedBoard
from live.store.connection import Stale
from live.store.news import News
from live.store.presence import announce

_VIEWERS_LAPSE = 20


class Worker:
    """What all the channels of one worker share."""

    def __init__(self, backend: Backend, budgets: Budgets) -> None:
        self.backend = backend
        self.budgets = budgets
        self.name = os.urandom(6).hex()
        self.view_numbers = count(1)
        self.poll_interval = 0.5


class _Step(NamedTuple):
    """What takes the views of one table from the same positions in the feed to its end."""

    churn: Churn | None
    """None if part of the feed was missed."""
    reached: tuple[int, ...]


class Channel:
    def __init__(self, worker: Worker, known: CachedBoard, on_empty: Callable[["Channel"], None]) -> None:
        self.backend = worker.backend
        self.name = known.board.name
        self.known = known
        self.views: dict[Key, View] = {}
        self.until = NEVER
        """The earliest `until` of its views."""
        self.pushes = 0
        self._worker = worker
        self._on_empty = on_empty
        self._peers: Counter[Peer] = Counter()
        self._by_player: dict[bytes, set[View]] = {}
        self._listener = Listener(self.backend, known, self._hear, self._wake)
        self._sweeping = self._behind = False
        self._swept: tuple[int, ...] = ()
        self._announced = 0, 0.0
        self._following = self.backend.tasks.spawn(self._follow())

    def join(self, peer: Peer, key: Key, ref: object, diffs: bool) -> None:
        view = self.views.get(key)
        if view is None:
            try:
                hold = self._worker.budgets.hold_view(peer.caller, peer.address, self.name, key.subject.rows)
            except Refusal:
                self._close_if_empty()
                raise
            view = self.views[key] = key.kind(self, key, next(self._worker.view_numbers), hold)
            for player in key.players:
                self._by_player.setdefault(player, set()).add(view)
        if view.number not in peer.views:
            peer.views[view.number] = view
            self._peers[peer] += 1
        view.join(peer, ref, diffs)

    def leave(self, view: View, peer: Peer) -> None:
        view.watchers.remove(peer)
        del peer.views[view.number]
        self._peers[peer] -= 1
        if not self._peers[peer]:
            del self._peers[peer]
        if not view.watchers.members:
            del self.views[view.key]
            view.hold.release()
            for player in view.key.players:
                self._by_player[player].remove(view)
                if not self._by_player[player]:
                    del self._by_player[player]
        self._close_if_empty()

    def _close_if_empty(self) -> None:
        if not self.views:
            self._following.cancel()
            self._listener.close()
            self._on_empty(self)
            self.backend.tasks.spawn(self._announce())

    def turn(self, now: int) -> None:
        """Have the views whose period has ended read again."""
        for view in self.views.values():
            if view.until <= now:
                view.until = NEVER
                view.touch()
        self.until = min((view.until for view in self.views.values()), default=NEVER)

    def was_read(self, view: View) -> None:
        self.until = min(self.until, view.until)
        if view.watchers.members and any(
            at < heard for at, heard in zip(view.positions, self._listener.feed.heard)
        ):
            self._wake()

    def _hear(self, shard: int, news: News) -> None:
        """A view of a player who has just changed does not wait for the sweep."""
        by_player = self._by_player
        for changed in news.changes if by_player else ():
            for player in by_player.keys() & changed.players:
                for view in by_player[player]:
                    if view.busy or view.table == changed.table:
                        view.touch()
        for view in self.views.values() if news.reveals else ():
            if isinstance(view, Events):
                for reveal in news.reveals:
                    view.hear_reveal(reveal)
        self._wake()

    def _wake(self) -> None:
        self._behind = True
        if not self._sweeping:
            self._sweeping = True
            self.backend.tasks.spawn(self._keep_sweeping())

    async def _keep_sweeping(self) -> None:
        """Sweeps at once after a quiet spell, and then at most once a tick while news keeps coming."""
        try:
            while self._behind:
                self._behind, began = False, time.monotonic()
                await self._sweep()
                await asyncio.sleep(max(TICK / 10, began + TICK - time.monotonic()))
        finally:
            self._sweeping = False

    async def _sweep(self) -> None:
        listener, work = self._listener, 0
        feed, heard = listener.feed, tuple(listener.feed.heard)
        steps: dict[tuple[str, tuple[int, ...]], _Step] = {}
        for view in list(self.views.values()):
            ranking = view.ranking
            if view.busy or not ranking or not view.watchers.members:
                continue
            if (
                ranking.board.revision < listener.revision
                or ranking.board.generation.id != listener.generation.id
            ):
                view.touch()
            elif view.positions and not ranking.archived:
                step = steps.get((view.table, view.positions))
                if step is None:
                    step = steps[view.table, view.positions] = _Step(
                        feed.churn(view.table, view.positions, heard), tuple(map(max, view.positions, heard))
                    )
                    work += 16
                if step.churn is None:
                    view.touch()
                elif view.positions != step.reached:
                    view.positions = step.reached
                    work += 2 * view.advance(step.churn)
            work += 1
            if work >= BURST:
                work = 0
                await asyncio.sleep(0)
        if len(self._swept) == len(heard):  # A read that is under way may still land behind this sweep.
            feed.forget(self._swept)
        self._swept = heard

    async def _follow(self) -> None:
        while True:
            with suppress(Unavailable):
                try:
                    await self._listener.poll(self.known, len(self.views))
                except Stale:
                    await self._revise()
                    continue
            await self._announce()
            await asyncio.sleep(TICK if self._listener.reading else self._worker.poll_interval)

    async def _revise(self) -> None:
        known = await self.backend.catalog.recover(self.known, time.monotonic() + 1)
        if known and known.board.id == self.known.board.id:
            self.known = known
            if known.board.generation != self._listener.generation:
                self._listener.close()
                self._listener, self._swept = Listener(self.backend, known, self._hear, self._wake), ()
        for view in self.views.values():
            if not view.ranking or view.ranking.known is not known:
                view.touch()
        await asyncio.sleep(0 if known is self.known else TICK)

    async def _announce(self) -> None:
        watching, now = len(self._peers), time.monotonic()
        if watching != self._announced[0] or now - self._announced[1] > _VIEWERS_LAPSE / 2:
            with suppress(Unavailable):
                key = self.known.shards[0].viewers
                await announce(self.backend.store, key, self._worker.name, watching, _VIEWERS_LAPSE)
                self._announced = watching, now
