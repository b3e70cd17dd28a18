"""Sharded boards on a Redis Cluster of three nodes: the figures that size a large deployment."""

import asyncio
import itertools
from dataclasses import replace
from functools import partial

from bench.boards import ARRAY, Board, Plan, Shape
from bench.load import steady
from bench.report import Measure
from bench.rig import Rig
from bench.scenarios.throughput import Work, send_arrays, send_reads, time_reads
from bench.systems import System, memory_kib, say

SHARDS = (1, 4, 16, 100)
CLUSTER_SHARDS = 24
"""Eight for each node, and under a million players in each."""
READS_A_SECOND = 200
MEMORY_SETTLES = 2


async def shards(rig: Rig) -> None:
    """CPU per update and per rank read at 1, 4, 16 and 100 shards: a fifth of --players, on PostgreSQL."""
    system, seconds = rig.spare("shards", cluster=True, postgres=True), rig.options.seconds
    for count in SHARDS:
        board = await system.board(Shape(rig.options.players // 5, shards=count))
        name = f"{count} shard{'s' * (count > 1)}"
        updates = await send_arrays(system, board, seconds, changing=1)
        _record_cpu(rig, system, f"{name}: CPU per update", updates, list(updates.usage.cpu))
        reads = await send_reads(system, board.reads("rank"), board.check_rank, seconds / 2)
        _record_cpu(rig, system, f"{name}: CPU per rank read", reads, ["worker", "Redis"])
        schedule = steady(READS_A_SECOND, seconds / 2)
        await time_reads(rig, system, f"{name}: rank read", board.reads("rank"), board.check_rank, schedule)


def _record_cpu(rig: Rig, system: System, name: str, work: Work, parts: list[str]) -> None:
    cost = {part: cpu / work.done * 1e6 for part, cpu in work.usage.cpu.items()}
    rig.record(Measure(name, "µs"), system, sum(cost.values()), f"At {work.rate:,.0f} a second. {work}")
    for part in parts:
        rig.record(Measure(f"{name}, {part}", "µs"), system, cost[part])


async def cluster(rig: Rig) -> None:
    """A fifth of --scale-players on one exact board, on SQLite: load time, bytes an entry, and reads."""
    system, seconds = rig.spare("cluster", cluster=True), rig.options.seconds
    board = await system.empty_board(Shape(rig.options.scale_players // 5, shards=CLUSTER_SHARDS))
    await load(rig, system, board, most_bytes=220)
    name, players = f"{board.shape.players:,} players", board.shape.players
    await board.check()

    schedule = steady(READS_A_SECOND, 2.5 * seconds)
    await time_reads(
        rig, system, f"{name}: rank read", board.reads("rank"), board.check_rank, schedule, goal=10
    )
    reads = await send_reads(system, board.reads("rank"), board.check_rank, seconds / 2)
    rig.record(Measure(f"{name}: rank reads", "/s"), system, reads.rate, reads)
    middle = itertools.repeat(board.http.request("GET", f"{board.path}/top?start={players // 2}&limit=100"))
    check = partial(board.check_page, rows=100)
    await time_reads(rig, system, f"{name}: the middle page", middle, check, steady(10, seconds / 2))
    await ranks_beside_writes(rig, system, board)


async def ranks_beside_writes(rig: Rig, system: System, board: Board) -> None:
    name, seconds = f"{board.shape.players:,} players", rig.options.seconds
    writes, ranks = steady(50, seconds), board.reads("rank")
    batches = Plan(board).batches(len(writes), 100)
    arrays = [*map(board.array, batches)]
    written, read = await asyncio.gather(
        board.http.open_loop(arrays, writes), board.http.open_loop(ranks, steady(READS_A_SECOND, seconds))
    )
    board.apply(batches)
    measure = Measure(f"{name}: rank read at 5,000 scores a second, p99", "ms", goal=10)
    note = f"median {read.latency(0.5):.1f} ms; the submissions' median {written.latency(0.5):.0f} ms"
    rig.record(measure, system, read.latency(0.99), note)


async def redis_bytes(system: System) -> list[int]:
    """Each node's memory once it has stopped falling. A banded board sheds leaders after a load."""

    def used() -> list[int]:
        return [node.call("INFO", "memory")["used_memory"] for node in system.redis]

    while True:
        earlier = used()
        await asyncio.sleep(MEMORY_SETTLES)
        if sum(now := used()) > 0.99 * sum(earlier):
            return now


async def load(rig: Rig, system: System, board: Board, most_bytes: int) -> None:
    """If time runs out, the board and its model are cut down to the players who were loaded."""

    async def report_progress() -> None:
        while True:
            await asyncio.sleep(30)
            say(f"{(await board.http.call('GET', f'{board.path}/top?limit=1'))['total']:,} players so far")

    before, progress = await redis_bytes(system), asyncio.create_task(report_progress())
    with system.metered() as usage:
        run = await board.fill(rig.options.long)
    progress.cancel()
    players = min(run.count * ARRAY, board.shape.players)
    del board.scores[players:]
    board.shape = replace(board.shape, players=players)

    name = f"{players:,} players"
    rig.record(
        Measure(f"{name}: load time", "s"),
        system,
        run.seconds,
        f"{players / run.seconds:,.0f} a second. {usage}",
    )
    grown = [after - earlier for after, earlier in zip(await redis_bytes(system), before)]
    resident = sum(memory_kib(node.pid) for node in system.redis) * 1024 / players
    shares = ", ".join(f"{size / sum(grown):.0%}" for size in grown)
    note = f"{resident:.0f} resident. The nodes hold {shares}"
    rig.record(
        Measure(f"{name}: Redis memory an entry", "bytes", goal=most_bytes),
        system,
        sum(grown) / players,
        note,
    )
    on_disk = sum(file.stat().st_size for file in system.server.data_dir.glob("record.db*"))
    trail = "with its trail" if board.shape.settings.get("history", True) else "with no trail"
    rig.record(Measure(f"{name}: record on disk an entry", "bytes"), system, on_disk / players, trail)
