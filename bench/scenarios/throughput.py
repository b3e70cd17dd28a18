"""Closed-loop throughput: submissions, single and in arrays, and reads."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec

from bench.boards import ARRAY, ARRAY_CONNECTIONS, CODECS, FRIENDS, Batch, Board, Plan
from bench.crowd import ask_over_sockets
from bench.load import Run, Wrong, expect
from bench.report import BASELINE, NAKAMA, RATIO, Measure, number
from bench.rig import Rig
from bench.systems import System, Usage

CONNECTIONS = 64
HOT_PLAYERS = 10_000
HOT_CHANGES = 10
"""How many submissions in an array over the hot players change a score."""

# Requests are built before a run, for at most these rates. A faster server finishes early.
MOST_SINGLES = 20_000
MOST_READS = 40_000
MOST_FRIENDS = 6000
MOST_ARRAYS = 120
MOST_HOT_ARRAYS = 2000


@dataclass
class Work:
    done: int
    """Submissions or reads."""
    seconds: float
    usage: Usage
    changed: int | None = None
    behind: float = 0
    """The part of the seconds spent after the last answer, until the record's tables had caught up."""

    @property
    def rate(self) -> float:
        return self.done / self.seconds

    def __str__(self) -> str:
        share = "" if self.changed is None else f"{self.changed / self.done:.1%} changed a score. "
        each = number(sum(self.usage.cpu.values()) / self.done * 1e6)
        behind = f"The tables caught up in {self.behind:.2f} s. " if self.behind else ""
        return f"{share}{behind}{each} µs of CPU each. {self.usage}"


def record_ratio(rig: Rig, system: System, name: str, work: Work, against: Work, goal: float | None) -> None:
    note = f"{work.rate:,.0f} against {against.rate:,.0f} a second. {work}"
    rig.record(Measure(name, RATIO, goal=goal), system, work.rate / against.rate, note)


async def catch_up(board: Board, batches: list[Batch], run: Run) -> float:
    """The seconds from the run's end until the tables hold it, on the boards that were written last."""
    last = batches[: run.count][-CONNECTIONS:]
    return await board.catch_up(batch[-1][0] for batch in last)


async def acknowledge(board: Board, batches: list[Batch], run: Run) -> int:
    """Brings the model up to date, checks the board against it, and returns how many scores changed."""
    changed = board.apply(batches[: run.count])
    await board.check(batches[: run.count : math.ceil(run.count / 20)])
    return changed


async def send_singles(
    system: System, board: Board, seconds: float, skewed: bool = False, encoding: str = "json"
) -> Work:
    batches = Plan(board).batches(board.most_requests(MOST_SINGLES, seconds), 1, skewed=skewed)
    requests = [board.single(batch, encoding) for batch in batches]
    with system.metered() as usage:
        run = await board.http.closed_loop(requests, CONNECTIONS, seconds)
        behind = await catch_up(board, batches, run)
    for nth, body in run.samples.items():
        entry, [(index, score)] = board.as_entry(CODECS[encoding].decode(body)), batches[nth]
        if entry["player"] != board.player_id(index) or entry["score"] < score or entry["rank"] < 1:
            raise Wrong(f"{score} for {board.player_id(index)} was answered with {entry}")
    return Work(run.count, run.seconds + behind, usage, await acknowledge(board, batches, run), behind)


async def send_arrays(
    system: System,
    board: Board,
    seconds: float,
    skewed: bool = False,
    encoding: str = "json",
    changing: float = 0.5,
) -> Work:
    batches = Plan(board).batches(math.ceil(MOST_ARRAYS * seconds), ARRAY, changing, skewed)
    requests = [board.array(batch, encoding) for batch in batches]
    return await _arrays(system, board, seconds, batches, requests, encoding)


async def send_hot_arrays(system: System, board: Board, seconds: float) -> Work:
    """Too many to build ahead: each is one of 100 arrays that change nothing, with a few gains spliced in."""

    def hot(count: int) -> list[int]:
        return board.random.choices(players, k=count)

    def requests() -> Iterator[bytes]:
        for stale, fresh in zip(itertools.cycle(stales), freshes):
            yield board.http.request("POST", f"{board.path}/scores", b"%b,%b" % (stale[:-1], fresh[1:]))

    plan = Plan(board)
    players = board.random.sample(range(board.shape.players), min(HOT_PLAYERS, board.shape.players))
    stales = [msgspec.json.encode(board.items(plan.batch(hot(ARRAY - HOT_CHANGES), 0))) for _ in range(100)]
    gains = [plan.batch(hot(HOT_CHANGES), 1) for _ in range(math.ceil(MOST_HOT_ARRAYS * seconds))]
    freshes = [msgspec.json.encode(board.items(batch)) for batch in gains]
    return await _arrays(system, board, seconds, gains, requests(), "json")


async def _arrays(
    system: System,
    board: Board,
    seconds: float,
    batches: list[Batch],
    requests: Iterable[bytes],
    encoding: str,
) -> Work:
    with system.metered() as usage:
        run = await board.http.closed_loop(requests, ARRAY_CONNECTIONS, seconds)
        behind = await catch_up(board, batches, run)
    for body in run.samples.values():
        expect("accepted", CODECS[encoding].decode(body)["accepted"], ARRAY)
    return Work(
        run.count * ARRAY, run.seconds + behind, usage, await acknowledge(board, batches, run), behind
    )


