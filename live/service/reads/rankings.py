"""Reads one ranking exactly, whether it lies on one shard, on many, or in the archive."""

from collections import Counter
from collections.abc import Awaitable, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple, TypeVar

from live.batching import collect
from live.errors import Unavailable
from live.ranking.addresses import Address, by_shard, shard_of
from live.ranking.bands import Estimate
from live.ranking.pages import Count, Find, Groups, Names, Near, Question, ShardPage, Slice, combine
from live.ranking.periods import Period
from live.ranking.rungs import LAST
from live.record.rankings import archive
from live.service.current.revision import Revision
from live.store.reader import Answer
from live.wire import Entry, Outcome, Previous, Prospect, Zone

_SLACK = 64
"""Rows that are cheaper to read than to skip by probing."""
_COUNTS_AT_ONCE = 2000
"""Over all shards. Other requests are served between two such rounds."""


class Found(NamedTuple):
    rung: bytes
    name: bytes
    rank: int


class _OnShard(NamedTuple):
    """What one shard has of some players."""

    position: int
    """Of its news."""
    found: list[Found]


R = TypeVar("R", bound=Entry | Outcome | Previous | Prospect)


def estimated(ranked: R, estimate: Estimate | None) -> R:
    if estimate:
        ranked.estimated, ranked.rank_range = True, (estimate.low, estimate.high)
    return ranked


