"""What a server costs besides its requests: when idle, and when it holds very many boards."""

import asyncio
import time
from dataclasses import replace
from datetime import UTC, datetime

import psycopg

from bench.boards import Shape
from bench.load import Wrong, expect
from bench.report import Measure
from bench.rig import Rig, Setup
from bench.scenarios.aftermath import probing
from bench.scenarios.recovery import time_restart
from bench.systems import System, memory_kib, say

PLAYERS_A_BOARD = 3


async def idle(rig: Rig) -> None:
    """Redis commands and PostgreSQL transactions a second from a server with ten boards and no clients."""
    for system in rig.lives("idle", Setup(postgres=True)):
        await system.board(Shape(1000, boards=10))
        # PostgreSQL counts a connection's last transactions up to ten seconds late.
        await asyncio.sleep(3 * rig.options.seconds)
        before = _traffic(system)
        with system.metered() as usage:
            await asyncio.sleep(4 * rig.options.seconds)
        for name, count in _traffic(system).items():
            rate = (count - before[name]) / usage.seconds
            rig.record(Measure(f"Idle: {name}", "a second", goal=10), system, rate, usage)
    rig.stop_spare()


def _traffic(system: System) -> dict[str, int]:
    """Commands within scripts count too. It asks from another database, so as not to count itself."""
    cluster, _, name = system.server.env["DATABASE_URL"].rpartition("/")
    with psycopg.connect(f"{cluster}/postgres") as database:
        query = "SELECT xact_commit + xact_rollback FROM pg_stat_database WHERE datname = %s"
        [[transactions]] = database.execute(query, [name])
    commands = system.redis[0].call("INFO", "stats")["total_commands_processed"]
    return {"Redis commands": commands, "PostgreSQL transactions": transactions}


async def fleet(rig: Rig) -> None:
    """--boards boards of three players: a restart, a season that ends on all at once, and memory."""
    count = rig.options.boards
    name = f"{count:,} boards"
    for system in rig.lives("fleet"):
        system.http.patience = max(rig.options.long, system.http.patience)
        season_end = await _load_before_season_end(system, count)
        _record_memory(rig, system, f"{name}, loaded")
        late = time.time() - season_end
        if late < 0:
            await _time_rollover(rig, system, name, season_end)
            _record_memory(rig, system, f"{name}, after the rollover")
        await time_restart(rig, system, name)
        _record_memory(rig, system, f"{name}, after the restart")
        if late >= 0:
            raise Wrong(f"no rollover was timed: the season ended {late:.0f} s before the boards were loaded")
    rig.stop_spare()


async def _time_rollover(rig: Rig, system: System, name: str, season_end: float) -> None:
    """Looks in the record, because asking a board for its periods would make them final there and then."""

    def boards_due() -> int:
        return system.recorded(
            "SELECT count(*) FROM boards WHERE due BETWEEN 1 AND ?", (season_end + 1) * 1e6
        )[0]

    def events_due() -> int:
        return system.recorded(
            "SELECT count(*) FROM events WHERE position IS NULL AND type = 'period.final'"
        )[0]

    expect("boards that wait for the season's end", boards_due() >= rig.options.boards, True)
    await asyncio.sleep(season_end - time.time() - 2)
    async with probing(rig, system, f"the rollover of {name}", 3 * rig.options.seconds):
        await asyncio.sleep(season_end - time.time())
        for what, count_left in ("rollover", boards_due), ("rollover, with its events", events_due):
            with system.metered() as usage:
                while (left := count_left()) and time.time() < season_end + system.http.patience:
                    await asyncio.sleep(0.25)
            expect(f"what is left of the {what} after {system.http.patience:g} s", left, 0)
            rig.record(Measure(f"{name}: {what}", "s", goal=30), system, time.time() - season_end, usage)


async def _load_before_season_end(system: System, count: int) -> float:
    """Loads boards whose seasons all end soon afterwards, and returns when.

    That moment is part of each board's settings, so it is foretold from the time that a few take.
    """
    few = max(count // 50, 1)
    sample = Shape(PLAYERS_A_BOARD * few, boards=few, windows=("season", "all"))
    started = time.time()
    await system.board(sample)
    allowed = 5 + 1.4 * (time.time() - started) * count / max(few, 64)
    say(f"{system.name}: the season ends in {allowed:.0f} s")
    end = time.time() + allowed
    season = {"start": datetime.fromtimestamp(end - 86_400, UTC), "every": "PT24H"}
    settings = {"season": season, "grace": "PT0S"}
    board = await system.board(
        replace(sample, players=PLAYERS_A_BOARD * count, boards=count, settings=settings)
    )
    await board.check()
    return end


def _record_memory(rig: Rig, system: System, name: str) -> None:
    parts = system.parts()
    for part in ("worker", "recorder"):
        peak = memory_kib(parts[part][0], "VmHWM") * 1024 / 1e6
        rig.record(Measure(f"{name}: the {part}'s peak memory", "MB", goal=300), system, peak)
