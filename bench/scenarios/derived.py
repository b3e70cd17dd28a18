"""Boards made from other boards, leagues, and one player's ranks on a family of boards."""

import asyncio
import itertools
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any

import msgspec

from bench.boards import Board, Plan, Shape
from bench.crowd import Watcher, gathered
from bench.load import PATIENCE, expect, percentile, steady
from bench.report import Measure
from bench.rig import Rig
from bench.scenarios.inputs import usual
from bench.scenarios.throughput import record_ratio, send_arrays, send_singles, time_reads
from bench.systems import System
from tests.support.waiting import until

SOURCES = 500
CLAN_SIZE = 50
ARRAYS_A_SECOND, ARRAY_SIZE = 20, 100
LEAP = 10**12
"""Each array raises one player by this much, which is more than any other player's or clan's total."""
TURNOVER_RATE = 500
ROLLING_DAYS = 7
LEAGUE = {"size": 30, "tiers": ["bronze", "silver", "gold"], "promote": 5, "relegate": 5}


def _levels(rig: Rig) -> Shape:
    return replace(usual(rig), boards=min(SOURCES, usual(rig).players))


async def totals(rig: Rig) -> None:
    """How soon a total over 500 boards shows a score, at 2,000 scores a second."""
    system = rig.spare("totals")
    source = await system.board(_levels(rig))
    name = f"A total over {source.shape.boards} boards"
    await _lag(rig, system, name, source, {"boards": [f"{source.prefix}*"]}, source.shape.players)


