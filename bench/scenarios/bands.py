"""Boards with an exact top and estimated ranks below it, which keep no history."""

import itertools
import shutil
from dataclasses import replace

from bench.boards import SPREADS, Board, Shape
from bench.load import Wrong
from bench.report import Measure
from bench.rig import Rig, Setup
from bench.scenarios.recovery import time_rebuild, time_restart
from bench.scenarios.sharding import load, ranks_beside_writes, redis_bytes
from bench.scenarios.throughput import send_arrays, send_reads
from bench.systems import System, say

DISK_A_PLAYER = 200
"""Bytes to allow: the record, its write-ahead log, and what the private Redis saves when it stops."""
SAMPLED_RANKS = 500


def banded(rig: Rig, players: int) -> Shape:
    exact_top = rig.options.exact_top
    return Shape(players, settings={"exact_top": exact_top, "history": False} if exact_top else {})


async def scale(rig: Rig) -> None:
    """--scale-players on one banded board: loading, bytes an entry, ranks, a restart and a rebuild."""
    room = shutil.disk_usage(rig.options.out).free // DISK_A_PLAYER
    if room < rig.options.scale_players:
        say(f"The free disk allows only {room:,} players")
    system = rig.spare_with("scale", Setup(private_redis=True))
    system.http.patience = max(4 * rig.options.long, system.http.patience)
    board = await system.empty_board(banded(rig, min(room, rig.options.scale_players)))
    await load(rig, system, board, most_bytes=50)
    name = f"{board.shape.players:,} players"
    await _record_error(rig, system, board, name)
    await time_restart(rig, system, name)
    await board.check()
    await ranks_beside_writes(rig, system, board)
    await time_rebuild(rig, system, board)
    system.server.kill()  # A clean stop would save it all first.
    rig.stop_spare()


async def bands(rig: Rig) -> None:
    """Banded boards of up to --players: arrays, bytes with UUIDs, other spreads of scores, 100 shards."""
    system, seconds = rig.spare("bands"), rig.options.seconds
    measure = Measure("Banded: submissions in arrays, over all players", "/s", {"recipe": 0.6})
    for contender in (system, *rig.recipes()):
        board = await contender.board(banded(rig, rig.options.players) if contender.is_live else rig.shape)
        work = await send_arrays(contender, board, 2.5 * seconds)
        rig.record(measure, contender, work.rate, work)

    shape = banded(rig, rig.options.players // 2)
    before = sum(await redis_bytes(system))
    await system.board(replace(shape, uuids=True))
    each = (sum(await redis_bytes(system)) - before) / shape.players
    rig.record(Measure("Banded: Redis memory an entry, with UUIDs", "bytes", goal=80), system, each)

    shape = banded(rig, rig.options.players // 5)
    for spread in SPREADS:
        await _record_error(
            rig, system, await system.board(replace(shape, spread=spread)), f"Banded, {spread}"
        )

    boards = [
        await system.board(replace(banded(rig, rig.options.players), shards=shards)) for shards in (1, 100)
    ]
    # Each shard keeps its own leaders in order, so with many shards the first of the tail are among them.
    for name, past in (
        ("a tail rank", rig.options.exact_top),
        ("a lower-half rank", rig.options.players // 2),
    ):
        one, many = [await _rank_cost(system, board, past, seconds) for board in boards]
        measure = Measure(f"Banded: CPU of {name} on 100 shards, against one", "%", goal=120)
        rig.record(measure, system, 100 * many / one, f"{many:.0f} against {one:.0f} µs")
    rig.stop_spare()


async def _rank_cost(system: System, board: Board, past: int, seconds: float) -> float:
    """Microseconds of CPU for the rank of a player who stands behind place `past`."""
    await board.check()
    players = [index for index in board.pick(5000) if board.places(index)[0] > past]
    if not players:
        raise Wrong(f"nobody stands behind place {past:,}: give more --players")
    reads = [board.http.request("GET", board.read_path("rank", index)) for index in players]
    work = await send_reads(system, itertools.cycle(reads), board.check_rank, seconds)
    return sum(work.usage.cpu.values()) / work.done * 1e6


async def _record_error(rig: Rig, system: System, board: Board, name: str) -> None:
    """An estimate may be off by 1% of the true rank, or 50 places. A wrong range fails the scenario."""
    await board.check()
    worst, estimated = 0.0, 0
    for index in board.pick(SAMPLED_RANKS):
        entry, places = await board.http.call("GET", board.read_path("rank", index)), board.places(index)
        board.check_rank(entry)
        error = max(places[0] - entry["rank"], entry["rank"] - places[-1], 0)
        worst = max(worst, error / max(places[0] / 100, 50))
        estimated += entry.get("estimated", False)
    measure = Measure(f"{name}: the worst rank's error, of what is allowed", "%", goal=100)
    rig.record(measure, system, 100 * worst, f"{estimated} of {SAMPLED_RANKS} sampled ranks were estimates")
