"""The boards under load: what to send to them, and a model of what they must answer."""

import itertools
import random
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from bench.load import Http, Run, Wrong, expect

Batch = list[tuple[int, int]]
"""Submissions as (player's index, score)."""

ARRAY = 1000
ARRAY_CONNECTIONS = 16
FRIENDS = 50
CODECS: dict[str, Any] = {"json": msgspec.json, "msgpack": msgspec.msgpack}

SCATTER = 2_654_435_761
"""A prime. Multiplying by it shuffles the numbers below any smaller one."""
NAMES = ["Ada", "Björn", "Chen", "Dalia", "Émile", "Farah", "Goran", "Hana", "Ines", "Jun", "Kofi", "Lena"]


def player_id(index: int) -> str:
    """12 bytes, in the order of the indexes."""
    return f"{index:07x}{index * SCATTER & 0xFFFFF:05x}"


def player_index(player: str) -> int:
    return int(player[:7], 16)


def player_name(index: int) -> str:
    return f"{NAMES[index % len(NAMES)]} {player_id(index)[7:]}"


@dataclass(frozen=True)
class Shape:
    """The players are dealt in turn to the `boards`, or to the `groups` of one board."""

    players: int
    span: int = 10**9
    """How many different scores there are at first, and the most that one submission gains."""
    boards: int = 1
    groups: int = 0
    windows: tuple[str, ...] = ("all",)
    shards: int = 1
    named: bool = False
    public: bool = False


