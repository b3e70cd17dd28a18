"""The boards under load: what to send to them, and a model of what they must answer."""

import asyncio
import itertools
import math
import random
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from time import perf_counter, time
from typing import Any

import jwt
import msgspec

from bench.load import Http, Run, Wrong, expect

Batch = list[tuple[int, int]]
"""Submissions as (player's index, score)."""

ARRAY = 1000
ARRAY_CONNECTIONS = 16
FRIENDS = 50
WARM_UP = 3000
TOKEN_SECRET = "signs the players' tokens in the benchmark"
STARTED = int(time())
EXPIRES = STARTED + 86_400
TURNS = 10
"""The most requests from the average player in one measurement, to keep within live's default rate."""
SORTED_RUN = 1_000_000
"""The model sorts this many scores at a time, so that 100 million of them fit in memory."""
ESTIMATES_SETTLE = 0.3
"""Seconds after the last write by which ranks below a board's exact top must count it."""
CODECS: dict[str, Any] = {"json": msgspec.json, "msgpack": msgspec.msgpack}

SCATTER = 2_654_435_761
"""A prime. Multiplying by it shuffles the numbers below any smaller one."""
NAMES = ["Ada", "Björn", "Chen", "Dalia", "Émile", "Farah", "Goran", "Hana", "Ines", "Jun", "Kofi", "Lena"]


def player_id(index: int) -> str:
    """12 bytes, in the order of the indexes."""
    return f"{index:07x}{index * SCATTER & 0xFFFFF:05x}"


def player_uuid(index: int) -> str:
    """36 bytes, which start as the player's short id does."""
    return f"{index:07x}0-0000-4000-8000-{index * SCATTER & 0xFFFFFFFFFFFF:012x}"


def player_index(player: str) -> int:
    return int(player[:7], 16)


def player_name(index: int) -> str:
    return f"{NAMES[index % len(NAMES)]} {player_id(index)[7:]}"


SPREADS: dict[str, Callable[[random.Random, int], int]] = {
    "uniform": lambda chance, span: int(chance.random() * span),
    "heavy-tailed": lambda chance, span: min(int(1000 * chance.paretovariate(1.1)), span),
    "crowded": lambda chance, span: int(chance.gauss(span / 2, span / 1000)),
}
"""How a player's first score is drawn. Lap times are crowded: nearly all lie within 1% of each other."""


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
    ids: bool = False
    """Whether each submission has an id of its own, which makes it safe to retry."""
    uuids: bool = False
    tokens: bool = False
    """Whether single submissions and reads carry their player's own token, in place of the admin key."""
    spread: str = "uniform"
    settings: dict[str, Any] = field(default_factory=dict, hash=False)
    """Further fields of the board, as the API names them."""

    def like_nakama(self) -> "Shape":
        """Nakama's players always have a UUID, a name and a session of their own."""
        return replace(self, uuids=True, named=True, tokens=True)


