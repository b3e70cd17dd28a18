"""The one byte string that orders everything, in Redis, in SQL and here.

    member = score · subscores · time · player [ · NUL [ · 0x01 · newest ] [ · meta ] ]

Each number is 7 bytes, big-endian, offset by 2^55 and negated where higher is better, so the best
member is the smallest. `newest` is for the write script alone (see `fold.lua`). In a group's table
a member has `group · NUL` in front.
"""

from collections.abc import Iterable, Sequence

from live import codec
from live.ranking.scores import from_units
from live.ranking.times import EPOCH, MICROSECOND
from live.wire import Entry, Number

WIDTH = 7
OFFSET = 2**55
LAST = b"\xfe"
"""Sorts after every member."""

Row = tuple[bytes, bytes]
"""A member and its player's name, which is empty if they have none."""

_from_bytes = int.from_bytes


def pack(values: Iterable[int]) -> bytes:
    return b"".join((value + OFFSET).to_bytes(WIDTH) for value in values)


def group_prefix(group: str) -> bytes:
    return group.encode() + b"\0" if group else b""


class Layout:
    """How to read the members of one board."""

    def __init__(self, columns: Sequence[tuple[int, int]]) -> None:
        self.columns = tuple(columns)
        """The sign and the decimals of the score and of each subscore."""
        self.sign, self.decimals = columns[0]
        self.result = WIDTH * len(columns)
        """Members that agree in this many bytes are tied."""
        self.head = self.result + WIDTH

    def player(self, member: bytes) -> bytes:
        return member[self.head :].partition(b"\0")[0]

    def key(self, member: bytes) -> bytes:
        """The part of a member that decides its place."""
        return member[: self.head] + self.player(member)

    def stored(self, member: bytes) -> bytes:
        """A member without its player, as the hash of results holds it."""
        return member[: self.head] + member[len(self.key(member)) :]

    def units(self, member: bytes, column: int = 0) -> int:
        return (_from_bytes(member[WIDTH * column : WIDTH * (column + 1)]) - OFFSET) * self.columns[column][0]

    def subscores(self, member: bytes) -> list[Number]:
        return [from_units(self.units(member, i), self.columns[i][1]) for i in range(1, len(self.columns))]

    def meta(self, member: bytes) -> bytes:
        tail = member[self.head :].partition(b"\0")[2]
        return tail[1 + WIDTH :] if tail.startswith(b"\1") else tail

    def entry(self, member: bytes, name: bytes = b"", rank: int | None = None) -> Entry:
        player, _, tail = member[self.head :].partition(b"\0")
        units = (_from_bytes(member[:WIDTH]) - OFFSET) * self.sign
        return Entry(
            player.decode(),
            from_units(units, self.decimals) if self.decimals else units,
            EPOCH + MICROSECOND * (_from_bytes(member[self.result : self.head]) - OFFSET),
            rank,
            name.decode() if name else None,
            self.subscores(member) if self.result > WIDTH else None,
            codec.from_json(meta) if tail and (meta := self.meta(member)) else None,
        )

    def ranked(self, rows: Iterable[Row], first: int, first_rank: int | None) -> list[Entry]:
        """Entries for rows at consecutive places. Ties are shared if `first_rank` is given."""
        if first_rank is None:
            return [self.entry(member, name, place) for place, (member, name) in enumerate(rows, first)]
        entries, rank, above = [], first_rank, None
        for place, (member, name) in enumerate(rows, first):
            if above is not None and not member.startswith(above):
                rank = place
            above = member[: self.result]
            entries.append(self.entry(member, name, rank))
        return entries
