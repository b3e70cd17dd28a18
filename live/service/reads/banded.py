"""Reads a ranking with `exact_top`: its leaders as any ranking, and its tail by estimates."""

from collections.abc import Sequence
from typing import Any

from live.errors import Invalid, Unavailable
from live.ranking.addresses import Address
from live.ranking.bands import Estimate, Spread
from live.ranking.members import LAST, pack
from live.ranking.pages import Near, Slice, combine
from live.ranking.periods import Period
from live.service.backend import Backend
from live.service.catalog import CachedBoard
from live.service.reads.rankings import Found, Ranking
from live.service.reads.tails import Tail


class EstimatedFound(Found):
    estimate: Estimate


def open_ranking(backend: Backend, known: CachedBoard, period: Period, address: Address) -> Ranking:
    """Groups and archived periods are exact on any board."""
    is_banded = known.board.generation.exact_top and not address.group and not known.board.is_archived(period)
    return (BandedRanking if is_banded else Ranking)(backend, known, period, address)


class BandedRanking(Ranking):
    """Each shard answers from its leaders, and says where they end and how many entries it has in all."""

    def __init__(self, backend: Backend, known: CachedBoard, period: Period, address: Address) -> None:
        super().__init__(backend, known, period, address)
        self.exact_top = known.board.generation.exact_top or 0
        self._cut = LAST
        """What was read is exact ahead of this."""
        self._totals: dict[int, int] = {}

    def _opened(self, shard: int, answer: Any) -> Any:
        answer, cut, self._totals[shard] = answer
        self._cut = min(self._cut, cut or LAST)
        return answer

    async def tail(self, fresh: bool = False) -> Tail:
        tails = self._backend.tails
        return await (tails.fresh if fresh else tails.recent)(self._tables)

    async def _spread(self) -> Spread:
        spread = (await self.tail()).spread or (await self.tail(fresh=True)).spread
        if not spread:
            raise Unavailable("The board's score bands are being counted")
        return spread

    async def leader_at(self, place: int) -> bytes:
        """The member at this place, counted from 0, if the leaders reach that far."""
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
            await self._parts(Near("place", 0, 0, 0))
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

    async def place(
        self, members: Sequence[bytes], leading: Sequence[bool]
    ) -> tuple[int, list[Estimate | int]]:
        """The total, and each member's rank or estimate. Only for those `leading` is every shard asked."""
        keys = [self.board.rank_key(member) for member, leads in zip(members, leading) if leads]
        counted = dict(zip(keys, (await super().counts(keys))[1])) if keys else {}
        total = sum(self._totals.values()) if keys else (await self.tail()).total
        places: list[Estimate | int] = []
        for member in members:
            key = self.board.rank_key(member)
            if key in counted and key <= self._cut:
                rank = sum(counted[key]) + 1
                places.append(rank if rank <= self.exact_top else Estimate(rank, rank, rank))
            else:
                places.append(estimate := (await self._spread()).estimate(member, self.board.shared))
                total = max(total, estimate.high)
        return total, places

    async def find(self, players: Sequence[bytes]) -> tuple[int, list[Found]]:
        answers = await self._find_each(self._by_shard(players), False)
        rows = sorted(row for _, _, found in answers for row in found)
        # Those who are tied with the last leader may share an exact rank.
        total, places = await self.place(
            [row.member for row in rows], [self.board.rank_key(row.member) < self._cut for row in rows]
        )
        return total, [_placed(row, place) for row, place in zip(rows, places)]

    async def around(self, player: bytes, radius: int) -> Slice:
        _, found = await self.find([player])
        key, size = found[0].member if found else b"", 2 * radius + 1
        if not found or isinstance(found[0], EstimatedFound):
            return await self._alone(found[0] if found else None)
        parts, positions = await self._parts(Near("key", key, radius, radius + 1, True))
        place, total = sum(part.anchor for part in parts), min(self.exact_top, sum(self._totals.values()))
        if place >= self.exact_top:  # They share the rank of someone in the top, or have just left it.
            return await self._alone(found[0])
        if place + radius >= total:  # The rows slide inward at the end of the exact top.
            parts, positions = await self._parts(Near("key", key, size, size))
        return self._exact(
            combine(parts, positions, max(0, min(place - radius, total - size)), size, self._tie), size
        )

    async def _alone(self, found: Found | None) -> Slice:
        total = (await self.tail()).total
        if not found:
            return Slice(total, 1, 1 if self._tie else None, [], ())
        estimate = self.estimate_of(found)
        first_rank = found.rank if self._tie else None
        return Slice(
            max(total, found.rank), found.rank, first_rank, [(found.member, found.name)], (), estimate
        )

    def estimate_of(self, found: Found) -> Estimate | None:
        return found.estimate if isinstance(found, EstimatedFound) else None


def _placed(row: Found, place: Estimate | int) -> Found:
    if isinstance(place, int):
        return row._replace(rank=place)
    found = EstimatedFound(row.member, row.name, place.rank)
    found.estimate = place
    return found
