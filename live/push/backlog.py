"""What has been heard of a board's news, which pub/sub may drop from at any point."""

from collections import deque

from live.ranking.addresses import Address
from live.ranking.diffs import Churn
from live.store.news import News


class Backlog:
    """For each shard, every message from `floor` to `heard`. An older view must be read again."""

    def __init__(self, shards: int) -> None:
        self.floor = [0] * shards
        self.heard = [0] * shards
        self._messages: list[deque[News]] = [deque() for _ in range(shards)]

    def add(self, shard: int, news: News) -> None:
        self._messages[shard].append(news)
        self.heard[shard] = news.end

    def skip_to(self, shard: int, at: int) -> None:
        self._messages[shard].clear()
        self.floor[shard] = self.heard[shard] = at

    def forget(self, positions: tuple[int, ...]) -> None:
        for shard, (messages, at) in enumerate(zip(self._messages, positions)):
            while messages and messages[0].end <= at:
                self.floor[shard] = messages.popleft().end

    def churn(self, ladder: str, since: tuple[int, ...], until: tuple[int, ...]) -> Churn | None:
        """What happened to a ladder between two positions, unless some of it was missed."""
        public = Address.parse(ladder).public
        removed: list[bytes] = []
        added: list[bytes] = []
        renamed: set[bytes] = set()
        for messages, floor, start, end in zip(self._messages, self.floor, since, until):
            if start < floor:
                return None
            for news in reversed(messages):
                if news.end <= start:
                    break
                if news.end <= end:
                    for changed in news.changes:
                        if changed.ladder == ladder:
                            removed += changed.olds
                            added += changed.news
                    renamed.update(*(named.players for named in news.renames if named.public == public))
        return Churn(removed, added, renamed)
