"""The one byte string that orders everything, in Redis, in SQL and here.

    member = score · subscores · time · player [ · NUL [ · 0x01 · newest ] [ · meta ] ]

Each number is 7 bytes, big-endian, offset by 2^55 and negated where higher is better, so the best
member is the smallest. `newest` is for the write script alone (see `fold.lua`). In a group's table
a member has `group · NUL` in front. A result is a member without its group and player.

A derived board has hidden columns, before or after the score, and `0x02 · parts` in place of meta.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from msgspec import json

from live import codec
from live.ranking.scores import from_units
from live.ranking.times import EPOCH, MICROSECOND
from live.wire import Entry, Number

WIDTH = 7
OFFSET = 2**55
LAST = b"\xfe"
"""Sorts after every member."""
MISSING = 2**53
"""Stands for a subscore that was left out. It is worse than any that can be given."""
HIDDEN = (0, 0)
"""A column that only decides the order."""
COUNTBACK_COLUMNS = 8

Row = tuple[bytes, bytes]
"""A member and its player's name, which is empty if they have none."""

_from_bytes = int.from_bytes
_BREAKDOWN = b"\2"
_decode_breakdown = json.Decoder(tuple[dict[str, int], list[str]]).decode


def pack(values: Iterable[int]) -> bytes:
    return b"".join((value + OFFSET).to_bytes(WIDTH) for value in values)


def breakdown(parts: Mapping[str, int], dropped: Sequence[str]) -> bytes:
    """What a derived board's result has for meta: the units from each source, and those that do not count."""
    return _BREAKDOWN + json.encode((parts, dropped))


class Layout:
    """How to read the members of one board."""

    def __init__(self, columns: Sequence[Sequence[int]]) -> None:
        self.columns = tuple(columns)
        """The sign and the decimals of the score and of each subscore."""
        self.counts_first = not columns[0][0]
        """Whether the number of parts comes before the score, so that scores are not in order."""
        self.sign, self.decimals = columns[self.counts_first]
        self.score = slice(WIDTH * self.counts_first, WIDTH * (self.counts_first + 1))
        self._has_subscores = sum(bool(sign) for sign, _ in columns) > 1
        self.result = WIDTH * len(columns)
        """Members that agree in this many bytes are tied."""
        self.head = self.result + WIDTH

    def player(self, member: bytes) -> bytes:
        return member[self.head :].partition(b"\0")[0]

    def key(self, member: bytes) -> bytes:
        """The part of a member that decides its place."""
        return member[: self.head] + self.player(member)

    def stored(self, member: bytes) -> bytes:
        """The result in a member."""
        return member[: self.head] + member[len(self.key(member)) :]

    def member(self, player: bytes, result: bytes) -> bytes:
        return result and result[: self.head] + player + result[self.head :]

    def build(self, values: Iterable[int], at: int, meta: bytes = b"") -> bytes:
        """A result."""
        return pack((*values, at)) + (meta and b"\0" + meta)

    def values(self, member: bytes) -> list[int]:
        """The columns of a member or a result, signed as they are stored."""
        return [_from_bytes(member[at : at + WIDTH]) - OFFSET for at in range(0, self.result, WIDTH)]

    def time(self, member: bytes) -> int:
        return _from_bytes(member[self.result : self.head]) - OFFSET

    def numbers(self, values: Iterable[int]) -> list[Number | None]:
        """Stored columns as users see them."""
        return [
            None if value == MISSING else from_units(value * sign, decimals)
            for value, (sign, decimals) in zip(values, self.columns)
            if sign
        ]

    def units(self, member: bytes) -> int:
        return (_from_bytes(member[self.score]) - OFFSET) * self.sign

    def meta(self, member: bytes) -> bytes:
        tail = member[self.head :].partition(b"\0")[2]
        return tail[1 + WIDTH :] if tail.startswith(b"\1") else tail

    def entry(self, member: bytes, name: bytes = b"", rank: int | None = None) -> Entry:
        player, _, tail = member[self.head :].partition(b"\0")
        units = (_from_bytes(member[self.score]) - OFFSET) * self.sign
        entry = Entry(
            player.decode(),
            from_units(units, self.decimals) if self.decimals else units,
            EPOCH + MICROSECOND * (_from_bytes(member[self.result : self.head]) - OFFSET),
            rank,
            name.decode() if name else None,
            self.numbers(self.values(member))[1:] if self._has_subscores else None,
        )
        if tail and (meta := self.meta(member)):
            if meta.startswith(_BREAKDOWN):
                parts, dropped = _decode_breakdown(meta[1:])
                entry.parts = {source: from_units(part, self.decimals) for source, part in parts.items()}
                entry.dropped = dropped
            else:
                entry.meta = codec.from_json(meta)
        return entry

    def ranked(self, rows: Iterable[Row], first: int, first_rank: int | None) -> list[Entry]:
        """Entries for rows at consecutive places. Ties are shared if `first_rank` is given."""
        if first_rank is None:
            return [self.entry(member, name, place) for place, (member, name) in enumerate(rows, first)]
        rows = list(rows)
        ranks = self.shared_ranks((member for member, _ in rows), first, first_rank)
        return [self.entry(member, name, rank) for (member, name), rank in zip(rows, ranks)]

    def shared_ranks(self, members: Iterable[bytes], first: int, first_rank: int) -> Iterator[int]:
        """The ranks of members at consecutive places from `first`, where equal results share one."""
        rank, above = first_rank, None
        for place, member in enumerate(members, first):
            if above is not None and not member.startswith(above):
                rank = place
            above = member[: self.result]
            yield rank


layout_of = lru_cache(1024)(Layout)
