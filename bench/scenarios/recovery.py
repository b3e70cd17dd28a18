"""Starting, restarting, rebuilding Redis, and every client coming back at once."""

import asyncio
from time import perf_counter

from bench.boards import Board, Shape
from bench.crowd import gathered
from bench.load import PATIENCE, percentile
from bench.report import Measure
from bench.rig import Rig, Setup
from bench.scenarios.throughput import send_singles
from bench.systems import System
from bench.viewers import converge, followed, viewers
from tests.support.server import Server
from tests.support.waiting import until


async def reconnect(rig: Rig) -> None:
    """All the watchers connect and subscribe at the same moment, with no jitter."""
    name = f"{rig.options.watchers:,} clients connect at once"
    for system in rig.contenders():
        board = await system.board(rig.shape)
        everyone = viewers(board, "around", rig.options.watchers)
        async with gathered(system.http) as crowd:
            with system.metered() as usage:
                started = perf_counter()
                await crowd.join(everyone, at_once=len(everyone))
            waits = [viewer.heard[0][0] - started for viewer in followed(crowd)]
            await converge(board, crowd)
        rig.record(Measure(f"{name}: median wait for a snapshot", "s"), system, percentile(waits, 0.5))
        rig.record(Measure(f"{name}: the last snapshot", "s"), system, usage.seconds, usage)


async def start(rig: Rig) -> None:
    """From `live serve` to ready with an empty data dir, and to the first write with a full Redis."""
    system = rig.live()
    await system.board(rig.shape)
    fresh, started = Server(rig.folder()), perf_counter()
    with fresh:
        rig.record(
            Measure("Start with an empty data dir, until ready", "s"), system, perf_counter() - started
        )
    started = perf_counter()
    await system.restart()
    measure = Measure(f"Stop and start with {rig.shape.players:,} players, until a write is answered", "s")
    rig.record(measure, system, perf_counter() - started)


async def restart(rig: Rig) -> None:
    """A clean restart, and then a kill after writes, with three times --players in the private Redis."""
    for system in rig.lives("restart", Setup(private_redis=True)):
        board = await system.board(Shape(3 * rig.options.players))
        name = f"{board.shape.players:,} players"
        await time_restart(rig, system, name)
        await send_singles(system, board, rig.options.seconds)
        began = perf_counter()
        await asyncio.to_thread(system.server.kill)
        await system.start()
        measure = Measure(f"{name}: everything is killed, until a write is answered", "s")
        rig.record(measure, system, perf_counter() - began)
        await board.check()


async def time_restart(rig: Rig, system: System, name: str) -> None:
    began = perf_counter()
    await system.stop()
    stopped = perf_counter()
    await system.start()
    measure = Measure(f"{name}: a clean restart, until a write is answered", "s")
    rig.record(measure, system, perf_counter() - began, f"{stopped - began:.1f} s of it to stop")


async def rebuild(rig: Rig) -> None:
    """From wiping Redis under the running server until the main board answers again."""
    system = rig.live()
    await time_rebuild(rig, system, await system.board(rig.shape))


async def time_rebuild(rig: Rig, system: System, board: Board) -> None:
    system.redis[0].call("FLUSHALL", "ASYNC")
    with system.metered() as usage:
        await board.http.call("GET", board.read_path("rank", 0))
    measure = Measure("Entries rebuilt from the record", "/s", goal=100_000)
    rig.record(measure, system, board.shape.players / usage.seconds, f"{usage.seconds:.1f} s. {usage}")
    await board.check()


async def failover(rig: Rig) -> None:
    """A Redis with three times --players goes back by two seconds of writes, and is then wiped."""
    for system in rig.lives("failover"):
        system.http.patience = max(rig.options.long, system.http.patience)
        board, small = await system.board(Shape(3 * rig.options.players)), await system.board(Shape(1))
        name, redis = f"{board.shape.players:,} players", system.redis[0]
        await _time_failover(rig, system, board, name)
        redis.call("FLUSHALL", "ASYNC")
        began = perf_counter()
        for which, each, goal in ("a small board", small, 2), ("the large one", board, None):
            await each.http.call("GET", each.read_path("rank", 0))
            measure = Measure(f"{name}: Redis is wiped, until {which} answers", "s", goal=goal)
            rig.record(measure, system, perf_counter() - began)
        await board.check()
    rig.stop_spare()


async def failover_on_a_cluster(rig: Rig) -> None:
    """The same for the fullest node of a cluster, with the board on eight shards."""
    for system in rig.lives("failover-cluster", Setup(cluster=True)):
        board = await system.board(Shape(3 * rig.options.players, shards=8))
        await _time_failover(rig, system, board, f"{board.shape.players:,} players on a cluster")
    rig.stop_spare()


async def _time_failover(rig: Rig, system: System, board: Board, name: str) -> None:
    redis = max(system.redis, key=lambda node: node.call("INFO", "memory")["used_memory"])
    redis.call("BGSAVE")
    await until(lambda: not redis.call("INFO", "persistence")["rdb_bgsave_in_progress"], 5 * PATIENCE)
    work = await send_singles(system, board, 2)
    await asyncio.to_thread(redis.roll_back)
    began = perf_counter()
    await board.http.call("GET", board.read_path("rank", 0))
    measure = Measure(f"{name}: a failover that loses 2 s of writes, until a read is answered", "s", goal=2)
    rig.record(measure, system, perf_counter() - began, f"{work.done:,} submissions came after the snapshot")
    await board.check()
