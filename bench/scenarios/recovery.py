"""Starting, restarting, rebuilding Redis, and every client coming back at once."""

from time import perf_counter

from bench.boards import Board, Shape
from bench.crowd import gathered
from bench.load import percentile
from bench.report import Measure
from bench.rig import Rig, Setup
from bench.systems import System
from bench.viewers import converge, followed, viewers
from tests.support.server import Server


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
    """A clean stop and start with the private Redis, which holds three times --players."""
    for system in rig.lives("restart", Setup(private_redis=True)):
        board = await system.board(Shape(3 * rig.options.players))
        await time_restart(rig, system, f"{board.shape.players:,} players")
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
