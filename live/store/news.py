"""One message of a shard's feed."""

from typing import Any, NamedTuple

from live.store.connection import unpack
from live.store.reader import position


class News(NamedTuple):
    """One message. `write.lua` makes its parts."""

    start: int
    end: int
    revision: int
    tables: Any
    renamed: Any
    renamed_in_public: Any
    reveals: Any

    @classmethod
    def read(cls, message: bytes) -> "News":
        term, start, end, revision, parts = unpack(message)
        return cls(position(term, start), position(term, end), revision, *parts)
