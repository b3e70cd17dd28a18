"""How long a change of rules takes on a board that holds scores."""

import asyncio
import time
from typing import Any

from bench.load import expect
from bench.report import Measure
from bench.rig import Rig
from bench.systems import System
from live.wire import MAX_ARRAY

_CHANGES: dict[str, dict[str, Any]] = {
    "ties": {"ties": "shared"},
    "decimals": {"decimals": 2},
    "the order of a sum": {"order": "asc"},
    "keep": {"keep": "best"},
}
_MOST_REFOLDED = 100_000


async def rules(rig: Rig) -> None:
    """Each change in turn, on boards whose players have one score each, until the board answers again."""
    system = rig.spare("rules")
    for size in 100, rig.options.players // 100, rig.options.players // 10, rig.options.players:
        path = f"/v1/boards/changing-{size}"
        await fill(system, path, size)
        for name, change in _CHANGES.items():
            if size <= _MOST_REFOLDED or name != "keep":
                began = time.perf_counter()
                await changed(system, path, change)
                rig.record(Measure(f"{size:,} players: {name}", "s"), system, time.perf_counter() - began)
        top = await system.http.call("GET", f"{path}/top?limit=1")
        expect("the lowest score and the total", (top["entries"][0]["score"], top["total"]), (1, size))
        await system.http.call("DELETE", path)


async def fill(system: System, path: str, size: int) -> None:
    await system.http.call("PUT", path, {"keep": "sum"})
    for first in range(0, size, MAX_ARRAY):
        scores = [{"player": f"p{n}", "score": n + 1} for n in range(first, min(size, first + MAX_ARRAY))]
        await system.http.call("POST", f"{path}/scores", scores)
    await system.http.call("GET", f"{path}/history?player=p0")  # This waits for the record's tables.


async def changed(system: System, path: str, change: dict[str, Any]) -> None:
    board = await system.http.call("PUT", path, change)
    while board["resharding"]:
        await asyncio.sleep(0.1)
        board = await system.http.call("GET", path)
