"""The views of one board on this worker, and the sweep that brings them up to its news."""

import asyncio
import os
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from typing import NamedTuple

from live.auth.budgets import Budgets
from live.batching import give_way
from live.errors import Refusal, Unavailable
from live.push.listener import Listener
from live.push.peers import Peer
from live.push.story import Story
from live.push.views import STALE_AFTER, TICK, Key, View
from live.push.watchers import BURST
from live.ranking.diffs import Churn
from live.ranking.times import NEVER
from live.service.backend import Backend
from live.service.current.revision import Revision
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
    """What takes the views of one ladder from the same positions to the end of the news."""

    churn: Churn | None
    """None if part of the news was missed."""
    reached: tuple[int, ...]


class Channel:
    def __init__(self, worker: Worker, revision: Revision, on_empty: Callable[["Channel"], None]) -> None:
        self.backend = worker.backend
        self.name = revision.board.name
        self.revision = revision
        self.views: dict[Key, View] = {}
        self.until = NEVER
        """The earliest `until` of its views."""
        self.pushes = 0
        self._worker = worker
        self._on_empty = on_empty
        self._peers: Counter[Peer] = Counter()
        self._by_player: dict[bytes, set[View]] = {}
        self._listener = Listener(revision, self._hear, self._wake)
        self._sweeping = self._behind = False
        self._swept: tuple[int, ...] = ()
        self._announced = 0, 0.0
        self._stalling: asyncio.TimerHandle | None = None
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
        if not view.watchers.peers:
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
            if self._stalling:
                self._stalling.cancel()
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
        heard = self._listener.backlog.heard
        if view.watchers.peers and any(at < end for at, end in zip(view.positions, heard)):
            self._wake()

    def _hear(self, shard: int, news: News) -> None:
        """A view of a player who has just changed does not wait for the sweep."""
        by_player = self._by_player
        for changed in news.changes if by_player else ():
            for player in by_player.keys() & changed.players:
                for view in by_player[player]:
                    if view.busy or view.ladder == changed.ladder:
                        view.touch()
        for view in self.views.values() if news.reveals else ():
            if isinstance(view, Story):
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
        backlog, heard = listener.backlog, tuple(listener.backlog.heard)
        steps: dict[tuple[str, tuple[int, ...]], _Step] = {}
        for view in list(self.views.values()):
            ranking = view.ranking
            if view.busy or not ranking or not view.watchers.peers:
                continue
            if (
                ranking.board.revision < listener.revision
                or ranking.board.generation.id != listener.generation.id
            ):
                view.touch()
            elif view.positions and not ranking.archived:
                step = steps.get((view.ladder, view.positions))
                if step is None:
                    step = steps[view.ladder, view.positions] = _Step(
                        backlog.churn(view.ladder, view.positions, heard),
                        tuple(map(max, view.positions, heard)),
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
                await give_way()
        if len(self._swept) == len(heard):  # A read that is under way may still land behind this sweep.
            backlog.forget(self._swept)
        self._swept = heard

    def _expect_word(self) -> None:
        """The views are stale unless this is called again soon after the next poll is due."""
        if self._stalling:
            self._stalling.cancel()
        self._stalling = asyncio.get_running_loop().call_later(
            self._worker.poll_interval + STALE_AFTER, lambda: self.backend.tasks.spawn(self._tell_stale())
        )

    async def _tell_stale(self) -> None:
        stalled = self._stalling
        for told, view in enumerate(list(self.views.values()), 1):
            if self._stalling is stalled:
                view.tell_stale()
            if not told % BURST:
                await give_way()

    async def _follow(self) -> None:
        self._expect_word()
        while True:
            with suppress(Unavailable):
                poll = partial(self._listener.poll, views=len(self.views))
                if not await self.backend.catalog.attempt(self.revision, poll):
                    await self._revise()
                    continue
                self._expect_word()
            await self._announce()
            await asyncio.sleep(TICK if self._listener.reading else self._worker.poll_interval)

    async def _revise(self) -> None:
        revision = self.backend.catalog.cached(self.name)
        if revision and revision.board.id == self.revision.board.id:
            self.revision = revision
            if revision.board.generation != self._listener.generation:
                self._listener.close()
                self._listener, self._swept = Listener(revision, self._hear, self._wake), ()
        for view in self.views.values():
            if not view.ranking or view.ranking.revision is not revision:
                view.touch()
        await asyncio.sleep(0 if revision is self.revision else TICK)

    async def _announce(self) -> None:
        watching, now = len(self._peers), time.monotonic()
        if watching != self._announced[0] or now - self._announced[1] > _VIEWERS_LAPSE / 2:
            with suppress(Unavailable):
                key = self.revision.shards[0].viewers
                await announce(self.backend.store, key, self._worker.name, watching, _VIEWERS_LAPSE)
                self._announced = watching, now