async def send_reads(
    system: System,
    requests: Iterable[bytes],
    check: Callable[[Any], None],
    seconds: float,
    encoding: str = "json",
) -> Work:
    with system.metered() as usage:
        run = await system.http.closed_loop(requests, CONNECTIONS, seconds)
    for body in run.samples.values():
        check(CODECS[encoding].decode(body))
    return Work(run.count, run.seconds, usage)


async def send_own_reads(
    system: System,
    board: Board,
    read: Callable[[int], bytes],
    check: Callable[[Any], None],
    seconds: float,
    most: int = MOST_READS,
) -> Work:
    """Each is from a player picked anew. A list sent twice would find its tokens in live's cache."""
    requests = [read(index) for index in board.pick(board.most_requests(most, seconds))]
    return await send_reads(system, requests, check, seconds)


async def time_reads(
    rig: Rig,
    system: System,
    name: str,
    requests: Iterable[bytes],
    check: Callable[[Any], None],
    schedule: list[float],
    goal: float | None = None,
) -> None:
    """Records the median and p99 of reads on a schedule."""
    with system.metered() as usage:
        run = await system.http.open_loop(requests, schedule)
    for body in run.samples.values():
        check(msgspec.json.decode(body))
    rig.record(Measure(f"{name}, median", "ms"), system, run.latency(0.5), usage)
    rig.record(Measure(f"{name}, p99", "ms", goal=goal), system, run.latency(0.99), f"{run.count:,} reads")


async def submit(rig: Rig) -> None:
    """Players' own single submissions, each answered with its rank."""
    measure = Measure(
        "Single submissions answered with a rank", "/s", {"recipe": 2.5, NAKAMA: 4, BASELINE: 2}
    )
    for system in itertools.chain(rig.rivals(), rig.recipes()):
        work = await send_singles(system, await system.board(rig.shape.like_nakama()), rig.options.seconds)
        rig.record(measure, system, work.rate, work)
        record_scripts(rig, system, "on one board", work, goal=27)


def record_scripts(rig: Rig, system: System, where: str, work: Work, goal: float) -> None:
    if system.is_live:
        measure = Measure(f"Redis' time in scripts for an answered submission {where}", "µs", goal=goal)
        rig.record(measure, system, work.usage.scripts / work.done * 1e6)


async def socket(rig: Rig) -> None:
    """Single submissions from 64 game servers' sockets, each answered with its rank."""
    measure, seconds = (
        Measure("Single submissions over the socket", "/s", {BASELINE: 1.5}),
        rig.options.seconds,
    )
    for system in filter(lambda system: system.is_live, rig.rivals()):
        board = await system.board(rig.shape.like_nakama())
        batches = Plan(board).batches(math.ceil(MOST_SINGLES * seconds), 1)
        message = {"op": "submit", "board": board.name, "results": True}
        messages = [msgspec.json.encode(message | {"scores": board.items(batch)}) for batch in batches]
        with system.metered() as usage:
            run = await ask_over_sockets(board.http, messages, CONNECTIONS, seconds)
            behind = await catch_up(board, batches, run)
        work = Work(run.count, run.seconds + behind, usage, await acknowledge(board, batches, run), behind)
        rig.record(measure, system, work.rate, work)


async def reads(rig: Rig) -> None:
    """Players' own rank, around and top-100 reads."""
    rank = Measure("Rank reads", "/s", {"recipe": 2.5, NAKAMA: 5.5, BASELINE: 2.2})
    around = Measure("Around reads", "/s", {"recipe": 3, NAKAMA: 7, BASELINE: 1.7})
    top = Measure("Top-100 reads", "/s", {"recipe": 5, NAKAMA: 24, BASELINE: 2})
    for system in itertools.chain(rig.rivals(), rig.recipes()):
        board = await system.board(rig.shape.like_nakama())
        for measure, read, check in (
            (rank, partial(board.read, "rank"), board.check_rank),
            (around, partial(board.read, "around"), partial(board.check_page, rows=11)),
            (top, partial(board.top, 100), partial(board.check_page, rows=100)),
        ):
            work = await send_own_reads(system, board, read, check, rig.options.seconds)
            rig.record(measure, system, work.rate, work)


async def friends(rig: Rig) -> None:
    """Players' own reads of 50 friends."""
    measure, seconds = Measure(f"Reads of {FRIENDS} friends", "/s", goal=4800), rig.options.seconds
    for system in rig.rivals():
        board = await system.board(rig.shape.like_nakama())
        work = await send_own_reads(system, board, board.friends, board.check_friends, seconds, MOST_FRIENDS)
        rig.record(measure, system, work.rate, work)


async def hot(rig: Rig) -> None:
    """Arrays over 10,000 hot players, where few submissions change a score."""
    measure = Measure("Submissions in arrays, over hot players", "/s", {"recipe": 2.5}, goal=1_000_000)
    for system in rig.contenders():
        work = await send_hot_arrays(system, await system.board(rig.shape), rig.options.seconds)
        rig.record(measure, system, work.rate, work)


async def arrays(rig: Rig) -> None:
    """Arrays over all players, where half the submissions change a score."""
    measure = Measure("Submissions in arrays, over all players", "/s", {"recipe": 0.35}, goal=100_000)
    for system in rig.contenders():
        work = await send_arrays(system, await system.board(rig.shape), 2.5 * rig.options.seconds)
        rig.record(measure, system, work.rate, work)
