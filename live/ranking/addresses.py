"""Which of a board's rankings is meant, and how Redis and the record each spell that.

A frozen board has a public copy of every ranking. In Redis its ladders have `~` in front of their
names, and in the record it is stored under the negative of the board's id.
"""

from collections.abc import Iterable
from typing import NamedTuple
from zlib import crc32


class Address(NamedTuple):
    """One ranking of a board. `public` picks the copy that spectators see during a freeze."""

    period: str
    group: str = ""
    public: bool = False

    @property
    def ladder(self) -> str:
        """All the groups of a period share one ladder, so their number costs nothing."""
        return ladder_name(self.period, bool(self.group), self.public)

    @property
    def prefix(self) -> bytes:
        """What stands in front of this ranking's rungs in its ladder."""
        return self.group.encode() + b"\0" if self.group else b""

    @classmethod
    def parse(cls, ladder: str, prefix: bytes = b"") -> "Address":
        return cls(ladder.strip("~+"), prefix[:-1].decode(), ladder.startswith("~"))


def ladder_name(period: str, grouped: bool, public: bool) -> str:
    return ("~" if public else "") + period + ("+" if grouped else "")


def is_grouped(ladder: str) -> bool:
    return ladder.endswith("+")


def stored_id(board: int, public: bool) -> int:
    """The id under which the record holds a board, or its public copy."""
    return -board if public else board


def is_public(stored: int) -> bool:
    return stored < 0


route = crc32
"""The checksum of a player's id that picks their shard."""


def shard_of(player: bytes, shards: int) -> int:
    return route(player) % shards


def by_shard(players: Iterable[str | bytes], shards: int) -> dict[int, list[int]]:
    """For each shard that has any of these players, their indexes."""
    found: dict[int, list[int]] = {}
    for index, player in enumerate(players):
        shard = route(player.encode() if isinstance(player, str) else player) % shards
        found.setdefault(shard, []).append(index)
    return found
