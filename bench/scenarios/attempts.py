"""What keeping attempts costs a write, and how long putting one right takes."""

import statistics
import time
from collections import defaultdict
from collections.abc import Awaitable
from dataclasses import replace
from typing import Any

from bench.boards import Plan, Shape
from bench.load import PATIENCE, expect
from bench.report import BASELINE, Measure
from bench.rig import Rig
from bench.scenarios.inputs import usual
from bench.scenarios.throughput import ARRAY, Work, acknowledge, catch_up, send_arrays, send_singles
from bench.systems import System
from live.client import Client
from live.wire import MAX_ARRAY, MAX_REPLAY
from tests.support.waiting import until

ROUNDS = 4
REPEATS = 9


async def trail(rig: Rig) -> None:
    """The record's size and the speed of writes with one window and with four. Servers take turns."""
    for windows in ("all",), ("all", "daily", "weekly", "monthly"):
        shape, name = replace(usual(rig), windows=windows), f"{len(windows)} window{'s' * (len(windows) > 1)}"
        systems = rig.side_by_side(name)
        for system in systems:
            size = await _bytes_a_change(system, shape)
            rig.record(
                Measure(f"The record for each change, with {name}", "bytes", {BASELINE: 1}), system, size
            )
        for kind, send in ("Submissions in arrays", send_arrays), ("Single submissions", send_singles):
            works = defaultdict[str, list[Work]](list)
            for number in range(ROUNDS):
                for system in systems[:: -1 if number % 2 else 1]:
                    works[system.name].append(
                        await send(system, await system.board(shape), rig.options.seconds / 2)
                    )
            for system in systems:
                middle = sorted(works[system.name], key=lambda work: work.rate)[ROUNDS // 2]
                rate = statistics.mean(work.rate for work in works[system.name])
                rig.record(Measure(f"{kind}, with {name}", "/s", {BASELINE: 1}), system, rate, middle)


async def _bytes_a_change(system: System, shape: Shape) -> float:
    """Of all the record's pages in use, once each player has had about two scores that counted."""
    board = await system.board(shape)
    batches = Plan(board).batches(max(2 * shape.players // ARRAY, 1), ARRAY, 0.5)
    run = await board.http.closed_loop(map(board.array, batches), 1)
    await catch_up(board, batches, run)
    await acknowledge(board, batches, run)
    pages = "(SELECT * FROM pragma_page_count) - (SELECT * FROM pragma_freelist_count)"
    size, changes = system.recorded(
        f"SELECT ({pages}) * (SELECT * FROM pragma_page_size), count(*) FROM trail"
    )
    return size / changes


async def timed(work: Awaitable[Any]) -> float:
    began = time.perf_counter()
    await work
    return 1000 * (time.perf_counter() - began)


async def attempts(rig: Rig) -> None:
    """Listing and editing few and many attempts, amending a final season under a cup, and a replay."""
    system = rig.spare("attempts")
    for count in 10, min(MAX_ARRAY, rig.options.players):
        await _list_and_edit(rig, system, count)
    await _amend(rig, system)
    await _replay(rig, system)


async def _list_and_edit(rig: Rig, system: System, count: int) -> None:
    call, path = system.http.call, f"/v1/boards/sum-{count}"
    await call("PUT", path, {"keep": "sum"})
    await call("POST", f"{path}/scores", [{"player": "a", "score": 1}] * count)
    listed = (await call("GET", f"{path}/attempts?player=a"))["attempts"][:REPEATS]
    lists = [await timed(call("GET", f"{path}/attempts?player=a")) for _ in listed]
    edits = [
        await timed(call("PUT", f"{path}/attempts/{each['id']}", {"state": "withdrawn"})) for each in listed
    ]
    expect("the total", (await call("GET", f"{path}/rank?player=a"))["score"], count - len(listed))
    for name, times in ("Listing", lists), ("Withdrawing one of", edits):
        rig.record(Measure(f"{name} {count:,} attempts: median", "ms"), system, statistics.median(times))


async def _amend(rig: Rig, system: System) -> None:
    call, seasons = system.http.call, {"windows": ("season",), "grace": "PT0S"}
    board = await system.board(replace(usual(rig), windows=("season",), settings={"grace": "PT0S"}))
    await call("PUT", "/v1/boards/cup", seasons | {"from": {"boards": [board.name], "points": [25, 18, 15]}})
    await call("POST", f"{board.path}/seasons", {"end": "S1"})

    async def has_told(kind: str) -> bool:
        return bool((await call("GET", f"/v1/events?boards=cup&types={kind}"))["events"])

    await until(lambda: has_told("period.final"), 8 * PATIENCE)
    leader = (await call("GET", f"{board.path}/top?period=S1&limit=1"))["entries"][0]["player"]
    name = f"Withdrawing the winner of a final season of {board.shape.players:,}"
    answered = await timed(
        call("POST", f"{board.path}/corrections?period=S1", {"player": leader, "withdraw": True})
    )
    told = await timed(until(lambda: has_told("period.revised"), PATIENCE))
    rig.record(Measure(name, "ms"), system, answered)
    rig.record(Measure(f"{name}: until a cup has followed and told of it", "ms"), system, answered + told)


async def _replay(rig: Rig, system: System) -> None:
    ghost, ups, downs = bytes(MAX_REPLAY), [], []
    async with Client(system.server.url, system.server.key) as client:
        await client.put_board("ghosts", replays={"top": 100})
        for player in range(REPEATS):
            ups.append(
                await timed(client.upload_replay("ghosts", await client.submit("ghosts", player, 1), ghost))
            )
            downs.append(await timed(client.replay("ghosts", player)))
        expect("the replay's size", len(await client.replay("ghosts", 0) or b""), MAX_REPLAY)
    for name, times in ("Uploading", ups), ("Downloading", downs):
        rig.record(
            Measure(f"{name} a replay of 1 MiB in Python: median", "ms"), system, statistics.median(times)
        )
