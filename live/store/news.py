"""One message of a shard's news."""

from typing import NamedTuple

from live.ranking.effects import Announced, Changed, Named
from live.ranking.encoding import read_effects, unpack
from live.store.reader import position


class News(NamedTuple):
    """The effects of one flush that views depend on, between two positions of the news."""

    start: int
    end: int
    revision: int
    changes: list[Changed]
    renames: list[Named]
    reveals: list[Announced]

    @classmethod
    def read(cls, message: bytes) -> "News":
        term, start, end, revision, effects = unpack(message)
        news = cls(position(term, start), position(term, end), revision, [], [], [])
        for effect in read_effects(effects):
            if isinstance(effect, Changed):
                news.changes.append(effect)
            elif isinstance(effect, Named):
                news.renames.append(effect)
            elif isinstance(effect, Announced):
                news.reveals.append(effect)
        return news
