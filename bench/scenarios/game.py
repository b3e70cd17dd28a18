"""What a real game sends: a board for each level, names, ids, groups, windows and players' own tokens."""

import itertools
import math
import time
from dataclasses import replace
from functools import partial

import jwt
import msgspec

from bench.boards import Batch, Board, Plan, Shape, player_id
from bench.crowd import gathered
from bench.load import Http, Run, steady
from bench.report import NAKAMA, Measure
from bench.rig import TOKEN_SECRET, Rig
from bench.scenarios.inputs import usual
from bench.scenarios.throughput import (
    CONNECTIONS,
    MOST_SINGLES,
    Work,
    record_ratio,
    send_arrays,
    send_reads,
    send_singles,
)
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
    for system in itertools.chain(rig.lives("levels"), rig.nakamas("levels")):
        if system.is_live:  # First, so that the other boards' upkeep does not slow it.
            board = await system.board(one)
            one_singles = await send_singles(system, board, seconds)
            one_ranks = await send_reads(system, board.reads("rank"), board.check_rank, seconds)
            one_arrays = await send_arrays(system, board, seconds)

        board = await system.board(many)
        singles = await send_singles(system, board, seconds)
        rig.record(Measure(f"Single submissions {over}", "/s", {NAKAMA: 3}), system, singles.rate, singles)
        tops = await send_reads(system, board.tops(10), partial(board.check_page, rows=10), seconds)
        rig.record(Measure(f"Top-10 reads {over}", "/s", {NAKAMA: 5}), system, tops.rate, tops)

        if system.is_live:
            ranks = await send_reads(system, board.reads("rank"), board.check_rank, seconds)
            arrays = await send_arrays(system, board, seconds)
            for name, work, against, goal in (
                ("Single submissions", singles, one_singles, 0.85),
                ("Rank reads", ranks, one_ranks, 0.85),
                ("Arrays", arrays, one_arrays, 0.5),
            ):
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
        claims = {"role": "player", "boards": [f"{board.prefix}*"], "exp": int(time.time()) + 86_400}
        self._clients = [
            Http(board.http.port, jwt.encode(claims | {"sub": player_id(index)}, TOKEN_SECRET))
            for index in range(max(board.shape.players // 5, 1))
        ]
        self._batches: list[Batch] = []

    def requests(self, count: int) -> list[bytes]:
        board, chance, requests = self._board, self._board.random, []
        self._batches = []
        for number in range(count):
            index = chance.randrange(len(self._clients))
            client = self._clients[index]
            if number % WRITE_EVERY == 0:
                self._batches.append(self._plan.batch([index], changing=0.5))
                body = msgspec.json.encode(board.items(self._batches[-1])[0])
                requests.append(client.request("POST", f"{board.path_of(index)}/scores", body))
            else:
                paths = [board.read_path("rank", index), board.read_path("around", index)]
                path = chance.choice([*paths, board.top_path(index, 10)])
                requests.append(client.request("GET", f"{path}&window={chance.choice(board.shape.windows)}"))
        return requests

    def written(self, run: Run) -> list[Batch]:
        """The submissions among the latest requests that the run got to."""
        return self._batches[: math.ceil(run.count / WRITE_EVERY)]


async def game(rig: Rig) -> None:
    """500 boards, two windows, names, ids and tokens; 10% writes and 90% reads; a fifth of --watchers."""
    players, seconds = usual(rig).players, rig.options.seconds
    boards, watchers = max(players // GAME_PLAYERS_A_BOARD, 2), max(rig.options.watchers // 5, 4)
    settings = {"player_submit": True}
    shape = Shape(players, boards=boards, windows=("all", "weekly"), named=True, ids=True, settings=settings)
    # Players keep within their allowance of requests, however few of them there are.
    most = min(math.ceil(MOST_SINGLES * seconds), 10 * players)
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

            requests, pushed = traffic.requests(most), crowd.messages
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
