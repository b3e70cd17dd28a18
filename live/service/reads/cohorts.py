"""Reads a league's cohort: with zones, and with the places that its players were given if it has closed."""

import asyncio
from collections.abc import Collection, Iterable, Sequence

from live.ranking import leagues
from live.ranking.addresses import Address, by_shard
from live.ranking.leagues import Seat
from live.ranking.pages import Slice
from live.ranking.periods import Period
from live.record.by_player import seats
from live.service.current.revision import Revision
from live.service.reads.rankings import Found, Ranking
from live.wire import Entry, League, Zone


class CohortRanking(Ranking):
    __slots__ = ("_seats", "cohort")

    def __init__(self, revision: Revision, period: Period, address: Address) -> None:
        super().__init__(revision, period, address)
        self.cohort = leagues.Zones(self.board, address.group)
        self._seats: dict[bytes, Seat | None] = {}
        """By rung, for those that have been read since the period ended."""

    def standing(self, rung: bytes, counted: int) -> League:
        return self.cohort.standing(rung, counted, self._seats.get(rung))

    def zone(self, rung: bytes, rank: int) -> Zone:
        return self.standing(rung, rank).zone

    def entries(self, found: Slice) -> list[Entry]:
        entries = super().entries(found)
        for entry, (rung, _) in zip(entries, found.rows):
            entry.zone = self.zone(rung, entry.rank or 0)
        return entries

    async def from_key(self, key: bytes, size: int) -> Slice:
        return await self._with_places(await super().from_key(key, size))

    async def from_place(self, start: int, size: int) -> Slice:
        return await self._with_places(await super().from_place(start, size))

    async def around(self, players: Sequence[bytes], radius: int) -> list[Slice]:
        return await asyncio.gather(*map(self._with_places, await super().around(players, radius)))

    async def find(self, players: Sequence[bytes]) -> tuple[int, list[Found]]:
        total, found = await super().find(players)
        ranks = await self._places([row.rung for row in found], [row.rank for row in found])
        return total, [row._replace(rank=rank) for row, rank in zip(found, ranks)]

    async def _with_places(self, found: Slice) -> Slice:
        ranks = await self._places([rung for rung, _ in found.rows], self.ranks(found))
        return found._replace(
            ranks=ranks, first_rank=found.first_rank and next(iter(ranks), found.first_rank)
        )

    async def _places(self, rungs: Sequence[bytes], counted: Sequence[int]) -> Sequence[int]:
        """A cohort cannot close before its period has ended."""
        if self._backend.clock.now() < self.period.end or not leagues.shows_places(self.board, self.address):
            return counted
        players = [self.board.layout.player(rung).decode() for rung in rungs]
        seated = await seats_in(self.revision, self.period, players)
        self._seats.update(zip(rungs, map(seated.get, players)))
        return [self.standing(rung, rank).rank for rung, rank in zip(rungs, counted)]


async def latest_seats(revision: Revision, players: Iterable[str]) -> dict[str, Seat]:
    wanted = [*set(players)]
    routes = {
        shard: [wanted[i] for i in own] for shard, own in by_shard(wanted, len(revision.shards)).items()
    }
    found = await asyncio.gather(
        *(
            revision.backend.documents.facts(revision.shards[shard], "seats", own)
            for shard, own in routes.items()
        )
    )
    return {
        player: Seat.parse(seat.decode())
        for own, theirs in zip(routes.values(), found)
        for player, seat in zip(own, theirs)
        if seat
    }


async def seats_in(revision: Revision, period: Period, players: Collection[str]) -> dict[str, Seat]:
    latest = await latest_seats(revision, players)
    found = {player: seat for player, seat in latest.items() if seat.start == period.start}
    if moved_on := [player for player, seat in latest.items() if seat.start > period.start]:
        found |= await revision.recorded(seats.in_period, revision.board.id, moved_on, period.start)
    return found
