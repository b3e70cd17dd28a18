"""The one byte string that orders everything, in Redis, in SQL and here.

    rung = score · subscores · time · player [ · NUL [ · 0x01 · newest ] [ · meta ] [ · 0x03 ] ]

Each number is 7 bytes, big-endian, offset by 2^55 and negated where higher is better, so the best
rung is the smallest. `newest` is for the write script alone (see `fold.lua`), and 0x03 says that there
is a replay. In a group's ladder a rung has `group · NUL` in front. A result is a rung without its group
and player.

A derived board has hidden columns, before or after the score, and `0x02 · parts` in place of meta.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise, repeat

from msgspec import Struct, json

from live import codec
from live.ranking import tiebreaks
from live.ranking.scores import from_units
from live.ranking.times import EPOCH, MICROSECOND
from live.wire import MAX_UNITS, AheadBy, Entry, Number, Rules, Subscore

WIDTH = 7
OFFSET = 2**55
LAST = b"\xfe"
"""Sorts after every rung."""
MISSING = 2**53
"""Stands for a subscore that was left out. It is worse than any that can be given."""
HIDDEN = (0, 0)
"""A column that only decides the order."""
CEILING = 3 * 10**16
"""Where a derived total or part stops, in units. It is past the exact range, and a rung can hold it."""
REPLAY = b"\3"
"""Ends a result that has one. A fold takes it for part of the meta."""

Columns = tuple[tuple[int, int], ...]
"""The sign and the decimals of each."""
Row = tuple[bytes, bytes]
"""A rung and its player's name, which is empty if they have none."""

_from_bytes = int.from_bytes
_BREAKDOWN = b"\2"


class _Breakdown(Struct, array_like=True):
    parts: dict[str, int]
    dropped: list[str]
    missed: list[str] | None = None


_decode_breakdown = json.Decoder(_Breakdown).decode


def pack(values: Iterable[int]) -> bytes:
    return b"".join((value + OFFSET).to_bytes(WIDTH) for value in values)


def breakdown(parts: Mapping[str, int], dropped: Sequence[str], missed: Sequence[str] = ()) -> bytes:
    """What a derived board's result has for meta: the units from each source, and those that do not count."""
    return _BREAKDOWN + json.encode((parts, dropped, missed) if missed else (parts, dropped))


def capped(units: int) -> int:
    return max(-CEILING, min(units, CEILING))


