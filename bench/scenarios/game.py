"""What a real game sends: a board for each level, names, ids, groups, windows and players' own tokens."""

import itertools
import math
from dataclasses import replace
from functools import partial

from bench.boards import Batch, Board, Plan, Shape
from bench.crowd import gathered
from bench.load import Run, steady
from bench.report import BASELINE, NAKAMA, Measure
from bench.rig import Rig
from bench.scenarios.inputs import usual
from bench.scenarios.throughput import (
    CONNECTIONS,
    MOST_SINGLES,
    Work,
    record_ratio,
    record_scripts,
    send_arrays,
    send_own_reads,
    send_reads,
    send_singles,
)
from bench.systems import System
from bench.viewers import converge, viewers

PLAYERS_A_LEVEL = 20
GAME_PLAYERS_A_BOARD = 200
GAME_RATE = 2000
"""Requests a second while the game's latency is measured."""
WRITE_EVERY = 10


async def levels(rig: Rig) -> None:
    """A tenth of --players over boards of 20 (5,000 boards), against the same players on one board."""
    one, seconds = usual(rig), rig.options.seconds
    many = replace(one, boards=max(one.players // PLAYERS_A_LEVEL, 1))
    over = f"over {many.boards:,} boards"
    for system in itertools.chain(rig.lives("levels like Nakama"), rig.nakamas("levels")):
        board = await system.board(many.like_nakama())
        singles = await send_singles(system, board, seconds)
        rig.record(
            Measure(f"Single submissions {over}", "/s", {NAKAMA: 3, BASELINE: 2}),
            system,
            singles.rate,
            singles,
        )
        record_scripts(rig, system, over, singles, goal=33)
        check = partial(board.check_page, rows=10)
        tops = await send_own_reads(system, board, partial(board.top, 10), check, seconds)
        rig.record(Measure(f"Top-10 reads {over}", "/s", {NAKAMA: 4, BASELINE: 1.8}), system, tops.rate, tops)

    async def plain_work(system: System, shape: Shape) -> list[Work]:
        board = await system.board(shape)
        return [
            await send_singles(system, board, seconds),
            await send_reads(system, board.reads("rank"), board.check_rank, seconds),
            await send_arrays(system, board, seconds),
        ]

    goals = {"Single submissions": 0.85, "Rank reads": 0.85, "Arrays": 0.5}
    for system in rig.lives("levels"):
        on_one = await plain_work(system, one)  # First, so that the other boards' upkeep does not slow it.
        for (name, goal), against, work in zip(goals.items(), on_one, await plain_work(system, many)):
            rig.record(Measure(f"{name} on one board", "/s"), system, against.rate, against)
            record_ratio(rig, system, f"{name} {over}, against one", work, against, goal)
    rig.stop_spare()


async def extras(rig: Rig) -> None:
    """Arrays with names and ids, with a group, and with four windows, against plain ones."""
    plain, seconds = usual(rig), rig.options.seconds
    for system in rig.lives("extras"):
        against = await send_arrays(system, await system.board(plain), seconds)
        rig.record(Measure("Plain arrays", "/s"), system, against.rate, against)
        for name, shape, goal in (
            ("names and ids", replace(plain, named=True, ids=True), 0.65),
            ("one group", replace(plain, groups=1), 0.55),
            ("4 windows", replace(plain, windows=("all", "daily", "weekly", "monthly")), 0.4),
        ):
            work = await send_arrays(system, await system.board(shape), seconds)
            record_ratio(rig, system, f"Arrays with {name}, against plain", work, against, goal)
    rig.stop_spare()


class Traffic:
    """Requests from players who hold their own tokens. Every tenth submits, and the rest read."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._plan = Plan(board)
        self._batches: list[Batch] = []

    def requests(self, count: int) -> list[bytes]:
        board, chance, requests = self._board, self._board.random, []
        self._batches = []
        for number in range(count):
            index = chance.randrange(max(board.shape.players // 5, 1))
            if number % WRITE_EVERY == 0:
                self._batches.append(self._plan.batch([index], changing=0.5))
                requests.append(board.single(self._batches[-1]))
            else:
                paths = [board.read_path("rank", index), board.read_path("around", index)]
                path = chance.choice([*paths, board.top_path(index, 10)])
                window = chance.choice(board.shape.windows)
                requests.append(board.caller(index).request("GET", f"{path}&window={window}"))
        return requests

    def written(self, run: Run) -> list[Batch]:
        """The submissions among the latest requests that the run got to."""
        return self._batches[: math.ceil(run.count / WRITE_EVERY)]


async def game(rig: Rig) -> None:
    """500 boards, two windows, names, ids and tokens; 10% writes and 90% reads; a fifth of --watchers."""
    players, seconds = usual(rig).players, rig.options.seconds
    boards, watchers = max(players // GAME_PLAYERS_A_BOARD, 2), max(rig.options.watchers // 5, 4)
    shape = Shape(players, boards=boards, windows=("all", "weekly"), named=True, ids=True, tokens=True)
    for system in rig.lives("game"):
        board = await system.board(shape)
        traffic = Traffic(board)
        async with gathered(system.http) as crowd:
            await crowd.join(
                viewers(board, "around", 3 * watchers // 4) + viewers(board, "top", watchers // 4)
            )
            schedule = steady(GAME_RATE, seconds)
            requests = traffic.requests(len(schedule))
            with system.metered() as usage:
                run = await board.http.open_loop(requests, schedule)
            board.apply(traffic.written(run))
            name = f"Game, at {GAME_RATE:,} requests a second"
            rig.record(Measure(f"{name}: median", "ms"), system, run.latency(0.5), usage)
            rig.record(Measure(f"{name}: p99", "ms"), system, run.latency(0.99))

            requests, pushed = traffic.requests(board.most_requests(MOST_SINGLES, seconds)), crowd.messages
            with system.metered() as usage:
                run = await board.http.closed_loop(requests, CONNECTIONS, seconds)
                last = traffic.written(run)[-CONNECTIONS:]
                behind = await board.catch_up(batch[0][0] for batch in last)
            await converge(board, crowd)
            board.apply(traffic.written(run))
            await board.check(last)
            work = Work(run.count, run.seconds + behind, usage, behind=behind)
            note = f"{boards:,} boards. {crowd.messages - pushed:,} pushes to {watchers:,} watchers. {work}"
            rig.record(Measure("Game: requests", "/s"), system, work.rate, note)
    rig.stop_spare()