async def clans(rig: Rig) -> None:
    """The same for clans of 50, which count their ten best, among --players."""
    system, count = rig.spare("clans"), max(rig.options.players // CLAN_SIZE, 1)
    source = await system.board(Shape(rig.options.players, groups=count))
    await _lag(
        rig, system, f"{count:,} clans", source, {"boards": [source.name], "by": "group", "best": 10}, count
    )


async def _lag(
    rig: Rig, system: System, name: str, source: Board, rule: dict[str, Any], entries: int
) -> None:
    """Records the time from a source's answer until the derived board's top view shows the score."""

    async def is_whole() -> bool:
        """Every clan has an entry long before all its members are counted, so the record is asked too."""
        total = (await system.http.call("GET", "/v1/boards/derived/top?limit=1"))["total"]
        return total == entries and not system.recorded("SELECT 1 FROM derived_work LIMIT 1")

    with system.metered() as usage:
        await system.http.call("PUT", "/v1/boards/derived", {"from": rule})
        await until(is_whole, 8 * PATIENCE)
    rig.record(Measure(f"{name}: first worked out in", "s"), system, usage.seconds, usage)

    plan, schedule = Plan(source), steady(ARRAYS_A_SECOND, 2 * rig.options.seconds)
    leaps = [LEAP * (number + 1) for number in range(len(schedule))]
    arrays = [source.array([*plan.batch(source.pick(ARRAY_SIZE - 1), 0.5), (0, leap)]) for leap in leaps]
    subscribe = msgspec.json.encode({"op": "subscribe", "board": "derived", "view": "top", "limit": 10})
    watcher = Watcher([subscribe, None], followed=True)
    async with gathered(system.http) as crowd:
        await crowd.join([watcher])
        with system.metered() as usage:
            run = await system.http.open_loop(arrays, schedule)
            await until(lambda: any(_highest(text) >= leaps[-1] for _, text in watcher.heard), PATIENCE)
    shown = [(moment, _highest(text)) for moment, text in watcher.heard]
    lags = [
        1000 * max(next(moment for moment, highest in shown if highest >= leap) - run.answered[number], 0)
        for number, leap in enumerate(leaps)
    ]
    rig.record(Measure(f"{name}: lag, median", "ms"), system, percentile(lags, 0.5), usage)
    rig.record(Measure(f"{name}: lag, p99", "ms", goal=500), system, percentile(lags, 0.99))


def _highest(text: bytes) -> int:
    message = msgspec.json.decode(text)
    return max((row["score"] for row in message.get("rows") or message.get("put", [])), default=0)


async def rolling(rig: Rig) -> None:
    """The day turns on a total of the last 7, on each of which all --players have scored.

    Its days are seasons, which can be ended by hand. Meanwhile another derived board is given scores.
    """
    system, players = rig.spare("rolling"), rig.options.players
    days = await system.board(Shape(players, windows=("season",), settings={"grace": "PT0S"}))
    for day in range(1, ROLLING_DAYS):
        await system.http.call("POST", f"{days.path}/seasons", {"end": f"S{day}"})
        await days.fill()
    await system.http.call("PUT", "/v1/boards/other", {})
    await system.http.call("PUT", "/v1/boards/neighbour", {"from": {"boards": ["other"]}})

    async def adds_up(count: int) -> bool:
        top = await system.http.call("GET", "/v1/boards/rolling/top?limit=1")
        if top["total"] != players or top["entries"][0]["score"] != count * highest:
            return False
        sql = "SELECT 1 FROM derived_work w JOIN derived_boards b ON b.board = w.board WHERE name = 'rolling'"
        return not system.recorded(sql)

    highest, name = max(days.scores), f"The last {ROLLING_DAYS} days of {players:,} players"
    with system.metered() as usage:
        rule = {"boards": [days.name], "last": ROLLING_DAYS}
        await system.http.call("PUT", "/v1/boards/rolling", {"from": rule})
        await until(partial(adds_up, ROLLING_DAYS), 30 * PATIENCE)
    rig.record(Measure(f"{name}: first worked out in", "s"), system, usage.seconds, usage)

    with system.metered() as usage:
        await system.http.call("POST", f"{days.path}/seasons", {"end": f"S{ROLLING_DAYS}"})
        turned = asyncio.create_task(until(partial(adds_up, ROLLING_DAYS - 1), 8 * PATIENCE))
        lags = await _neighbours_lags(system, turned)
        await turned
    for index in days.pick(100):
        entry = await system.http.call("GET", f"/v1/boards/rolling/rank?player={days.player_id(index)}")
        expect("a total", entry["score"], (ROLLING_DAYS - 1) * days.scores[index])
    rig.record(
        Measure(f"{name}: right again after the day turns", "s", goal=60), system, usage.seconds, usage
    )
    rig.record(
        Measure(f"{name}: another derived board's lag meanwhile, p99", "ms", goal=500),
        system,
        percentile(lags, 0.99),
    )
    rig.stop_spare()


async def _neighbours_lags(system: System, work: asyncio.Task[Any]) -> list[float]:
    """From sending a score until the board `neighbour` has it, again and again until the work is done."""

    async def shows(score: int) -> bool:
        top = await system.http.call("GET", "/v1/boards/neighbour/top?limit=1")
        return [entry["score"] for entry in top["entries"]] == [score]

    lags: list[float] = []
    while not (lags and work.done()):
        sent, score = perf_counter(), len(lags) + 1
        await system.http.call("POST", "/v1/boards/other/scores", {"player": "ada", "score": score})
        await until(partial(shows, score), PATIENCE)
        lags.append(1000 * (perf_counter() - sent))
        await asyncio.sleep(0.2)
    return lags


async def leagues(rig: Rig) -> None:
    """Writes to a weekly board with leagues of 30, against the same board without them."""
    system, plain = rig.spare("leagues"), replace(usual(rig), windows=("weekly",))
    boards = [await system.board(shape) for shape in (plain, replace(plain, settings={"league": LEAGUE}))]
    for name, send in (("single submissions", send_singles), ("arrays", send_arrays)):
        against, work = [await send(system, board, rig.options.seconds) for board in boards]
        record_ratio(rig, system, f"Leagues: {name}, against plain", work, against, goal=0.7)


async def turnover(rig: Rig) -> None:
    """A league of twice --players ends its season under single submissions, each of which closes a cohort."""

    async def end_season() -> None:
        await asyncio.sleep(rig.options.seconds / 2)
        await board.http.call("POST", f"{board.path}/seasons", {"end": "S1"})

    system, settings = rig.spare("turnover"), {"league": LEAGUE, "grace": "PT0S"}
    board = await system.board(Shape(2 * rig.options.players, windows=("season",), settings=settings))
    schedule = steady(TURNOVER_RATE, 2 * rig.options.seconds)
    requests = [*map(board.single, Plan(board).batches(len(schedule), 1))]
    with system.metered() as usage:
        run, _ = await asyncio.gather(board.http.open_loop(requests, schedule), end_season())
    expect("refusals", board.http.refusals, 0)
    name = f"A league of {board.shape.players:,} turns over: submissions"
    rig.record(Measure(f"{name}, median", "ms"), system, run.latency(0.5), usage)
    rig.record(Measure(f"{name}, p99", "ms"), system, run.latency(0.99))
    rig.stop_spare()


async def ranks(rig: Rig) -> None:
    """One player's ranks on 500 boards in one call, ten times a second."""

    def check(answer: dict[str, Any]) -> None:
        found = {name: entry["rank"] for name, entry in answer["boards"].items()}
        expect("ranks", found, dict.fromkeys(board.names, 1))

    system = rig.spare("ranks")
    board = await system.board(_levels(rig))
    wins = [{"board": name, "player": "champion", "score": LEAP} for name in board.names]
    await system.http.call("POST", "/v1/scores", wins)
    request = system.http.request("GET", f"/v1/players?player=champion&boards={board.prefix}*")
    name, schedule = f"A player's ranks on {board.shape.boards} boards", steady(10, rig.options.seconds)
    await time_reads(rig, system, name, itertools.repeat(request), check, schedule, goal=50)
