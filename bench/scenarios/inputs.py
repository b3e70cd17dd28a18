"""The same work on other inputs. Each differs from `plain` in one way."""

import math
from dataclasses import replace

from bench.boards import Plan, Shape
from bench.load import steady
from bench.report import Measure
from bench.rig import Rig
from bench.scenarios.throughput import acknowledge, send_arrays, send_reads, send_singles
from bench.systems import System

STEADY_RATE = 500
GROUP_SIZE = 50


def usual(rig: Rig) -> Shape:
    return Shape(rig.options.players // 10)


async def compare(rig: Rig, label: str, shape: Shape, skewed: bool = False, encoding: str = "json") -> None:
    """Times single submissions, arrays and rank reads. The recipe takes part where it has the feature."""
    seconds = 0.4 * rig.options.seconds
    if shape == rig.shape:
        systems = rig.contenders()
    elif encoding == "json" and replace(shape, boards=1) == Shape(shape.players, shape.span):
        systems = rig.contenders(spare="inputs")
    else:
        systems = rig.lives(spare="inputs")
    for system in systems:
        board = await system.board(shape)
        reads = board.reads("rank", skewed, encoding)
        work = {
            "single submissions": await send_singles(system, board, seconds, skewed, encoding),
            "rank reads": await send_reads(system, reads, board.check_rank, seconds, encoding),
        }
        if shape.boards == 1 or system.is_live:  # A recipe's array goes to one board.
            work["submissions in arrays"] = await send_arrays(system, board, seconds, skewed, encoding)
        for name, done in work.items():
            rig.record(Measure(f"{label}: {name}", "/s"), system, done.rate, done)


async def large(rig: Rig) -> None:
    """The main board: ten times the players of plain."""
    await compare(rig, f"{rig.shape.players:,} players", rig.shape)


async def plain(rig: Rig) -> None:
    """A tenth of --players, uniform, on one board with one window and one shard, in JSON."""
    await compare(rig, f"{usual(rig).players:,} players", usual(rig))


async def small(rig: Rig) -> None:
    """100 players."""
    await compare(rig, "100 players", Shape(100))


async def skewed(rig: Rig) -> None:
    """A few players make most of the requests."""
    await compare(rig, "Skewed", usual(rig), skewed=True)


async def ties(rig: Rig) -> None:
    """The players start with ten different scores between them."""
    await compare(rig, "Mostly ties", replace(usual(rig), span=10))


async def msgpack(rig: Rig) -> None:
    """MessagePack both ways."""
    await compare(rig, "MessagePack", usual(rig), encoding="msgpack")


async def windows(rig: Rig) -> None:
    """Four windows."""
    await compare(rig, "4 windows", replace(usual(rig), windows=("all", "daily", "weekly", "monthly")))


async def sharded(rig: Rig) -> None:
    """Four shards on one Redis."""
    await compare(rig, "4 shards", replace(usual(rig), shards=4))


async def groups(rig: Rig) -> None:
    """Each submission names a group: the same one, then one of many groups of 50."""
    many = math.ceil(usual(rig).players / GROUP_SIZE)
    await compare(rig, "1 group", replace(usual(rig), groups=1))
    await compare(rig, f"{many:,} groups", replace(usual(rig), groups=many))


async def boards(rig: Rig) -> None:
    """Boards of ten players: 10,000 of them at full size."""
    many = math.ceil(usual(rig).players / 10)
    await compare(rig, f"{many:,} boards", replace(usual(rig), boards=many))


VARIED = {
    "large": large,
    "plain": plain,
    "small": small,
    "skewed": skewed,
    "ties": ties,
    "msgpack": msgpack,
    "windows": windows,
    "sharded": sharded,
    "groups": groups,
    "boards": boards,
}


async def burst(rig: Rig) -> None:
    """The latency of single submissions at 500 a second, then in a tenfold burst."""
    for system in rig.contenders():
        await _on_schedule(rig, system, "Steady", STEADY_RATE, rig.options.seconds / 2)
        await _on_schedule(rig, system, "Tenfold burst", 10 * STEADY_RATE, rig.options.seconds / 2)


async def _on_schedule(rig: Rig, system: System, label: str, rate: int, seconds: float) -> None:
    board, schedule = await system.board(rig.shape), steady(rate, seconds)
    batches = Plan(board).batches(len(schedule), 1)
    requests = [board.single(batch) for batch in batches]
    with system.metered() as usage:
        run = await board.http.open_loop(requests, schedule)
    await acknowledge(board, batches, run)
    name = f"{label}, {rate:,} submissions a second"
    rig.record(Measure(f"{name}: median", "ms"), system, run.latency(0.5), usage)
    rig.record(Measure(f"{name}: p99", "ms"), system, run.latency(0.99))