class Board:
    """A board that keeps each player's best score. `scores` is the model, by player's index."""

    def __init__(self, http: Http, name: str, shape: Shape) -> None:
        self.http = http
        self.shape = shape
        self.prefix = f"{name}-"
        self.names = [f"{self.prefix}{number}" for number in range(shape.boards)]
        self.name = self.names[0]
        self.path = f"/v1/boards/{self.name}"
        self.random = random.Random(1)
        draw = SPREADS[shape.spread]
        self.scores = array("q", (draw(self.random, shape.span) for _ in range(shape.players)))
        self.player_id = player_uuid if shape.uuids else player_id
        self._parts = shape.groups or shape.boards
        self._rankings: dict[int, list[array[int]]] = {}
        self._submissions = itertools.count()

    async def create(self) -> None:
        fields = {name: getattr(self.shape, name) for name in ("windows", "shards", "public")}
        fields["player_submit"] = self.shape.tokens
        settings = msgspec.json.encode(fields | self.shape.settings)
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

        run = await self.http.closed_loop(requests(), ARRAY_CONNECTIONS, seconds)
        run.seconds += await self.catch_up(range(self.shape.boards)[-64:])
        return run

    async def warm_up(self) -> None:
        """Submissions that change nothing, but make the server open connections and prepare statements."""
        players = self.pick(min(WARM_UP, self.shape.players))
        await self.http.closed_loop([self.single([(index, 0)]) for index in players], 64)
        await self.catch_up(players[-64:])

    async def catch_up(self, latest: Iterable[int]) -> float:
        """Waits until the record's tables hold all that was acknowledged on these players' boards.

        A read from the record waits for just that. Returns the seconds that it took.
        """
        read = "history?player=" if self.shape.settings.get("history", True) else "search?q="
        paths = {self.path_of(index): self.player_id(index) for index in latest}
        requests = [self.http.request("GET", f"{path}/{read}{who}&limit=1") for path, who in paths.items()]
        started = perf_counter()
        await self.http.closed_loop(requests, min(len(requests), 4))
        return perf_counter() - started

    def items(self, batch: Iterable[tuple[int, int]]) -> list[dict[str, Any]]:
        shape, batch = self.shape, list(batch)
        items: list[dict[str, Any]] = [{"player": self.player_id(i), "score": score} for i, score in batch]
        if shape.groups or shape.named or shape.ids:
            for item, (index, _) in zip(items, batch):
                if shape.groups:
                    item["groups"] = [f"g{index % shape.groups}"]
                if shape.named:
                    item["name"] = player_name(index)
                if shape.ids:
                    item["id"] = f"match-{next(self._submissions)}"
        return items

    def token(self, index: int) -> str:
        claims = {
            "role": "player",
            "sub": self.player_id(index),
            "boards": [f"{self.prefix}*"],
            "exp": EXPIRES,
        }
        return jwt.encode(claims, TOKEN_SECRET)

    def caller(self, index: int) -> Http:
        """Who sends this player's requests."""
        return Http(self.http.port, self.token(index)) if self.shape.tokens else self.http

    def single(self, batch: Batch, encoding: str = "json") -> bytes:
        [(index, _)] = batch
        body = CODECS[encoding].encode(self.items(batch)[0])
        return self.caller(index).request("POST", f"{self.path_of(index)}/scores", body, encoding)

    def array(self, batch: Batch, encoding: str = "json") -> bytes:
        items, path = self.items(batch), f"{self.path}/scores"
        if self.shape.boards > 1:
            path = "/v1/scores"
            for item, (index, _) in zip(items, batch):
                item["board"] = self.name_of(index)
        return self.http.request("POST", path, CODECS[encoding].encode(items), encoding)

    def read_path(self, read: str, index: int) -> str:
        group = f"&group=g{index % self.shape.groups}" if self.shape.groups else ""
        return f"{self.path_of(index)}/{read}?player={self.player_id(index)}{group}"

    def top_path(self, index: int, limit: int) -> str:
        return f"{self.path_of(index)}/top?limit={limit}"

    def read(self, read: str, index: int, encoding: str = "json") -> bytes:
        """A read about one player, such as "rank" or "around"."""
        return self.caller(index).request("GET", self.read_path(read, index), encoding=encoding)

    def top(self, limit: int, index: int) -> bytes:
        return self.caller(index).request("GET", self.top_path(index, limit))

    def friends(self, index: int) -> bytes:
        body = msgspec.json.encode({"players": self.friends_of(index)})
        return self.caller(index).request("POST", f"{self.path_of(index)}/friends", body)

    def reads(self, read: str, skewed: bool = False, encoding: str = "json") -> Iterator[bytes]:
        """Endless reads for players picked at random."""
        players = self.pick(min(self.shape.players, 50_000), skewed)
        return itertools.cycle([self.read(read, index, encoding) for index in players])

    def most_requests(self, rate: int, seconds: float) -> int:
        """How many to build for a measurement. The admin key has no allowance to keep within."""
        count = math.ceil(rate * seconds)
        return min(count, TURNS * self.shape.players) if self.shape.tokens else count

    def pick(self, count: int, skewed: bool = False) -> list[int]:
        """Skewed, the nth busiest player is picked about 1/n as often as the busiest (Zipf's law)."""
        if skewed:
            players = self.shape.players
            return [int(players ** self.random.random()) * SCATTER % players for _ in range(count)]
        return self.random.choices(range(self.shape.players), k=count)

    def friends_of(self, index: int) -> list[str]:
        """The player and 49 others."""
        players = self.shape.players
        return [self.player_id((index + n * SCATTER) % players) for n in range(min(FRIENDS, players))]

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
        if "exact_top" in self.shape.settings:
            await asyncio.sleep(ESTIMATES_SETTLE)
        for index in self.pick(20) + [batch[-1][0] for batch in written]:
            answer = await self.http.call("GET", self.read_path("rank", index))
            expect("player", self.as_entry(answer)["player"], self.player_id(index))
            self.check_rank(answer)

    def as_entry(self, answer: Any) -> dict[str, Any]:
        """The answer to a submission or a rank read, in live's words. A peer may have other words."""
        return answer

    def check_rank(self, answer: Any) -> None:
        entry = self.as_entry(answer)
        expect("total", entry["total"], sum(map(len, self._ranking_of(player_index(entry["player"])))))
        self.check_entry(entry)

    def check_page(self, page: dict[str, Any], rows: int) -> None:
        entries, rows = page["entries"], min(rows, self.shape.players // self._parts)
        expect("rows", len(entries), rows)
        expect("ranks", [entry["rank"] - entries[0]["rank"] for entry in entries], list(range(rows)))
        for entry in entries:
            self.check_entry(entry)

    def check_friends(self, page: dict[str, Any]) -> None:
        expect("rows", len(page["entries"]), min(FRIENDS, self.shape.players))
        for entry in page["entries"]:
            self.check_entry(entry, rank="global_rank")

    def check_entry(self, entry: dict[str, Any], rank: str = "rank") -> None:
        """Equal scores may stand in any order: the recipe has no rule for ties."""
        index = player_index(entry["player"])
        expect(f"score of {entry['player']}", entry["score"], self.scores[index])
        places = self.places(index)
        estimated = entry.get("estimated") and places[-1] > self.shape.settings["exact_top"]
        low, high = entry["rank_range"] if estimated else (entry[rank], entry[rank])
        if high < places[0] or low > places[-1]:
            raise Wrong(f"expected a rank from {places[0]} to {places[-1]}, got {entry}")

    def places(self, index: int) -> range:
        """The places that this player and those with the same score take."""
        score, runs = self.scores[index], self._ranking_of(index)
        ahead = sum(len(run) - bisect_right(run, score) for run in runs)
        level_or_ahead = sum(len(run) - bisect_left(run, score) for run in runs)
        return range(ahead + 1, level_or_ahead + 1)

    def name_of(self, index: int) -> str:
        return self.names[index % self.shape.boards]

    def path_of(self, index: int) -> str:
        return f"/v1/boards/{self.name_of(index)}"

    def _ranking_of(self, index: int) -> "list[array[int]]":
        """The scores on the player's board, or in their group, as sorted runs."""
        part = index % self._parts
        if part not in self._rankings:
            scores = self.scores[part :: self._parts]
            runs = (scores[start : start + SORTED_RUN] for start in range(0, len(scores), SORTED_RUN))
            self._rankings[part] = [array("q", sorted(run)) for run in runs]
        return self._rankings[part]


class UnjournalledBoard(Board):
    """A peer's board. Whatever the peer stores, it has stored by the time that it answers."""

    async def catch_up(self, latest: Iterable[int]) -> float:
        return 0


class Plan:
    """Makes up submissions ahead of a run, so that a chosen share of them changes a score."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self.scores = board.scores[:]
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