class Layout:
    """How to read the rungs of one board."""

    def __init__(self, columns: Sequence[Sequence[int]], last_resort: str = "") -> None:
        """With a `last_resort`, which is a value of `ties`, entries say why they are ahead of an equal."""
        self._last_resort = last_resort
        self.columns = tuple(columns)
        """The sign and the decimals of the score and of each subscore."""
        self.counts_first = not columns[0][0]
        """Whether the number of parts comes before the score, so that scores are not in order."""
        self.sign, self.decimals = columns[self.counts_first]
        self.score = slice(WIDTH * self.counts_first, WIDTH * (self.counts_first + 1))
        self._has_subscores = sum(bool(sign) for sign, _ in columns) > 1
        self.result = WIDTH * len(columns)
        """Rungs that agree in this many bytes are tied."""
        self.head = self.result + WIDTH

    def player(self, rung: bytes) -> bytes:
        return rung[self.head :].partition(b"\0")[0]

    def key(self, rung: bytes) -> bytes:
        """The part of a rung that decides its place."""
        return rung[: self.head] + self.player(rung)

    def stored(self, rung: bytes) -> bytes:
        """The result in a rung."""
        return rung[: self.head] + rung[len(self.key(rung)) :]

    def rung(self, player: bytes, result: bytes) -> bytes:
        return result and result[: self.head] + player + result[self.head :]

    def build(self, values: Iterable[int], at: int, meta: bytes = b"") -> bytes:
        """A result."""
        return pack((*values, at)) + (meta and b"\0" + meta)

    def values(self, rung: bytes) -> list[int]:
        """The columns of a rung or a result, signed as they are stored."""
        return [_from_bytes(rung[at : at + WIDTH]) - OFFSET for at in range(0, self.result, WIDTH)]

    def time(self, rung: bytes) -> int:
        return _from_bytes(rung[self.result : self.head]) - OFFSET

    def numbers(self, values: Iterable[int]) -> list[Number | None]:
        """Stored columns as users see them."""
        return [
            None if value == MISSING else from_units(value * sign, decimals)
            for value, (sign, decimals) in zip(values, self.columns)
            if sign
        ]

    def units(self, rung: bytes) -> int:
        return (_from_bytes(rung[self.score]) - OFFSET) * self.sign

    def _shown_tail(self, rung: bytes) -> bytes:
        tail = rung[self.head :].partition(b"\0")[2]
        return tail[1 + WIDTH :] if tail.startswith(b"\1") else tail

    def meta(self, rung: bytes) -> bytes:
        return self._shown_tail(rung).removesuffix(REPLAY)

    def has_replay(self, rung: bytes) -> bool:
        return self._shown_tail(rung).endswith(REPLAY)

    def marked(self, result: bytes, has_replay: bool) -> bytes:
        """The same result, saying whether it has a replay."""
        if not result or has_replay == self.has_replay(result):
            return result
        if has_replay:
            return result.ljust(self.head + 1, b"\0") + REPLAY
        return result[: self.head] if len(result) == self.head + 2 else result[:-1]

    def signed_as(self, other: "Layout", values: Sequence[int]) -> Sequence[int]:
        """Columns of this layout, for one in which some may have the other order."""
        if other.columns == self.columns:
            return values
        return [
            value if value == MISSING else value * own * theirs
            for value, (own, _), (theirs, _) in zip(values, self.columns, other.columns)
        ]

    def result_as(self, other: "Layout", result: bytes) -> bytes:
        """The same for a result."""
        if not result or other.columns == self.columns:
            return result
        return pack(self.signed_as(other, self.values(result))) + result[self.result :]

    def rescaled(self, result: bytes, factor: int) -> bytes:
        """A result once its board has more decimals. `factor` is a power of ten, negated for a new order.

        A score stays within the exact range, unless it is a derived total, which can say that it has left it.
        """
        if not result:
            return result
        start, tail = self.head + 1, result[self.head :]
        units = _from_bytes(result[self.score]) - OFFSET
        is_total = result.startswith(_BREAKDOWN, start)
        most = CEILING if is_total or abs(units) > MAX_UNITS else MAX_UNITS
        if is_total:
            parts, *rest = json.decode(result[start + 1 :])
            tail = b"\0" + breakdown(
                {name: capped(part * abs(factor)) for name, part in parts.items()}, *rest
            )
        score = pack([max(-most, min(units * factor, most))])
        return result[: self.score.start] + score + result[self.score.stop : self.head] + tail

    def entry(self, rung: bytes, name: bytes = b"", rank: int | None = None) -> Entry:
        player, _, tail = rung[self.head :].partition(b"\0")
        units = (_from_bytes(rung[self.score]) - OFFSET) * self.sign
        entry = Entry(
            player.decode(),
            from_units(units, self.decimals) if self.decimals else units,
            EPOCH + MICROSECOND * (_from_bytes(rung[self.result : self.head]) - OFFSET),
            rank,
            name.decode() if name else None,
            self.numbers(self.values(rung))[1:] if self._has_subscores else None,
        )
        if abs(units) > MAX_UNITS:
            entry.overflow = True
        if tail and (meta := self._shown_tail(rung)):
            if meta.endswith(REPLAY):
                entry.replay, meta = True, meta[:-1]
            if meta.startswith(_BREAKDOWN):
                told = _decode_breakdown(meta[1:])
                entry.parts = {source: from_units(part, self.decimals) for source, part in told.parts.items()}
                entry.dropped, entry.missed = told.dropped, told.missed
            elif meta:
                entry.meta = codec.from_json(meta)
        return entry

    def entries(self, rows: Sequence[Row], ranks: Iterable[int | None] = repeat(None)) -> list[Entry]:
        """For rows that are shown together, best first."""
        entries = [self.entry(rung, name, rank) for (rung, name), rank in zip(rows, ranks)]
        for entry, reason in zip(entries, self.reasons(rows)):
            entry.ahead_by = reason
        return entries

    def reasons(self, rows: Sequence[Row]) -> list[AheadBy | None]:
        """For each row but the last, why it is ahead of the next, unless its score is better."""
        return (
            [self._ahead_by(one[0], other[0]) for one, other in pairwise(rows)] if self._last_resort else []
        )

    def _ahead_by(self, one: bytes, other: bytes) -> AheadBy | None:
        if one[self.score] < other[self.score]:
            return None
        if one[: self.score.start] != other[: self.score.start]:
            return "parts"
        starts = range(self.score.stop, self.result, WIDTH)
        ours, theirs = ([_from_bytes(rung[at : at + WIDTH]) for at in starts] for rung in (one, other))
        if ours != theirs:
            return tiebreaks.deciding(ours, theirs)
        return "earliest" if self._last_resort == "earliest" and self.time(one) != self.time(other) else None

    def ranked(self, rows: Sequence[Row], first: int, first_rank: int | None) -> list[Entry]:
        """Entries for rows at consecutive places."""
        ranks = self.ranks(rows, first, first_rank)
        return [self.entry(rung, name, rank) for (rung, name), rank in zip(rows, ranks)]

    def ranks(self, rows: Sequence[Row], first: int, first_rank: int | None) -> Sequence[int]:
        """The ranks of rows at consecutive places from `first`. Ties are shared if `first_rank` is given."""
        if first_rank is None:
            return range(first, first + len(rows))
        ranks, rank, above = [], first_rank, None
        for place, (rung, _) in enumerate(rows, first):
            if above is not None and not rung.startswith(above):
                rank = place
            above = rung[: self.result]
            ranks.append(rank)
        return ranks


layout_of = lru_cache(1024)(Layout)


def columns_of(rules: Rules) -> Columns:
    """The score's and the subscores'."""
    shown: tuple[Rules | Subscore, ...] = (rules, *rules.subscores)
    return tuple((-1 if column.order == "desc" else 1, column.decimals) for column in shown)
