"""Keeps a board's news whole: subscribes, checks each message's place, and polls for a lost last one."""

import asyncio
import time
from collections.abc import Callable
from functools import partial

from live import metrics
from live.push.backlog import Backlog
from live.service.current.revision import Revision
from live.store.news import News
from live.store.reader import TERM_SHIFT

_FLAT_BUDGET, _BUDGET_PER_READ = 20_000, 2_000
"""Changes a second that cost less to hear than it costs to read the views again and again."""


class Listener:
    """Follows the news of one generation of a board, and is replaced when the board is resharded."""

    def __init__(
        self, revision: Revision, on_news: Callable[[int, News], None], on_gap: Callable[[], None]
    ) -> None:
        self.generation = revision.board.generation
        self.backlog = Backlog(len(revision.shards))
        self.reading = False
        """Whether hearing every change would cost more than reading the views again at each tick."""
        self.revision = 0
        """The newest revision of the board that the news has told of."""
        self._backend = revision.backend
        self._shards = revision.shards
        self._on_news = on_news
        self._on_gap = on_gap
        self._subscribed: set[int] = set()
        self._polled = [0] * len(revision.shards)
        self._weighed = time.monotonic(), self._polled

    def close(self) -> None:
        self._subscribed.clear()
        for shard in self._shards:
            self._backend.subscriber.unsubscribe(shard.news_channel)

    async def poll(self, revision: Revision, views: int) -> None:
        backend, heard = self._backend, self.backlog.heard
        for shard, at in enumerate(self._polled):
            if heard[shard] < at:  # What the last poll saw has had time enough to arrive.
                backend.subscriber.distrust(self._shards[shard].news_channel)
                self._skip(shard, at)
        deaf = {shard.index for shard in self._shards} - self._subscribed
        if deaf and not self.reading:
            await asyncio.gather(*map(self._subscribe, deaf))
        self._polled = await backend.reader.positions(revision.ladders())
        for shard, at in enumerate(self._polled):
            if heard[shard] < at and (shard in deaf or at >> TERM_SHIFT != heard[shard] >> TERM_SHIFT):
                self._skip(shard, at)
        self._weigh(views, may_read=not revision.board.frozen_since)

    async def _subscribe(self, shard: int) -> None:
        lost = partial(self._subscribed.discard, shard)
        await self._backend.subscriber.subscribe(
            self._shards[shard].news_channel, partial(self._hear, shard), lost
        )
        self._subscribed.add(shard)

    def _hear(self, shard: int, message: bytes) -> None:
        news = News.read(message)
        if news.start > self.backlog.heard[shard]:
            self._skip(shard, news.start)
        if news.start == self.backlog.heard[shard]:
            self.backlog.add(shard, news)
            self.revision = max(self.revision, news.revision)
        self._on_news(shard, news)

    def _skip(self, shard: int, at: int) -> None:
        if self.backlog.heard[shard] and not self.reading:
            metrics.RESYNCS.inc()
        self.backlog.skip_to(shard, at)
        self.revision = 0
        self._on_gap()

    def _weigh(self, views: int, may_read: bool) -> None:
        """Chooses between hearing and reading, by how fast the news's positions have advanced.

        A frozen board is always heard, since the steps of a reveal come only by the news.
        """
        now, (then, earlier) = time.monotonic(), self._weighed
        if now - then >= 0.4:
            self._weighed = now, self._polled
            work = sum(
                at - was for at, was in zip(self._polled, earlier) if at >> TERM_SHIFT == was >> TERM_SHIFT
            )
            budget = _FLAT_BUDGET + _BUDGET_PER_READ * views * len(self._shards)
            self.reading = may_read and work / (now - then) > (budget / 2 if self.reading else budget)
            if self.reading:
                self.close()
