"""`live import` and `live export`, run as commands."""

import asyncio
import contextlib
import csv
import subprocess
from pathlib import Path

from bench.boards import ARRAY, ARRAY_CONNECTIONS, Board, Shape, player_id, player_name
from bench.load import expect
from bench.report import Measure
from bench.rig import Rig
from bench.systems import System, memory_kib
from tests.support.server import LIVE, environment


def named(players: int) -> Shape:
    return Shape(players, named=True)


async def import_(rig: Rig) -> None:
    """A CSV file of named players in random order; and a tenth as many, beside the same rows as arrays."""
    system, tenth = rig.spare("named"), named(rig.options.players // 10)
    board = await system.empty_board(tenth)
    rows = _shuffled(board)
    requests = [board.array(rows[start : start + ARRAY]) for start in range(0, len(rows), ARRAY)]
    with system.metered() as usage:
        run = await board.http.closed_loop(requests, ARRAY_CONNECTIONS)
    rig.record(Measure(f"{len(rows):,} rows as arrays", "/s"), system, len(rows) / run.seconds, usage)

    for shape in (tenth, named(rig.options.players)):
        board, file = await system.empty_board(shape), rig.folder() / "scores.csv"
        with file.open("w", newline="", encoding="utf-8") as text:
            table = csv.writer(text)
            table.writerow(["player", "name", "score"])
            table.writerows(
                (player_id(index), player_name(index), score) for index, score in _shuffled(board)
            )
        await _command(rig, system, "import", board, file)
        await board.check()


async def export(rig: Rig) -> None:
    """The named players, to a CSV file."""
    system, file = rig.spare("named"), rig.folder() / "scores.csv"
    board = await system.board(named(rig.options.players))
    await _command(rig, system, "export", board, file)
    with file.open(newline="", encoding="utf-8-sig") as text:
        rows = csv.reader(text)
        column = next(rows).index("score")
        expect("the scores, in order", [int(row[column]) for row in rows], sorted(board.scores, reverse=True))


def _shuffled(board: Board) -> list[tuple[int, int]]:
    return board.random.sample(list(enumerate(board.scores)), len(board.scores))


async def _command(rig: Rig, system: System, verb: str, board: Board, file: Path) -> None:
    """Timed from the command's start to its exit."""
    env = environment({"LIVE_URL": system.server.url, "LIVE_API_KEY": system.http.key})
    log, peak = file.with_suffix(".log"), 0
    with log.open("wb") as output, system.metered() as usage:
        process = subprocess.Popen([LIVE, verb, board.name, file], env=env, stdout=output, stderr=output)
        try:
            while process.poll() is None:
                with contextlib.suppress(IndexError):  # It has just ended.
                    peak = memory_kib(process.pid, "VmHWM")
                await asyncio.sleep(0.02)
        finally:
            process.kill()
            process.wait()
    expect(f"the status of `live {verb}`, which said {log.read_text()[-1000:]!r}", process.returncode, 0)
    name = f"`live {verb}` of {board.shape.players:,} rows"
    rig.record(
        Measure(name, "/s"), system, board.shape.players / usage.seconds, f"{usage.seconds:.1f} s. {usage}"
    )
    rig.record(Measure(f"{name}: peak memory", "MiB"), system, peak / 1024)