class Board:
    """A board that keeps each player's best score. `scores` is the model, by player's index."""

    def __init__(self, http: Http, name: str, shape: Shape) -> None:
        self.http = http
        self.shape = shape
        self.names = [f"{name}-{number}" for number in range(shape.boards)]
        self.name = self.names[0]
        self.path = f"/v1/boards/{self.name}"
        self.random = random.Random(1)
        self.scores = self.random.choices(range(shape.span), k=shape.players)
        self._parts = shape.groups or shape.boards
        self._rankings: dict[int, list[int]] = {}

    async def create(self) -> None:
        fields = ("windows", "shards", "public")
        settings = msgspec.json.encode({field: getattr(self.shape, field) for field in fields})
        requests = [self.http.request("PUT", f"/v1/boards/{name}", settings) for name in self.names]
        await self.http.closed_loop(requests, min(len(requests), 64))

    async def fill(self, seconds: float = 0) -> Run:
        """Loads the players in the order of their ids, which is the quickest for the record."""

        def requests() -> Iterator[bytes]:
            for number, name in enumerate(self.names):
                players = range(number, self.shape.players, self.shape.boards)
                for start in range(0, len(players), ARRAY):
                    items = self.items(
                        (index, self.scores[index]) for index in players[start : start + ARRAY]
                    )
                    yield self.http.request("POST", f"/v1/boards/{name}/scores", msgspec.json.encode(items))

        return await self.http.closed_loop(requests(), ARRAY_CONNECTIONS, seconds)

    def items(self, batch: Iterable[tuple[int, int]]) -> list[dict[str, Any]]:
        if groups := self.shape.groups:
            return [
                {"player": player_id(i), "score": score, "groups": [f"g{i % groups}"]} for i, score in batch
            ]
        if self.shape.named:
            return [{"player": player_id(i), "score": score, "name": player_name(i)} for i, score in batch]
        return [{"player": player_id(i), "score": score} for i, score in batch]

    def single(self, batch: Batch, encoding: str = "json") -> bytes:
        body = CODECS[encoding].encode(self.items(batch)[0])
        return self.http.request("POST", f"{self._path_of(batch[0][0])}/scores", body, encoding)

    def array(self, batch: Batch, encoding: str = "json") -> bytes:
        items, path = self.items(batch), f"{self.path}/scores"
        if self.shape.boards > 1:
            path = "/v1/scores"
            for item, (index, _) in zip(items, batch):
                item["board"] = self.names[index % self.shape.boards]
        return self.http.request("POST", path, CODECS[encoding].encode(items), encoding)

    def read_path(self, read: str, index: int) -> str:
        group = f"&group=g{index % self.shape.groups}" if self.shape.groups else ""
        return f"{self._path_of(index)}/{read}?player={player_id(index)}{group}"

    def reads(self, read: str, skewed: bool = False, encoding: str = "json") -> Iterator[bytes]:
        """Endless reads, such as "rank" or "around", for players picked at random."""
        players = self.pick(min(self.shape.players, 50_000), skewed)
        paths = (self.read_path(read, index) for index in players)
        return itertools.cycle([self.http.request("GET", path, encoding=encoding) for path in paths])

    def pick(self, count: int, skewed: bool = False) -> list[int]:
        """Skewed, the nth busiest player is picked about 1/n as often as the busiest (Zipf's law)."""
        if skewed:
            players = self.shape.players
            return [int(players ** self.random.random()) * SCATTER % players for _ in range(count)]
        return self.random.choices(range(self.shape.players), k=count)

    def friends_of(self, index: int) -> list[str]:
        """The player and 49 others."""
        return list({player_id((index + n * SCATTER) % self.shape.players) for n in range(FRIENDS)})

    def apply(self, batches: Iterable[Batch]) -> int:
        """Tells the model what the server has acknowledged. Returns how many scores that changed."""
        scores, changed = self.scores, 0
        for index, score in itertools.chain.from_iterable(batches):
            if score > scores[index]:
                scores[index] = score
                changed += 1
        self._rankings.clear()
        return changed

    async def check(self, written: Iterable[Batch] = ()) -> None:
        """Compares the ranks of some players, and of some who have just submitted, with the model."""
        for index in self.pick(20) + [batch[-1][0] for batch in written]:
            entry = await self.http.call("GET", self.read_path("rank", index))
            expect("player", entry["player"], player_id(index))
            self.check_rank(entry)

    def check_rank(self, entry: dict[str, Any]) -> None:
        expect("total", entry["total"], len(self._ranking_of(player_index(entry["player"]))))
        self.check_entry(entry)

    def check_page(self, page: dict[str, Any], rows: int) -> None:
        entries, rows = page["entries"], min(rows, self.shape.players)
        expect("rows", len(entries), rows)
        expect("ranks", [entry["rank"] - entries[0]["rank"] for entry in entries], list(range(rows)))
        for entry in entries:
            self.check_entry(entry)

    def check_entry(self, entry: dict[str, Any], rank: str = "rank") -> None:
        """Equal scores may stand in any order: the recipe has no rule for ties."""
        index = player_index(entry["player"])
        score, ranking = self.scores[index], self._ranking_of(index)
        expect(f"score of {entry['player']}", entry["score"], score)
        best, worst = (
            len(ranking) - bisect_right(ranking, score) + 1,
            len(ranking) - bisect_left(ranking, score),
        )
        if not best <= entry[rank] <= worst:
            raise Wrong(f"expected a rank from {best} to {worst}, got {entry}")

    def _path_of(self, index: int) -> str:
        return f"/v1/boards/{self.names[index % self.shape.boards]}"

    def _ranking_of(self, index: int) -> list[int]:
        part = index % self._parts
        if part not in self._rankings:
            self._rankings[part] = sorted(self.scores[part :: self._parts])
        return self._rankings[part]


class Plan:
    """Makes up submissions ahead of a run, so that a chosen share of them changes a score."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self.scores = board.scores.copy()
        self._lead = max(self.scores) + board.shape.span

    def batch(self, players: Iterable[int], changing: float) -> Batch:
        scores, chance, span = self.scores, self._board.random.random, self._board.shape.span
        batch = []
        for index in players:
            if chance() < changing:
                scores[index] += 1 + int(chance() * span)
                batch.append((index, scores[index]))
            else:
                batch.append((index, int(chance() * scores[index])))
        return batch

    def batches(self, count: int, size: int, changing: float = 0.5, skewed: bool = False) -> list[Batch]:
        return [self.batch(self._board.pick(size, skewed), changing) for _ in range(count)]

    def leaders(self, count: int) -> Batch:
        """Submissions that take players to the top of the board."""
        batch = []
        for index in self._board.pick(count):
            self._lead = self.scores[index] = max(self._lead, self.scores[index]) + 1
            batch.append((index, self._lead))
        return batch
