"""What the work that one client sets off does to the users of another board.

Each case prepares its boards on a fresh server, and then is given the moment to do its part.
"""

import asyncio
import itertools
import multiprocessing
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from bench.boards import ARRAY, player_id
from bench.load import PATIENCE, Http, expect, steady
from bench.report import Measure
from bench.rig import Rig, Setup
from bench.scenarios.neighbours import HEAD_START, Probed, probe_requests
from bench.scenarios.neighbours_noise import encode
from bench.systems import System
from live.record.sql.database import Bulk, Record
from tests.support.receiver import Receiver
from tests.support.waiting import until

ALL_WINDOWS = ["all", "daily", "weekly", "monthly"]


class Lags(NamedTuple):
    """The longest times, in milliseconds, from a score's 2xx until it showed."""

    history: float
    derived: float
    event: float


@dataclass
class Town:
    """The server that a case runs on."""

    system: System
    record: Record
    scale: float

    def many(self, count: int) -> int:
        return max(2, int(count * self.scale))

    async def call(self, method: str, path: str, body: object = None) -> Any:
        return await self.system.http.call(method, path, body)

    async def boards(self, names: list[str], players: int, /, **rules: object) -> None:
        http = self.system.http
        await http.closed_loop(
            (http.request("PUT", f"/v1/boards/{name}", encode(rules)) for name in names), 8
        )

        def arrays() -> Iterator[bytes]:
            for name, start in itertools.product(names, range(0, players, ARRAY)):
                items = [
                    {"player": player_id(n), "score": n} for n in range(start, min(players, start + ARRAY))
                ]
                yield http.request("POST", f"/v1/boards/{name}/scores", encode(items))

        await http.closed_loop(arrays(), 4)

    async def cup(self, pattern: str, **rules: object) -> None:
        rule = {"boards": [pattern], "points": [*range(1000, 0, -1)]}
        await self.call("PUT", "/v1/boards/cup", {"from": rule, **rules})
        await self.until_quiet()

    async def until_quiet(self) -> None:
        await asyncio.sleep(1)
        await until(lambda: self._has_no_rows("derived_work"), 5 * PATIENCE)

    async def _has_no_rows(self, table: str) -> bool:
        return not await self.record.read(lambda db: db.rows(f"SELECT 1 FROM {table} LIMIT 1"))

    async def at_rate(self, per_second: float, scores: Iterator[tuple[str, dict[str, Any]]]) -> None:
        http = self.system.http
        requests = (http.request("POST", f"/v1/boards/{name}/scores", encode(one)) for name, one in scores)
        await http.open_loop(requests, steady(per_second, PATIENCE))


Case = Callable[[Town], AbstractAsyncContextManager[None]]
"""Entering prepares the boards, and leaving does the client's part."""


@asynccontextmanager
async def first_on_every_level(town: Town) -> AsyncIterator[None]:
    levels = [f"level-{n}" for n in range(town.many(200))]
    await town.boards(levels, town.many(1000))
    await town.cup("level-*")
    yield
    await town.call(
        "POST", "/v1/scores", [{"board": name, "player": "new", "score": 10**6} for name in levels]
    )