class Ranking:
    __slots__ = (
        "_backend",
        "_ladders",
        "_tie",
        "address",
        "archived",
        "board",
        "exact_top",
        "period",
        "prefix",
        "revision",
        "shards",
    )

    def __init__(self, revision: Revision, period: Period, address: Address) -> None:
        self._backend = revision.backend
        self.revision = revision
        self.board = board = revision.board.during_period(period)
        if board.reworking:
            revision.start_over()
        self.period = period
        self.address = address
        self.prefix = address.prefix
        self.archived = board.is_archived(period)
        self._ladders = revision.ladders(address.ladder)
        self.shards = 1 if self.archived else len(self._ladders)
        self.exact_top = 0
        """Unless 0, ranks below this are estimates."""
        self._tie = board.layout.result if board.shared else 0

    def _ask(self, shard: int, question: Question) -> Awaitable[Answer]:
        if self.archived:
            return self._ask_archive(question)
        return self._backend.reader.ask(self._ladders[shard], self.prefix, question)

    def _opened(self, shard: int, answer: Any) -> Any:
        """A banded ranking's answers come with more."""
        return answer

    def estimate_of(self, found: Found) -> Estimate | None:
        return None

    def entry(self, found: Found) -> Entry:
        entry = estimated(self.board.layout.entry(*found), self.estimate_of(found))
        entry.zone = self.zone(found.rung, found.rank)
        return entry

    def ranks(self, found: Slice) -> Sequence[int]:
        return found.ranks or self.board.layout.ranks(found.rows, found.first, found.first_rank)

    def entries(self, found: Slice) -> list[Entry]:
        entries = self.board.layout.entries(found.rows, self.ranks(found))
        if found.estimate:
            estimated(entries[0], found.estimate)
        return entries

    def zone(self, rung: bytes, rank: int) -> Zone | None:
        """Only a cohort has zones."""
        return None

    async def _ask_archive(self, question: Question) -> Answer:
        """Names come from Redis, as they do for any period. That also checks the board's revision."""
        answer = await self._backend.record.read(archive.answer, self.board, self.address, question)
        if isinstance(question, Near):
            page = ShardPage(*answer)
            answer = page._replace(names=await self.names([*map(self.board.layout.player, page.rungs)]))
        elif isinstance(question, Find):
            total, rungs, _, aheads = answer
            answer = total, rungs, await self.names(question.players), aheads
        return await self.revision.confirm(), answer

    async def names(self, players: Sequence[bytes]) -> list[bytes]:
        routes, ask = by_shard(players, len(self._ladders)), self._backend.reader.ask
        answers = await collect(
            ask(self._ladders[shard], b"", Names(tuple(players[i] for i in own)))
            for shard, own in routes.items()
        )
        found = {i: name for own, (_, names) in zip(routes.values(), answers) for i, name in zip(own, names)}
        return [found[index] for index in range(len(players))]

    async def _ask_each(self, questions: Sequence[Question]) -> tuple[tuple[int, ...], list[Any]]:
        answers = await collect(self._ask(shard, question) for shard, question in enumerate(questions))
        return tuple(position for position, _ in answers), [
            self._opened(shard, answer) for shard, (_, answer) in enumerate(answers)
        ]

    async def _shard_pages(self, near: Near) -> tuple[list[ShardPage], tuple[int, ...]]:
        if self.shards == 1:
            position, answer = await self._ask(0, near)
            return [ShardPage(*self._opened(0, answer))], (position,)
        positions, answers = await self._ask_each([near] * self.shards)
        return [ShardPage(*answer) for answer in answers], positions

    async def counts(self, keys: Sequence[bytes]) -> tuple[int, list[Sequence[int]]]:
        """The total, and for each key how many rungs sort before it on each shard."""
        counts: list[Sequence[int]] = []
        size = max(1, _COUNTS_AT_ONCE // self.shards)
        for start in range(0, len(keys) or 1, size):
            _, answers = await self._ask_each([Count(tuple(keys[start : start + size]))] * self.shards)
            counts += zip(*(own for _, own in answers))
        return sum(total for total, _ in answers), counts

    async def from_key(self, key: bytes, size: int) -> Slice:
        pages, positions = await self._shard_pages(Near("key", key, 0, size))
        return combine(pages, positions, sum(page.anchor for page in pages), size, self._tie)

    async def last(self) -> bytes:
        pages, _ = await self._shard_pages(Near("key", LAST, 1, 0))
        return max((rung for page in pages for rung in page.rungs), default=b"")

    async def from_place(self, start: int, size: int) -> Slice:
        """Places count from 0."""
        if self.shards == 1:
            return combine(*await self._shard_pages(Near("place", start, 0, size)), start, size, self._tie)
        if not start:
            return await Ranking.from_key(self, b"", size)
        for margin in 8, 64, 512, 4096:  # Writes move the key between finding it and reading from it.
            key, place = await self._key_near(start)
            before, after = max(0, place - start) + margin, max(0, start - place) + size + margin
            pages, positions = await self._shard_pages(Near("key", key, before, 0 if key == LAST else after))
            place, total = sum(page.anchor for page in pages), sum(page.total for page in pages)
            if place - before <= start and min(start + size, total) <= place + after:
                return combine(pages, positions, start, size, self._tie)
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
            rungs = ShardPage(
                *self._opened(shard, (await self._ask(shard, Near("place", probe, 0, 1)))[1])
            ).rungs
            key = rungs[0] if rungs else LAST
            counts = (await Ranking.counts(self, [key]))[1][0]
            place = sum(counts)
            if place <= start:
                low = [*map(max, low, counts)]
                low[shard] = probe + 1
            else:
                high = [*map(min, high, counts)]
                high[shard] = probe
        return key, place

    async def around(self, players: Sequence[bytes], radius: int) -> list[Slice]:
        """A player's own shard finds them, and the others are then asked for the rows near that rung."""
        homes = [shard_of(player, self.shards) for player in players]
        nears = (Near("player", player, radius, radius + 1, True) for player in players)
        answers = [[answer] for answer in await collect(map(self._ask, homes, nears))]
        if self.shards > 1:
            asked = []
            for home, ((_, answer),) in zip(homes, answers):
                page = ShardPage(*answer)
                key = page.rungs[page.anchor - page.start] if page.rungs else b""
                near = Near("key", key, radius, radius + 1, True) if key else Near("place", 0, 0, 0)
                asked.append([self._ask(shard, near) for shard in range(self.shards) if shard != home])
            for home, own, others in zip(homes, answers, asked):
                rest = await collect(others)
                own[:] = *rest[:home], own[0], *rest[home:]
        return [self._centred(own, home, radius) for own, home in zip(answers, homes)]

    def _centred(self, answers: Sequence[Answer], home: int, radius: int) -> Slice:
        positions, pages, place, total, size = [], [], 0, 0, 2 * radius + 1
        for position, answer in answers:
            positions.append(position)
            pages.append(page := ShardPage(*answer))
            place, total = place + page.anchor, total + page.total
        if not pages[home].rungs:
            return Slice(total, 1, 1 if self._tie else None, [], tuple(positions))
        return combine(pages, tuple(positions), max(0, min(place - radius, total - size)), size, self._tie)

    async def _find_each(self, players: Mapping[int, Sequence[bytes]], ranks: bool) -> list[_OnShard]:
        answers = await collect(self._ask(shard, Find(tuple(own), ranks)) for shard, own in players.items())
        return [
            _OnShard(position, self._found(shard, answer)[1])
            for shard, (position, answer) in zip(players, answers)
        ]

    def _found(self, shard: int, answer: Any) -> tuple[int, list[Found]]:
        total, rungs, names, aheads = self._opened(shard, answer)
        return total, [
            Found(rung, name, ahead + 1) for rung, name, ahead in zip(rungs, names, aheads) if rung
        ]

    def _by_shard(self, players: Sequence[bytes]) -> dict[int, list[bytes]]:
        return {shard: [players[i] for i in own] for shard, own in by_shard(players, self.shards).items()}

    async def find(self, players: Sequence[bytes]) -> tuple[int, list[Found]]:
        """The total, and those of the players who are ranked, best first."""
        if self.shards == 1:
            total, found = self._found(0, (await self._ask(0, Find(tuple(players), True)))[1])
            return total, sorted(found)
        return await self._find_across_shards(players)

    async def _find_across_shards(self, players: Sequence[bytes]) -> tuple[int, list[Found]]:
        answers = await self._find_each(self._by_shard(players), True)
        return await self.across_shards(sorted(row for answer in answers for row in answer.found))

    async def across_shards(self, rows: Sequence[Found]) -> tuple[int, list[Found]]:
        """The total, and the rows with their whole ranks. Each comes with its rank on its own shard.

        That shard is not counted again, since the player may have moved ahead of the row meanwhile.
        """
        total, counts = await Ranking.counts(self, [self.board.rank_key(row.rung) for row in rows])
        ranked = []
        for row, ahead in zip(rows, counts):
            own = shard_of(self.board.layout.player(row.rung), self.shards)
            ranked.append(row._replace(rank=row.rank + sum(ahead) - ahead[own]))
        return max([total, *(row.rank for row in ranked)]), ranked

    async def prospect(self, rung: bytes) -> tuple[int, Found]:
        """The total, and where a rung that is not in the ranking would stand."""
        total, (ahead,) = await Ranking.counts(self, [self.board.rank_key(rung)])
        return total, Found(rung, b"", sum(ahead) + 1)

    async def among(self, players: Sequence[bytes]) -> Slice:
        """The players as a ranking of their own."""
        asked = self._by_shard(players)
        answers = await self._find_each({shard: asked.get(shard, ()) for shard in range(self.shards)}, False)
        rows = sorted((rung, name) for answer in answers for rung, name, _ in answer.found)
        return Slice(
            len(rows), 1, 1 if self._tie else None, rows, tuple(answer.position for answer in answers)
        )

    async def groups(self, after: bytes, limit: int) -> list[tuple[bytes, int]]:
        """Call on the ranking of any group."""
        totals: Counter[bytes] = Counter()
        for groups in (await self._ask_each([Groups(after, limit)] * self.shards))[1]:
            totals.update(dict(groups))
        return sorted(totals.items())[:limit]
