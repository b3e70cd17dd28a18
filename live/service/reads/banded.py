"""Reads a ranking with `exact_top`: its leaders as any ranking, and its tail by estimates."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any

from live.errors import Invalid, Unavailable
from live.ranking.addresses import Address
from live.ranking.bands import Estimate, Spread
from live.ranking.pages import Near, Slice, combine
from live.ranking.periods import Period
from live.ranking.rungs import LAST, pack
from live.service.current.revision import Revision
from live.service.reads.rankings import Found, Ranking
from live.service.reads.tails import Tail


class EstimatedFound(Found):
    estimate: Estimate


class BandedRanking(Ranking):
    """Each shard answers from its leaders, and says where they end and how many entries it has in all."""

    def __init__(self, revision: Revision, period: Period, address: Address) -> None:
        super().__init__(revision, period, address)
        self.exact_top = revision.board.generation.exact_top or 0
        self._cut = LAST
        """What was read is exact ahead of this."""
        self._totals: dict[int, int] = {}

    def _opened(self, shard: int, answer: Any) -> Any:
        answer, cut, self._totals[shard] = answer
        self._cut = min(self._cut, cut or LAST)
        return answer

    async def tail(self, fresh: bool = False) -> Tail:
        tails = self._backend.tails
        return await (tails.fresh if fresh else tails.recent)(self._ladders)

    async def _spread(self) -> Spread:
        spread = (await self.tail()).spread or (await self.tail(fresh=True)).spread
        if not spread:
            raise Unavailable("The board's score bands are being counted")
        return spread

    async def leader_at(self, place: int) -> bytes:
        """The rung at this place, counted from 0, if the leaders reach that far."""
        rows = (await super().from_place(place, 1)).rows
        return rows[0][0] if rows and rows[0][0] < self._cut else b""

    def _exact(self, found: Slice, size: int) -> Slice:
        total = sum(self._totals.values())
        if self.exact_top < found.first <= total:
            raise Invalid(
                f"The page starts past place {self.exact_top:,}, this board's exact_top: below it only "
                "a player's own rank is known, as an estimate. An export has every place"
            )
        wanted = max(0, min(size, min(self.exact_top, total) - found.first + 1))
        rows = [row for row in found.rows[:wanted] if row[0] < self._cut]
        if len(rows) < wanted:
            raise Unavailable("The top of the board is being refilled")
        return found._replace(total=total, rows=rows)

    async def from_key(self, key: bytes, size: int) -> Slice:
        return self._exact(await super().from_key(key, size), size)

    async def from_place(self, start: int, size: int) -> Slice:
        if start >= self.exact_top:
            await self._shard_pages(Near("place", 0, 0, 0))
            return self._exact(Slice(0, start + 1, None, [], ()), size)
        return self._exact(await super().from_place(start, size), size)

    async def last(self) -> bytes:
        tail = await self.tail()
        return await super().last() if tail.total == tail.leaders else pack([tail.worst])

    async def counts(self, keys: Sequence[bytes]) -> tuple[int, list[Sequence[int]]]:
        """An estimate has no parts by shard."""
        _, counts = await super().counts(keys)
        if any(key > self._cut for key in keys):
            spread = await self._spread()
            counts = [
                [max(sum(own), spread.ahead_of(key))] if key > self._cut else own
                for key, own in zip(keys, counts)
            ]
        return sum(self._totals.values()), counts

    async def across_shards(self, rows: Sequence[Found]) -> tuple[int, list[Found]]:
        """A row in its shard's tail comes with the rank 0. Only for the others is every shard asked."""
        leading = [row for row in rows if row.rank]
        ranks = dict(zip(leading, (await super().across_shards(leading))[1])) if leading else {}
        total = sum(self._totals.values()) if leading else (await self.tail()).total
        placed = []
        for row in rows:
            place = await self._place(row.rung, ranks[row].rank if row.rank else None)
            total = max(total, place if isinstance(place, int) else place.high)
            placed.append(_placed(row, place))
        return total, placed

    async def _place(self, rung: bytes, among_leaders: int | None) -> Estimate | int:
        if among_leaders is None or self.board.rank_key(rung) > self._cut:
            return (await self._spread()).estimate(rung, self.board.shared)
        return among_leaders if among_leaders <= self.exact_top else Estimate(*[among_leaders] * 3)

    async def prospect(self, rung: bytes) -> tuple[int, Found]:
        _, counted = await Ranking.prospect(self, rung)
        place = await self._place(rung, counted.rank)
        if not isinstance(place, int):  # The new player would also be one more in their band.
            place = place._replace(high=place.high + 1)
        found = _placed(counted, place)
        return max(sum(self._totals.values()), found.rank - 1), found

    async def find(self, players: Sequence[bytes]) -> tuple[int, list[Found]]:
        return await self._find_across_shards(players)

    async def around(self, players: Sequence[bytes], radius: int) -> list[Slice]:
        """Each gets a ranking of their own, since that notes where the leaders ended in what it has read."""
        fresh = partial(BandedRanking, self.revision, self.period, self.address)
        return await asyncio.gather(*(fresh()._around(player, radius) for player in players))

    async def _around(self, player: bytes, radius: int) -> Slice:
        _, found = await self.find([player])
        key, size = found[0].rung if found else b"", 2 * radius + 1
        if not found or isinstance(found[0], EstimatedFound):
            return await self._alone(found[0] if found else None)
        pages, positions = await self._shard_pages(Near("key", key, radius, radius + 1, True))
        place, total = sum(page.anchor for page in pages), min(self.exact_top, sum(self._totals.values()))
        if place >= self.exact_top:  # They share the rank of someone in the top, or have just left it.
            return await self._alone(found[0])
        if place + radius >= total:  # The rows slide inward at the end of the exact top.
            pages, positions = await self._shard_pages(Near("key", key, size, size))
        return self._exact(
            combine(pages, positions, max(0, min(place - radius, total - size)), size, self._tie), size
        )

    async def _alone(self, found: Found | None) -> Slice:
        total = (await self.tail()).total
        if not found:
            return Slice(total, 1, 1 if self._tie else None, [], ())
        estimate = self.estimate_of(found)
        first_rank = found.rank if self._tie else None
        return Slice(max(total, found.rank), found.rank, first_rank, [(found.rung, found.name)], (), estimate)

    def estimate_of(self, found: Found) -> Estimate | None:
        return found.estimate if isinstance(found, EstimatedFound) else None


def _placed(row: Found, place: Estimate | int) -> Found:
    if isinstance(place, int):
        return row._replace(rank=place)
    found = EstimatedFound(row.rung, row.name, place.rank)
    found.estimate = place
    return found
