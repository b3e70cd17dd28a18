"""Views of friends, search, history and the Python client."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from functools import partial
from time import perf_counter
from typing import Any
from urllib.parse import quote

from bench.boards import ARRAY, Plan, player_id, player_index, player_name
from bench.crowd import gathered
from bench.load import expect, steady
from bench.report import Measure
from bench.rig import Rig
from bench.scenarios.fanout import own_scores
from bench.scenarios.files import named
from bench.scenarios.throughput import CONNECTIONS, time_reads
from bench.viewers import viewers
from live.client import Client


async def circles(rig: Rig) -> None:
    """A fifth of --watchers, each watching their 50 friends at 5,000 scores a second."""
    for system in rig.lives():
        board = await system.board(rig.shape)
        async with gathered(system.http) as crowd:
            await crowd.join(viewers(board, "friends", max(rig.options.watchers // 5, 1)))
            await own_scores(rig, system, board, crowd, "Friends", beat={})


async def history(rig: Rig) -> None:
    """A player's history, 200 times a second."""

    def check(answer: dict[str, Any]) -> None:
        expect("the last change", answer["changes"][0]["score"], board.scores[player_index(answer["player"])])

    system = rig.live()
    board = await system.board(rig.shape)
    await time_reads(
        rig, system, "History", board.reads("history"), check, steady(200, rig.options.seconds / 2)
    )


async def search(rig: Rig) -> None:
    """Finding a player by their whole name, and by two letters that a twelfth of the names start with."""

    def check(page: dict[str, Any], rows: int) -> None:
        expect("rows", len(page["entries"][:rows]), rows)
        for entry in page["entries"]:
            expect("name", entry["name"], player_name(player_index(entry["player"])))
            board.check_entry(entry)

    system = rig.spare("named")
    board = await system.board(named(rig.options.players))
    for label, letters, rows, rate in (("a whole name", None, 1, 200), ("two letters", 2, 5, 20)):
        paths = (f"{board.path}/search?q={quote(player_name(index)[:letters])}" for index in board.pick(2000))
        requests = itertools.cycle([board.http.request("GET", path) for path in paths])
        schedule = steady(rate, rig.options.seconds / 2)
        await time_reads(rig, system, f"Search by {label}", requests, partial(check, rows=rows), schedule)


async def client(rig: Rig) -> None:
    """The Python client, in the load generator's process."""

    async def submit() -> int:
        [(index, score)] = batch = plan.batch(board.pick(1), 0.5)
        outcome = await live.submit(board.name, player_id(index), score)
        expect("player", outcome.player, player_id(index))
        sent.append(batch)
        return 1

    async def submit_many() -> int:
        batch = plan.batch(board.pick(5 * ARRAY), 0.5)
        expect("accepted", (await live.submit_many(board.name, board.items(batch))).accepted, len(batch))
        sent.append(batch)
        return len(batch)

    async def rank() -> int:
        [index] = board.pick(1)
        standing = await live.rank(board.name, player_id(index))
        expect("score", standing and standing.score, board.scores[index])
        return 1

    system = rig.live()
    board = await system.board(rig.shape)
    plan = Plan(board)
    async with Client(system.server.url, system.http.key) as live:
        for call, tasks in ((submit, CONNECTIONS), (submit_many, 4), (rank, CONNECTIONS)):
            sent = []
            with system.metered() as usage:
                done = await _repeat(call, tasks, rig.options.seconds / 2)
            board.apply(sent)
            await board.check(sent[-20:])
            measure = Measure(f"Python client: `{call.__name__}` from {tasks} tasks", "/s")
            rig.record(measure, system, done / usage.seconds, usage)


async def _repeat(call: Callable[[], Awaitable[int]], tasks: int, seconds: float) -> int:
    async def repeat() -> int:
        done = await call()
        while perf_counter() < end:
            done += await call()
        return done

    end = perf_counter() + seconds
    return sum(await asyncio.gather(*(repeat() for _ in range(tasks))))