@asynccontextmanager
async def up_and_down_in_every_round(town: Town) -> AsyncIterator[None]:
    rounds = [f"round-{n}" for n in range(10)]
    await town.boards(rounds, town.many(1000), windows=ALL_WINDOWS, keep="latest")
    await town.cup("round-*", windows=ALL_WINDOWS)
    yield
    scores = ((rounds[n % 10], {"player": "new", "score": 10**6 * (n // 10 % 2)}) for n in itertools.count())
    await town.at_rate(20, scores)


@asynccontextmanager
async def renaming(town: Town) -> AsyncIterator[None]:
    letters = "абвгдежзик"
    for level in range(town.many(200)):
        words = ["слово" + "".join(letters[int(d)] for d in str(level * 1000 + n)) for n in range(1000)]
        await town.boards([f"level-{level}"], 1, names={"deny": words}, player_submit=True)
    token = await town.call("POST", "/v1/tokens", {"role": "player", "player": player_id(0), "boards": ["*"]})
    yield
    for number in itertools.count():
        name = {"player": player_id(0), "name": f"Имя {number}"}
        await Http(town.system.http.port, token["token"]).call("PUT", "/v1/players", name)
        await asyncio.sleep(1)


@asynccontextmanager
async def taking_turns_in_the_lead(town: Town) -> AsyncIterator[None]:
    await town.boards(["ladder"], 100, keep="latest", notify={"top": 100})
    yield
    scores = (("ladder", {"player": f"g{n % 40}", "score": n * (n // 40 % 2)}) for n in itertools.count(100))
    await town.at_rate(town.many(1200), scores)


@asynccontextmanager
async def erasing_a_much_named_player(town: Town) -> AsyncIterator[None]:
    """The events are put straight into the record, since causing so many would take hours."""
    await town.boards(["ladder"], 100)
    board = await town.record.read(lambda db: db.value("SELECT id FROM boards WHERE name = 'ladder'"))
    data, now = encode({"player": "bo", "by": "ada", "rank": 2}).decode(), time.time_ns() // 1000
    events = Bulk("events", "", "id, board, board_name, type, at, data, frozen_since, position")
    for start in range(0, town.many(840_000), 20_000):
        ids = {
            now - 10**8 + n: f"evt_{n * 2654435761 % 2**32:024x}"
            for n in range(start, start + town.many(20_000))
        }
        rows = [
            (id, board, "ladder", "player.overtaken", now, data, 0, position) for position, id in ids.items()
        ]
        mentions = sorted((id, "bo") for id in ids.values())
        await town.record.write(lambda db, rows=rows: db.put(events, rows))
        await town.record.write(lambda db, rows=mentions: db.put(Bulk("mentions", "event, player", ""), rows))
    await asyncio.sleep(3 * town.scale)
    yield
    await town.call("DELETE", "/v1/players?player=bo")


@asynccontextmanager
async def closing_cohorts(town: Town) -> AsyncIterator[None]:
    size, league = town.many(1000), {"tiers": ["low", "high"], "promote": 1}
    await town.boards(["league"], 60 * size, windows=["season"], league={"size": size, **league})
    await town.call("POST", "/v1/boards/league/seasons", {"end": "S1"})
    await town.until_quiet()
    yield
    items = [{"player": player_id(n * size + 1), "score": 1} for n in range(60)]
    await town.call("POST", "/v1/boards/league/scores", items)


@asynccontextmanager
async def idle_bands(town: Town) -> AsyncIterator[None]:
    await town.boards([f"band-{n}" for n in range(town.many(200))], 20, exact_top=100)
    await town.until_quiet()
    yield


@asynccontextmanager
async def freezing_bands(town: Town) -> AsyncIterator[None]:
    def largest_sorted_set() -> int:
        [redis] = town.system.redis
        return max(redis.call("ZCARD", key) for key in redis.call("KEYS", "*:order"))

    await town.boards(["band"], 60_000, exact_top=100)
    await until(lambda: largest_sorted_set() < 10_000, PATIENCE)
    yield
    await town.call("POST", "/v1/boards/band/freeze")
    expect("whether the public copy has a cut", largest_sorted_set() < 10_000, True)


@asynccontextmanager
async def thawing(town: Town) -> AsyncIterator[None]:
    async def is_frozen() -> Any:
        return (await town.call("GET", "/v1/boards/large"))["frozen"]

    await town.boards(["large"], town.many(500_000))
    await town.call("PUT", "/v1/boards/large", {"freeze_at": datetime.now(UTC)})
    await until(is_frozen, 5 * PATIENCE)
    await town.call("GET", f"/v1/boards/large/history?player={player_id(0)}")  # This waits for the tables.
    yield
    await town.call("POST", "/v1/boards/large/thaw")


@asynccontextmanager
async def archiving(town: Town) -> AsyncIterator[None]:
    await town.boards(["large"], town.many(500_000), windows=["season"], grace="PT0S")
    await town.call("GET", f"/v1/boards/large/history?player={player_id(0)}")
    yield
    await town.call("POST", "/v1/boards/large/seasons", {"end": "S1"})


@asynccontextmanager
async def banning_on_a_family(town: Town) -> AsyncIterator[None]:
    await town.boards([f"level-{n}" for n in range(town.many(1000))], 10)
    yield
    await town.call("POST", "/v1/boards/level-*/bans", {"player": player_id(0)})
    await town.call("DELETE", f"/v1/boards/level-*/bans?player={player_id(0)}")


CASES: dict[str, Case] = {
    "first place on 200 levels of a cup": first_on_every_level,
    "20 scores a second that each move 4,000 places": up_and_down_in_every_round,
    "renames on 200 boards that deny 1,000 words": renaming,
    "40 players who take turns in the lead": taking_turns_in_the_lead,
    "erasing a player who is in 840,000 events": erasing_a_much_named_player,
    "60 scores that close 60 cohorts of 1,000": closing_cohorts,
    "200 idle banded boards": idle_bands,
    "freezing a banded board": freezing_bands,
    "thawing a board of 500,000": thawing,
    "archiving a season of 500,000": archiving,
    "a ban and its lifting on 1,000 boards": banning_on_a_family,
}


async def aftermath(rig: Rig) -> None:
    """One board's answers, history, total and events, beside the work that one client sets off."""
    await _run_cases(rig, postgres=False)


async def aftermath_on_postgres(rig: Rig) -> None:
    """The same on PostgreSQL."""
    await _run_cases(rig, postgres=True)


async def _run_cases(rig: Rig, postgres: bool) -> None:
    for name, case in CASES.items():
        system = rig.spare_with(
            f"{name} {postgres}", Setup(postgres=postgres, archive_after="PT1S" * (case is archiving))
        )
        url = system.server.env.get("DATABASE_URL") or f"sqlite:///{system.server.data_dir}/record.db"
        with closing(Record(url)) as record:
            prepared = case(Town(system, record, min(1, max(0.05, rig.options.players / 100_000))))
            await prepared.__aenter__()
            async with probing(rig, system, name + ", on PostgreSQL" * postgres, 2 * rig.options.seconds):
                doing = asyncio.create_task(prepared.__aexit__(None, None, None))
            doing.cancel()
            with suppress(asyncio.CancelledError):
                await doing
    rig.stop_spare()


@asynccontextmanager
async def probing(rig: Rig, system: System, name: str, seconds: float) -> AsyncIterator[None]:
    """Probes a quiet board for so long, from a process of its own. The block runs once that has begun."""
    http = system.http
    await http.call("PUT", "/v1/boards/quiet", {})
    await http.call("PUT", "/v1/boards/quiet-source", {"notify": {"top": 1}})
    await http.call("PUT", "/v1/boards/quiet-total", {"from": {"boards": ["quiet-source"]}})
    await http.call("POST", "/v1/boards/quiet/scores", {"player": player_id(1), "score": 0})
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as prober:
        await asyncio.wrap_future(prober.submit(_probe, http.port, http.key, HEAD_START))
        with system.metered() as usage:
            probe = asyncio.wrap_future(prober.submit(_probe, http.port, http.key, seconds + HEAD_START))
            await asyncio.sleep(HEAD_START)
            yield
            probed, lags = await probe
    note = f"reads {probed.read:.1f} ms, submissions {probed.write:.1f} ms. {usage}"
    rig.record(Measure(f"Beside {name}: the probe's p99", "ms", goal=25), system, max(probed[:2]), note)
    note = f"history {lags.history:.0f} ms, total {lags.derived:.0f} ms, event {lags.event:.0f} ms"
    rig.record(Measure(f"Beside {name}: the longest lag", "ms", goal=1000), system, max(lags), note)
    expect(f"refusals of the probe beside {name}", probed.refusals, 0)


def _probe(port: int, key: str, seconds: float) -> tuple[Probed, Lags]:
    async def both() -> tuple[Probed, Lags]:
        http = Http(port, key)
        probed, lags = await asyncio.gather(probe_requests(http, seconds), _probe_lags(http, seconds))
        return probed._replace(refusals=http.refusals), lags

    return asyncio.run(both())


async def _probe_lags(http: Http, seconds: float) -> Lags:
    """A new leader, five times a second at most."""

    async def lag(has_come: Callable[[], Any]) -> float:
        while not await has_come():
            expect("a lag of less than a minute", time.perf_counter() - answered < PATIENCE, True)
            await asyncio.sleep(0.03)
        return 1000 * (time.perf_counter() - answered)

    async def in_history() -> Any:
        return (await http.call("GET", f"/v1/boards/quiet-source/history?player={player}"))["changes"]

    async def in_total() -> bool:
        entries = (await http.call("GET", "/v1/boards/quiet-total/top?limit=1"))["entries"]
        return bool(entries) and entries[0]["player"] == player

    async def in_event() -> bool:
        return any(request.json["data"]["entry"]["player"] == player for request in receiver.requests[-1:])

    async with Receiver() as receiver:
        hook = {"url": receiver.url, "types": ["leader.changed"], "boards": ["quiet-source"]}
        await http.call("PUT", "/v1/webhooks/quiet", hook)
        samples, end = [], time.perf_counter() + seconds
        while time.perf_counter() < end:
            player = str(score := time.time_ns() // 1000)
            await http.call("POST", "/v1/boards/quiet-source/scores", {"player": player, "score": score})
            answered = time.perf_counter()
            samples.append(await asyncio.gather(*map(lag, (in_history, in_total, in_event))))
            await asyncio.sleep(answered + 0.2 - time.perf_counter())
        await http.call("DELETE", "/v1/webhooks/quiet")
    return Lags(*map(max, zip(*samples)))
