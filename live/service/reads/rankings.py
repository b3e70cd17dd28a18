"""Reads one ranking exactly, whether it lies on one shard, on many, or in the archive."""

from collections import Counter
from collections.abc import Awaitable, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple, TypeVar

from live.batching import collect
from live.errors import Unavailable
from live.ranking.addresses import Address, by_shard, shard_of
from live.ranking.bands import Estimate
from live.ranking.members import LAST
from live.ranking.pages import Count, Find, Groups, Names, Near, Part, Question, Slice, combine
from live.ranking.periods import Period
from live.record import archive
from live.service.backend import Backend
from live.service.catalog import CachedBoard
from live.store.reader import Answer
from live.wire import Entry, Outcome, Previous, Prospect

_SLACK = 64
"""Rows that are cheaper to read than to skip by probing."""
_COUNTS_AT_ONCE = 2000
"""Over all shards. Other requests are served between two such rounds."""


class Found(NamedTuple):
    member: bytes
    name: bytes
    rank: int


R = TypeVar("R", bound=Entry | Outcome | Previous | Prospect)


def estimated(ranked: R, estimate: Estimate | None) -> R:
    if estimate:
        ranked.estimated, ranked.rank_range = True, (estimate.low, estimate.high)
    return ranked


class Ranking:
    __slots__ = (
        "_backend",
        "_tables",
        "_tie",
        "address",
        "archived",
        "board",
        "exact_top",
        "known",
        "period",
        "prefix",
        "shards",
    )

    def __init__(self, backend: Backend, known: CachedBoard, period: Period, address: Address) -> None:
        self._backend = backend
        self.known = known
        self.board = board = known.board
        self.period = period
        self.address = address
        self.prefix = address.prefix
        self.archived = board.is_archived(period)
        self._tables = known.tables(address.table)
        self.shards = 1 if self.archived else len(self._tables)
        self.exact_top = 0
        """Unless 0, ranks below this are estimates."""
        self._tie = board.layout.result if board.shared else 0

    def _ask(self, shard: int, question: Question) -> Awaitable[Answer]:
        if self.archived:
            return self._ask_archive(question)
        return self._backend.reader.ask(self._tables[shard], self.prefix, question)

    def _opened(self, shard: int, answer: Any) -> Any:
        """A banded ranking's answers come with more."""
        return answer

    def estimate_of(self, found: Found) -> Estimate | None:
        return None

    def entry(self, found: Found) -> Entry:
        return estimated(self.board.layout.entry(*found), self.estimate_of(found))

    async def _ask_archive(self, question: Question) -> Answer:
        """Names come from Redis, as they do for any period. That also checks the board's revision."""
        answer = await self._backend.record.read(archive.answer, self.board, self.address, question)
        if isinstance(question, Near):
            part = Part(*answer)
            answer = part._replace(names=await self.names([*map(self.board.layout.player, part.members)]))
        elif isinstance(question, Find):
            total, members, _, aheads = answer
            answer = total, members, await self.names(question.players), aheads
        return await self._backend.reader.position(self.board, self.known.shards[0]), answer

    async def names(self, players: Sequence[bytes]) -> list[bytes]:
        routes, ask = by_shard(players, len(self._tables)), self._backend.reader.ask
        answers = await collect(
            ask(self._tables[shard], b"", Names(tuple(players[i] for i in own)))
            for shard, own in routes.items()
        )
        found = {i: name for own, (_, names) in zip(routes.values(), answers) for i, name in zip(own, names)}
        return [found[index] for index in range(len(players))]

    async def _ask_each(self, questions: Sequence[Question]) -> tuple[tuple[int, ...], list[Any]]:
        answers = await collect(self._ask(shard, question) for shard, question in enumerate(questions))
        return tuple(position for position, _ in answers), [
            self._opened(shard, answer) for shard, (_, answer) in enumerate(answers)
        ]

    async def _parts(self, near: Near) -> tuple[list[Part], tuple[int, ...]]:
        positions, answers = await self._ask_each([near] * self.shards)
        return [Part(*answer) for answer in answers], positions

    async def counts(self, keys: Sequence[bytes]) -> tuple[int, list[Sequence[int]]]:
        """The total, and for each key how many members sort before it on each shard."""
        counts: list[Sequence[int]] = []
        size = max(1, _COUNTS_AT_ONCE // self.shards)
        for start in range(0, len(keys) or 1, size):
            _, answers = await self._ask_each([Count(tuple(keys[start : start + size]))] * self.shards)
            counts += zip(*(own for _, own in answers))
        return sum(total for total, _ in answers), counts

    async def from_key(self, key: bytes, size: int) -> Slice:
        parts, positions = await self._parts(Near("key", key, 0, size))
        return combine(parts, positions, sum(part.anchor for part in parts), size, self._tie)

    async def last(self) -> bytes:
        parts, _ = await self._parts(Near("key", LAST, 1, 0))
        return max((member for part in parts for member in part.members), default=b"")

    async def from_place(self, start: int, size: int) -> Slice:
        """Places count from 0."""
        if self.shards == 1:
            return combine(*await self._parts(Near("place", start, 0, size)), start, size, self._tie)
        if not start:
            return await Ranking.from_key(self, b"", size)
        for margin in 8, 64, 512, 4096:  # Writes move the key between finding it and reading from it.
            key, place = await self._key_near(start)
            before, after = max(0, place - start) + margin, max(0, start - place) + size + margin
            parts, positions = await self._parts(Near("key", key, before, 0 if key == LAST else after))
            place, total = sum(part.anchor for part in parts), sum(part.total for part in parts)
            if place - before <= start and min(start + size, total) <= place + after:
                return combine(parts, positions, start, size, self._tie)
        raise Unavailable("That place is moving too fast to read")

    async def _key_near(self, start: int) -> tuple[bytes, int]:
        """A key and its place, found by interpolation. Every third probe bisects, which bounds the work."""
        if start <= _SLACK:
            return b"", 0
        high = [total for total, _ in (await self._ask_each([Count(())] * self.shards))[1]]
        low, key, place = [0] * self.shards, LAST, sum(high)
        if start >= place:
            return key, start
        for probes in count(1):
            shard = max(range(self.shards), key=lambda shard: high[shard] - low[shard])
            span = high[shard] - low[shard]
            if abs(place - start) <= _SLACK or span <= 0:
                break
            share = (start - sum(low)) / max(1, sum(high) - sum(low)) if probes % 3 else 0.5
            probe = low[shard] + min(max(0, int(share * span)), span - 1)
            members = Part(
                *self._opened(shard, (await self._ask(shard, Near("place", probe, 0, 1)))[1])
            ).members
            key = members[0] if members else LAST
            counts = (await Ranking.counts(self, [key]))[1][0]
            place = sum(counts)
            if place <= start:
                low = [*map(max, low, counts)]
                low[shard] = probe + 1
            else:
                high = [*map(min, high, counts)]
                high[shard] = probe
        return key, place

    async def around(self, player: bytes, radius: int) -> Slice:
        own, size = shard_of(player, self.shards), 2 * radius + 1
        position, answer = await self._ask(own, Near("player", player, radius, radius + 1, True))
        mine = Part(*answer)
        parts, positions, place, total = [mine], (position,), mine.anchor, mine.total
        if self.shards > 1:
            key = mine.members[mine.anchor - mine.start] if mine.members else b""
            near = Near("key", key, radius, radius + 1, True) if key else Near("place", 0, 0, 0)
            others = await collect(self._ask(shard, near) for shard in range(self.shards) if shard != own)
            others.insert(own, (position, answer))
            parts, positions = [Part(*answer) for _, answer in others], tuple(at for at, _ in others)  # type: ignore[assignment]
            place, total = sum(part.anchor for part in parts), sum(part.total for part in parts)
        if not mine.members:
            return Slice(total, 1, 1 if self._tie else None, [], positions)
        return combine(parts, positions, max(0, min(place - radius, total - size)), size, self._tie)

    async def _find_each(
        self, players: Mapping[int, Sequence[bytes]], ranks: bool
    ) -> list[tuple[int, int, list[Found]]]:
        """For each shard given: the position of its feed, its total, and its ranked players."""
        answers = await collect(self._ask(shard, Find(tuple(own), ranks)) for shard, own in players.items())
        return [
            (position, *self._found(shard, answer)) for shard, (position, answer) in zip(players, answers)
        ]

    def _found(self, shard: int, answer: Any) -> tuple[int, list[Found]]:
        total, members, names, aheads = self._opened(shard, answer)
        return total, [
            Found(member, name, ahead + 1) for member, name, ahead in zip(members, names, aheads) if member
        ]

    def _by_shard(self, players: Sequence[bytes]) -> dict[int, list[bytes]]:
        return {shard: [players[i] for i in own] for shard, own in by_shard(players, self.shards).items()}

    async def find(self, players: Sequence[bytes]) -> tuple[int, list[Found]]:
        """The total, and those of the players who are ranked, best first."""
        if self.shards == 1:
            total, found = self._found(0, (await self._ask(0, Find(tuple(players), True)))[1])
            return total, sorted(found)
        asked = self._by_shard(players)
        homed = [
            (shard, row)
            for shard, answer in zip(asked, await self._find_each(asked, True))
            for row in answer[2]
        ]
        total, counts = await self.counts([self.board.rank_key(row.member) for _, row in homed])
        return total, sorted(
            row._replace(rank=row.rank + sum(ahead) - ahead[shard])
            for (shard, row), ahead in zip(homed, counts)
        )

    async def among(self, players: Sequence[bytes]) -> Slice:
        """The players as a ranking of their own."""
        asked = self._by_shard(players)
        answers = await self._find_each({shard: asked.get(shard, ()) for shard in range(self.shards)}, False)
        rows = sorted((member, name) for _, _, found in answers for member, name, _ in found)
        return Slice(len(rows), 1, 1 if self._tie else None, rows, tuple(answer[0] for answer in answers))

    async def groups(self, after: bytes, limit: int) -> list[tuple[bytes, int]]:
        """Call on the ranking of any group."""
        totals: Counter[bytes] = Counter()
        for groups in (await self._ask_each([Groups(after, limit)] * self.shards))[1]:
            totals.update(dict(groups))
        return sorted(totals.items())[:limit]
