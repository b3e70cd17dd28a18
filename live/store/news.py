"""One message of a shard's feed."""

from typing import Any, NamedTuple

from live.ranking.effects import Announced, Changed, Named
from live.ranking.encoding import read_effects, unpack
from live.store.reader import position


class News(NamedTuple):
    """The effects of one flush that views depend on, between two positions of the feed."""

    start: int
    end: int
    revision: int
    tables: Any
    renamed: Any
    renamed_in_public: Any
    reveals: Any

    @classmethod
    def read(cls, message: bytes) -> "News":
        term, start, end, revision, effects = unpack(message)
        news = cls(position(term, start), position(term, end), revision, [], [], [], [])
        for effect in read_effects(effects):
            if isinstance(effect, Changed):
                news.tables.append((effect.table.encode(), effect.players, effect.olds, effect.news))
            elif isinstance(effect, Named):
                (news.renamed_in_public if effect.public else news.renamed).extend(
                    zip(effect.players, effect.news)
                )
            elif isinstance(effect, Announced):
                news.reveals.append((effect.period.encode(), effect.group.encode(), effect.step))
        return news
